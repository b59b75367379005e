/* A bank of filters over a spectrum, each a weighted sum of neighbouring bins. Only those bins are visited. */
#ifndef SS_DSP_BANK_H
#define SS_DSP_BANK_H

#include <stddef.h>

typedef struct ss_bank ss_bank;

/* `weights` has one row of `bins` per band, and is copied. `bins` is a multiple of 8: half an FFT's size, which leaves
 * out the Nyquist bin, or fewer. NULL for a bad size, or when memory runs out. */
ss_bank *ss_bank_new(const float *weights, size_t bands, size_t bins);

typedef enum {
    SS_MEL_UNIT_AREA, /* white noise gives every band the same value, as in librosa */
    SS_MEL_UNIT_PEAK, /* a tone gives every band the same value, and the bands add up to the spectrum's sum */
} ss_mel_scaling;

/* Triangles evenly spaced on Slaney's mel scale. One so narrow that it falls between two bins takes the nearer. */
ss_bank *ss_mel_bank_new(size_t fft_size, size_t bands, double low_hz, double high_hz, ss_mel_scaling scaling);

void ss_bank_free(ss_bank *bank);

/* Writes one sum per band. The spectrum must be finite. */
void ss_bank_apply(const ss_bank *bank, const float *spectrum, float *sums);

#endif
