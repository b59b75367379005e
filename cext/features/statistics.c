#include "features/statistics.h"

/* A deviation this far below the mean is rounding, and has no skewness or kurtosis. */
#define LEAST_RELATIVE_DEVIATION 1e-5f
/* Samples nearer to zero than this have no sign, as in librosa. */
#define SIGN_THRESHOLD 1e-10f

/* The results of `moments`, in the order of both runs of features. */
enum { MEAN, VARIANCE, STANDARD_DEVIATION, AVERAGE_DEVIATION, SKEWNESS, KURTOSIS };
_Static_assert(SS_FEATURE_MEAN + KURTOSIS == SS_FEATURE_KURTOSIS, "the moments are out of order");
_Static_assert(SS_FEATURE_CENTROID + KURTOSIS == SS_FEATURE_SPECTRAL_KURTOSIS, "the moments are out of order");

/* Writes the moments of `x` up to `last`, and returns the total weight. Without `weights` each x has 1. */
SS_INLINE float moments(float *x, float *weights, bool weighted, size_t count, int last, float *results)
{
    const ss_vector ones = (ss_vector){0} + 1;
    ss_sums weight_sums = {{0}}, sums = {{0}};
    ss_pad(weighted ? weights : x, count, 0);
    SS_EACH_VECTOR(i, k, count) {
        const ss_vector weight = weighted ? ss_load(weights + i) : ones;
        weight_sums[k] += weight;
        sums[k] = ss_add_products(sums[k], weight, ss_load(x + i));
    }
    const float total = weighted ? ss_total(weight_sums) : (float)count, share = ss_ratio(1, total);
    const float mean = results[MEAN] = ss_total(sums) * share;
    if (last < VARIANCE)
        return total;

    ss_sums squares = {{0}};
    if (!weighted)
        ss_pad(x, count, mean);
    SS_EACH_VECTOR(i, k, count) {
        const ss_vector distance = ss_load(x + i) - mean;
        squares[k] = ss_add_products(squares[k], (weighted ? ss_load(weights + i) : ones) * distance, distance);
    }
    results[VARIANCE] = ss_total(squares) * share;
    const float deviation = results[STANDARD_DEVIATION] = sqrtf(results[VARIANCE]);
    if (last < AVERAGE_DEVIATION)
        return total;

    /* Powers of the standard score neither overflow nor vanish, whatever the level. */
    const float scale = deviation > LEAST_RELATIVE_DEVIATION * fabsf(mean) ? 1 / deviation : 0;
    ss_sums distances = {{0}}, cubes = {{0}}, fourths = {{0}};
    SS_EACH_VECTOR(i, k, count) {
        const ss_vector weight = weighted ? ss_load(weights + i) : ones, distance = ss_load(x + i) - mean;
        const ss_vector score = distance * scale, cube = weight * score * score * score;
        distances[k] += weight * ss_abs(distance);
        cubes[k] += cube;
        fourths[k] += cube * score;
    }
    results[AVERAGE_DEVIATION] = ss_total(distances) * share;
    results[SKEWNESS] = ss_total(cubes) * share;
    results[KURTOSIS] = scale > 0 ? ss_total(fourths) * share - 3 : 0;
    return total;
}

void ss_measure_statistics(const ss_series *series, ss_wanted wanted, float *results)
{
    float *values = series->values;
    const size_t count = series->count;
    if (wanted & SS_WANT_RANGE(MEAN, KURTOSIS)) {
        const int last = wanted & SS_WANT_RANGE(AVERAGE_DEVIATION, KURTOSIS) ? KURTOSIS
                         : wanted & SS_WANT_RANGE(VARIANCE, STANDARD_DEVIATION) ? VARIANCE
                                                                                : MEAN;
        moments(values, NULL, false, count, last, results + SS_FEATURE_MEAN);
    }
    if (wanted & SS_WANT(RMS))
        results[SS_FEATURE_RMS] = sqrtf(ss_ratio(ss_dot(values, values, count), (float)count));
    if (wanted & SS_WANT(NONZERO_COUNT)) {
        int32_t nonzero = 0;
        for (size_t i = 0; i < count; i++)
            nonzero += values[i] != 0;
        results[SS_FEATURE_NONZERO_COUNT] = (float)nonzero;
    }
}

float ss_measure_spectral_moments(const ss_series *spectrum, ss_wanted wanted, float *results)
{
    const ss_wanted second = SS_WANT_RANGE(SPECTRAL_VARIANCE, SPECTRAL_STANDARD_DEVIATION) | SS_WANT(SPREAD);
    const int last = wanted & SS_WANT_RANGE(SPECTRAL_AVERAGE_DEVIATION, SPECTRAL_KURTOSIS) ? KURTOSIS
                     : wanted & second                                                     ? VARIANCE
                                                                                           : MEAN;
    const float total =
        moments(spectrum->hz, spectrum->values, true, spectrum->count, last, results + SS_FEATURE_CENTROID);
    results[SS_FEATURE_SPREAD] = results[SS_FEATURE_SPECTRAL_STANDARD_DEVIATION];
    /* The least-squares slope over the sum of the values reduces to this. */
    const float tilt_hz = total > 0 ? results[SS_FEATURE_CENTROID] - spectrum->hz_mean : 0;
    results[SS_FEATURE_SLOPE] = ss_ratio(tilt_hz, spectrum->hz_variance * (float)spectrum->count);
    return total;
}

void ss_describe_frequencies(ss_series *spectrum)
{
    float results[KURTOSIS + 1];
    moments(spectrum->hz, NULL, false, spectrum->count, VARIANCE, results);
    spectrum->hz_mean = results[MEAN];
    spectrum->hz_variance = results[VARIANCE];
}

float ss_zero_crossing_rate(const ss_series *block)
{
    const float *samples = block->values;
    ss_pad(block->values, SS_BLOCK_SIZE, samples[SS_BLOCK_SIZE - 1]);
    ss_mask crossings = {0};
    SS_EACH_VECTOR(i, k, SS_BLOCK_SIZE)
        crossings -= (ss_load(samples + i) < -SIGN_THRESHOLD) ^ (ss_load(samples + i + 1) < -SIGN_THRESHOLD);
    return ss_sum(__builtin_convertvector(crossings, ss_vector)) / SS_BLOCK_SIZE;
}
