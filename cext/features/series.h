/* What features are measured on: a block's samples, its spectrum, or a list of peaks. */
#ifndef SS_FEATURES_SERIES_H
#define SS_FEATURES_SERIES_H

#include "api/features.h"
#include "dsp/maths.h"
#include "dsp/vector.h"

/* Loops take this many values at a time, in several vectors, so that no sum waits for the one before. */
#define SS_STRIDE 16
#define SS_STRIDE_VECTORS (SS_STRIDE / SS_LANES)

/* Runs a statement with `i` at each vector of `count` values, and `k` at the accumulator to use for it. */
#define SS_EACH_VECTOR(i, k, count)                          \
    for (size_t base = 0; base < (count); base += SS_STRIDE) \
        SS_UNROLL for (size_t k = 0, i = base; k < SS_STRIDE_VECTORS; k++, i += SS_LANES)

typedef ss_vector ss_sums[SS_STRIDE_VECTORS];

/* Both arrays have room for SS_STRIDE values past `count`, so that no loop needs a scalar tail. */
typedef struct {
    float *values;
    float *hz; /* rising, and finite past `count`; NULL for samples */
    size_t count;
    float hz_mean, hz_variance;
} ss_series;

/* A set of features, one bit each. */
typedef uint64_t ss_wanted;
#define SS_WANT(name) ((ss_wanted)1 << SS_FEATURE_##name)
#define SS_WANT_RANGE(first, last) (2 * SS_WANT(last) - SS_WANT(first))

/* Fills the room past the values with one that leaves the next loop's result unchanged. */
SS_INLINE void ss_pad(float *values, size_t count, float neutral)
{
    SS_UNROLL for (size_t i = 0; i < SS_STRIDE; i += SS_LANES)
        ss_store(values + count + i, (ss_vector){0} + neutral);
}

SS_INLINE float ss_total(const ss_sums sums)
{
    ss_vector total = sums[0];
    SS_UNROLL for (size_t k = 1; k < SS_STRIDE_VECTORS; k++)
        total += sums[k];
    return ss_sum(total);
}

/* A quotient that is 0 where there is nothing to divide by, as in silence. */
SS_INLINE float ss_ratio(float numerator, float denominator)
{
    return denominator > 0 ? numerator / denominator : 0;
}

#endif
