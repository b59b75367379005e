#include "features/peaks.h"

/* A peak this far below the strongest bin is the FFT's rounding. */
#define LEAST_RELATIVE_POWER 1e-11f
/* No main lobe is steeper than this under a tapered window; a lower neighbour would throw the parabola too high. */
#define LEAST_NEIGHBOUR_POWER 0.02f
/* What a sound with no even harmonics gets. */
#define MAX_ODD_EVEN_RATIO 1000.0f

void ss_find_peaks(const float *power, size_t size, float threshold, ss_series *peaks)
{
    /* The bins of all maxima are gathered in `hz` first, without a branch, since they come at random. */
    size_t maxima = 0;
    for (int32_t bin = 1; bin < (int32_t)size / 2; bin++) {
        peaks->hz[maxima] = (float)bin;
        maxima += (power[bin] > power[bin - 1]) & (power[bin] >= power[bin + 1]);
    }
    float highest = 0;
    for (size_t i = 0; i < maxima; i++)
        highest = ss_max(highest, power[(int32_t)peaks->hz[i]]);
    const float strongest = ss_max(highest, ss_max(power[0], power[size / 2]));
    const float least = ss_max(highest * threshold * threshold, strongest * LEAST_RELATIVE_POWER);

    const float shrink = SS_BLOCK_SIZE / (float)size;
    peaks->count = 0;
    for (size_t i = 0; i < maxima; i++) {
        const float bin = peaks->hz[i], *top = power + (int32_t)bin;
        if (*top < least)
            continue;
        const float before = ss_log(ss_max(top[-1] / *top, LEAST_NEIGHBOUR_POWER));
        const float after = ss_log(ss_max(top[1] / *top, LEAST_NEIGHBOUR_POWER));
        const float offset = ss_parabola_offset(before, 0, after);
        peaks->hz[peaks->count] = (bin + offset) * SS_SAMPLE_RATE / (float)size;
        peaks->values[peaks->count++] = *top * ss_exp(0.25f * (after - before) * offset) * shrink * shrink;
    }
}

static int32_t harmonic_number(float hz, float f0_hz)
{
    return (int32_t)(hz / f0_hz + 0.5f);
}

/* The distance to the nearest multiple of f0, against f0. */
static float detuning(float hz, float f0_hz)
{
    return fabsf(hz / f0_hz - (float)harmonic_number(hz, f0_hz));
}

void ss_find_harmonics(const ss_series *peaks, float f0_hz, float tolerance, ss_series *harmonics)
{
    harmonics->count = 0;
    for (size_t i = 0; f0_hz > 0 && i < peaks->count; i++)
        if (harmonic_number(peaks->hz[i], f0_hz) > 0 && detuning(peaks->hz[i], f0_hz) <= tolerance) {
            harmonics->hz[harmonics->count] = peaks->hz[i];
            harmonics->values[harmonics->count++] = peaks->values[i];
        }
}

float ss_inharmonicity(const ss_series *peaks, float f0_hz)
{
    float detuned = 0, total = 0;
    for (size_t i = 0; f0_hz > 0 && i < peaks->count; i++) {
        const float weight = peaks->values[i] * peaks->values[i];
        detuned += weight * detuning(peaks->hz[i], f0_hz);
        total += weight;
    }
    return ss_ratio(2 * detuned, total);
}

float ss_odd_even_ratio(const ss_series *harmonics, float f0_hz)
{
    float sums[2] = {0};
    for (size_t i = 0; i < harmonics->count; i++)
        sums[harmonic_number(harmonics->hz[i], f0_hz) % 2] += harmonics->values[i];
    return ss_ratio(sums[1], ss_max(sums[0], sums[1] / MAX_ODD_EVEN_RATIO));
}
