/* The scales of a spectrum, and the features of its shape that are not moments. */
#ifndef SS_FEATURES_SHAPE_H
#define SS_FEATURES_SHAPE_H

#include "features/series.h"

#define SS_WANT_SHAPE SS_WANT_RANGE(ROLLOFF, CREST)

/* Writes `count` powers on the given scale. `scaled` may be `power` itself. */
void ss_scale_spectrum(ss_spectrum scale, const float *power, size_t count, float *scaled);

/* Writes the wanted ones of SS_WANT_SHAPE to `results`, by their numbers. `total` is the sum of the values. */
void ss_measure_shape(const ss_series *spectrum, float total, float rolloff_share, ss_wanted wanted, float *results);

#endif
