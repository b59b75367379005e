/* The discrete Fourier transform of real samples, unscaled, with the signs of numpy.fft.rfft. */
#ifndef SS_DSP_FFT_H
#define SS_DSP_FFT_H

#include <stddef.h>

#define SS_FFT_MIN_SIZE 64
#define SS_FFT_MAX_SIZE 8192

typedef struct ss_fft ss_fft;

/* NULL unless `size` is a power of two within the limits above, or when memory runs out. */
ss_fft *ss_fft_new(size_t size);
void ss_fft_free(ss_fft *fft);

/* Transforms `size` samples, each times its weight in `window` unless that is NULL, into size / 2 + 1 bins.
 * No array needs any alignment, and alignment never changes the result. */
void ss_fft_forward(ss_fft *fft, const float *samples, const float *window, float *real, float *imaginary);

/* The same, but gives each bin's squared magnitude. */
void ss_fft_power(ss_fft *fft, const float *samples, const float *window, float *power);

#endif
