#include "features/shape.h"

/* The log spectra count from this power, so that they are never negative and can serve as weights. */
#define LOG_FLOOR_POWER 1e-10f
/* Flatness counts smaller values as this one, as librosa does; so silence is flat. */
#define FLATNESS_FLOOR 1e-10f
/* The flatness that counts as a pure tone. */
#define PURE_TONE_DB -60.0f
/* Each lane's product of mantissas, all under 2, stays finite over this many values. */
#define PRODUCT_RUN (64 * SS_LANES)

void ss_scale_spectrum(ss_spectrum scale, const float *power, size_t count, float *scaled)
{
    if (scale == SS_SPECTRUM_MAGNITUDE) {
        for (size_t i = 0; i < count; i++)
            scaled[i] = sqrtf(power[i]);
    } else if (scale == SS_SPECTRUM_POWER) {
        memmove(scaled, power, count * sizeof *scaled);
    } else {
        const float exponent = scale == SS_SPECTRUM_LOG_POWER ? 1.0f : 0.5f;
        for (size_t i = 0; i < count; i++)
            scaled[i] = exponent * ss_log(ss_max(power[i] * (1 / LOG_FLOOR_POWER), 1));
    }
}

static float rolloff_hz(const ss_series *spectrum, float remaining)
{
    const float *values = spectrum->values;
    const size_t last = spectrum->count - 1;
    size_t i = 0;
    for (float sum; i + SS_LANES <= last && (sum = ss_sum(ss_load(values + i))) < remaining; i += SS_LANES)
        remaining -= sum;
    for (; i < last && values[i] < remaining; i++)
        remaining -= values[i];
    return spectrum->hz[i];
}

/* Adds the exponents and multiplies the mantissas, which takes one logarithm for a whole run of values. */
static float sum_of_logs(const ss_series *spectrum)
{
    const int32_t mantissa_bits = 0x007fffff, one_bits = 0x3f800000;
    float sum = 0;
    ss_pad(spectrum->values, spectrum->count, 1);
    for (size_t start = 0; start < spectrum->count; start += PRODUCT_RUN) {
        const size_t left = spectrum->count - start, count = left < PRODUCT_RUN ? left : PRODUCT_RUN;
        ss_mask exponents = {0};
        ss_sums products;
        SS_UNROLL for (size_t k = 0; k < SS_STRIDE_VECTORS; k++)
            products[k] = (ss_vector){0} + 1;
        SS_EACH_VECTOR(i, k, count) {
            const ss_mask bits = (ss_mask)ss_at_least(ss_load(spectrum->values + start + i), FLATNESS_FLOOR);
            exponents += (bits - one_bits) >> 23;
            products[k] *= (ss_vector)((bits & mantissa_bits) | one_bits);
        }
        SS_UNROLL for (size_t k = 1; k < SS_STRIDE_VECTORS; k++)
            products[0] *= products[k];
        float logs[SS_LANES];
        ss_store(logs, products[0]);
        _Pragma("GCC unroll 1") for (size_t lane = 0; lane < SS_LANES; lane++)
            logs[lane] = ss_log(logs[lane]);
        sum += ss_sum(ss_load(logs) + __builtin_convertvector(exponents, ss_vector) * SS_LN2);
    }
    return sum;
}

static float irregularity_k(const float *values, size_t count)
{
    ss_vector sums = {0};
    size_t i = 1;
    for (; i + SS_LANES < count; i += SS_LANES)
        sums += ss_abs(2 * ss_load(values + i) - ss_load(values + i - 1) - ss_load(values + i + 1));
    float sum = ss_sum(sums);
    for (; i + 1 < count; i++)
        sum += fabsf(2 * values[i] - values[i - 1] - values[i + 1]);
    return sum / 3;
}

static float irregularity_j(float *values, size_t count)
{
    ss_sums steps = {{0}};
    ss_pad(values, count, values[count - 1]);
    SS_EACH_VECTOR(i, k, count - 1) {
        const ss_vector step = ss_load(values + i) - ss_load(values + i + 1);
        steps[k] += step * step;
    }
    return ss_ratio(ss_total(steps), ss_dot(values, values, count));
}

static void measure_extremes(float *values, size_t count, float mean, float *results)
{
    /* Floats that are not negative sort as their bits do, and a minimum of integers vectorises. */
    int32_t least = INT32_MAX, greatest = 0;
    for (size_t i = 0; i < count; i++) {
        int32_t bits;
        memcpy(&bits, values + i, sizeof bits);
        least = bits < least ? bits : least;
        greatest = bits > greatest ? bits : greatest;
    }
    memcpy(results + SS_FEATURE_SPECTRAL_MIN, &least, sizeof least);
    memcpy(results + SS_FEATURE_SPECTRAL_MAX, &greatest, sizeof greatest);
    results[SS_FEATURE_CREST] = ss_ratio(results[SS_FEATURE_SPECTRAL_MAX], mean);
}

void ss_measure_shape(const ss_series *spectrum, float total, float rolloff_share, ss_wanted wanted, float *results)
{
    if (total == 0) {
        for (int feature = SS_FEATURE_ROLLOFF; feature <= SS_FEATURE_CREST; feature++)
            results[feature] = feature == SS_FEATURE_FLATNESS;
        return;
    }
    const float share = 1 / (float)spectrum->count, mean = total * share;
    if (wanted & (SS_WANT(FLATNESS) | SS_WANT(TONALITY))) {
        const float geometric_mean = ss_exp(sum_of_logs(spectrum) * share);
        results[SS_FEATURE_FLATNESS] = ss_min(geometric_mean / ss_max(mean, FLATNESS_FLOOR), 1);
    }
    if (wanted & SS_WANT(TONALITY)) {
        const float flatness_db = SS_DECIBELS_PER_LOG * ss_log(results[SS_FEATURE_FLATNESS]);
        results[SS_FEATURE_TONALITY] = ss_clamp(flatness_db / PURE_TONE_DB, 0, 1);
    }
    if (wanted & SS_WANT(ROLLOFF))
        results[SS_FEATURE_ROLLOFF] = rolloff_hz(spectrum, total * rolloff_share);
    if (wanted & SS_WANT(IRREGULARITY_K))
        results[SS_FEATURE_IRREGULARITY_K] = irregularity_k(spectrum->values, spectrum->count);
    if (wanted & SS_WANT(IRREGULARITY_J))
        results[SS_FEATURE_IRREGULARITY_J] = irregularity_j(spectrum->values, spectrum->count);
    if (wanted & SS_WANT_RANGE(SPECTRAL_MIN, CREST))
        measure_extremes(spectrum->values, spectrum->count, mean, results);
}
