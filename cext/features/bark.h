/* Zwicker's critical bands, and the loudness and sharpness that follow from them. */
#ifndef SS_FEATURES_BARK_H
#define SS_FEATURES_BARK_H

#include "features/series.h"

#define SS_BARK_BANDS 24
#define SS_WANT_BARK SS_WANT_RANGE(BARK, SHARPNESS)

/* Writes the bands, and loudness and sharpness to `results`, by their numbers, if either is wanted. */
void ss_measure_bark(const ss_series *spectrum, ss_wanted wanted, float bands[SS_BARK_BANDS], float *results);

#endif
