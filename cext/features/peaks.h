/* The peak and harmonic domains, and the features that exist only there. */
#ifndef SS_FEATURES_PEAKS_H
#define SS_FEATURES_PEAKS_H

#include "features/series.h"

/* Lists the local maxima in the power spectrum of `size` samples whose magnitude is at least `threshold` times the
 * highest one's: at most size / 4. Frequency and power are interpolated, and the power is what one block would show. */
void ss_find_peaks(const float *power, size_t size, float threshold, ss_series *peaks);

/* Lists the peaks within `tolerance` times f0 of a multiple of f0; none if f0 is 0. */
void ss_find_harmonics(const ss_series *peaks, float f0_hz, float tolerance, ss_series *harmonics);

/* Both are 0 where nothing is pitched. */
float ss_inharmonicity(const ss_series *peaks, float f0_hz);
float ss_odd_even_ratio(const ss_series *harmonics, float f0_hz);

#endif
