/* Windows for spectral analysis, in their periodic form, as scipy.signal.get_window gives them. */
#ifndef SS_DSP_WINDOW_H
#define SS_DSP_WINDOW_H

#include "api/core.h"

/* Writes `size` weights; `size` is even. */
void ss_window_fill(ss_window shape, float *weights, size_t size);

#endif
