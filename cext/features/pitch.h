/* The fundamental frequency by YIN (de Cheveigné and Kawahara, 2002). */
#ifndef SS_FEATURES_PITCH_H
#define SS_FEATURES_PITCH_H

#include <stddef.h>

typedef struct ss_pitch ss_pitch;

/* `size` is one that the FFT takes; the longest period found is half of it. NULL when memory runs out. */
ss_pitch *ss_pitch_new(size_t size);
void ss_pitch_free(ss_pitch *pitch);

/* The fundamental of `size` samples in Hz, or 0 if at no lag they are less aperiodic than `threshold`. */
float ss_pitch_measure(ss_pitch *pitch, const float *samples, float threshold);

#endif
