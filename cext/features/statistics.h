/* Moments and counts. Each function writes to `results` at the numbers of the wanted features. */
#ifndef SS_FEATURES_STATISTICS_H
#define SS_FEATURES_STATISTICS_H

#include "features/series.h"

#define SS_WANT_STATISTICS SS_WANT_RANGE(MEAN, NONZERO_COUNT)
#define SS_WANT_SPECTRAL_MOMENTS SS_WANT_RANGE(CENTROID, SLOPE)

/* SS_WANT_STATISTICS of the values. */
void ss_measure_statistics(const ss_series *series, ss_wanted wanted, float *results);

/* SS_WANT_SPECTRAL_MOMENTS: those of the frequencies, weighted by the values. Returns the sum of the values. */
float ss_measure_spectral_moments(const ss_series *spectrum, ss_wanted wanted, float *results);

/* Sets `hz_mean` and `hz_variance` after the frequencies have changed. */
void ss_describe_frequencies(ss_series *spectrum);

/* The share of a block's samples whose sign differs from that of the one before, within the block. */
float ss_zero_crossing_rate(const ss_series *block);

#endif
