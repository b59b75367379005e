#include "api/true_peak.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "dsp/maths.h"

#define PI 3.14159265358979323846
#define TAPS 16 /* flat up to 0.39 of the rate; more would reach higher, at that much more work */
#define MOST_CHANNELS 128
#define RUN 4096  /* values copied at once */
#define BLOCK 128 /* values that are searched, or passed over, together */

/* A block is searched halfway between its samples only if one of them comes this near the peak so far, and at the
 * quarters only if it then comes nearer. A tone at a third of the rate can just hide behind the first. */
#define WORTH_HALVES 0.5f
#define WORTH_QUARTERS 0.8f

struct ss_true_peak {
    size_t channels, held;
    float taps[3][TAPS]; /* for a quarter, a half and three quarters of the way to the next frame */
    float values[(TAPS - 1) * MOST_CHANNELS + RUN];
};

ss_true_peak *ss_true_peak_new(size_t channels)
{
    ss_true_peak *meter = channels >= 1 && channels <= MOST_CHANNELS ? calloc(1, sizeof *meter) : NULL;
    for (size_t phase = 0; meter && phase < 3; phase++) {
        meter->channels = channels;
        for (size_t tap = 0; tap < TAPS; tap++) {
            const double x = PI * ((double)tap - (TAPS / 2 - 1) - (double)(phase + 1) / 4);
            meter->taps[phase][tap] = (float)(sin(x) / x * (0.54 + 0.46 * cos(x / (TAPS / 2))));
        }
    }
    return meter;
}

void ss_true_peak_free(ss_true_peak *meter)
{
    free(meter);
}

/* Without their signs, floats sort like their bits, and the greatest integer is found with vector instructions. */
static float highest(const float *values, size_t count)
{
    int32_t most = 0;
    for (size_t i = 0; i < count; i++) {
        int32_t bits;
        memcpy(&bits, values + i, sizeof bits);
        bits &= INT32_MAX;
        most = bits > most ? bits : most;
    }
    float value;
    memcpy(&value, &most, sizeof value);
    return value;
}

static float highest_between(const float *values, size_t count, size_t channels, const float *taps)
{
    float between[BLOCK];
    for (size_t i = 0; i < count; i++) {
        float sum = 0;
        for (size_t tap = 0; tap < TAPS; tap++) {
            sum = ss_add_product(sum, taps[tap], values[i + tap * channels]);
        }
        between[i] = sum;
    }
    return highest(between, count);
}

static float search(const ss_true_peak *meter, const float *values, size_t count, float peak)
{
    const size_t channels = meter->channels;
    const float *before = values + (TAPS / 2 - 1) * channels;
    float found = fmaxf(highest(before, count), highest(before + channels, count));
    if (found > WORTH_HALVES * peak) {
        found = fmaxf(found, highest_between(values, count, channels, meter->taps[1]));
    }
    if (found > WORTH_QUARTERS * peak) {
        found = fmaxf(found, highest_between(values, count, channels, meter->taps[0]));
        found = fmaxf(found, highest_between(values, count, channels, meter->taps[2]));
    }
    return fmaxf(found, peak);
}

float ss_true_peak_push(ss_true_peak *meter, const float *samples, size_t frames, float peak)
{
    const size_t reach = (TAPS - 1) * meter->channels;
    for (size_t left = frames * meter->channels; left > 0;) {
        const size_t run = left < RUN ? left : RUN;
        float *added = meter->values + meter->held;
        for (size_t i = 0; i < run; i++) {
            added[i] = ss_clean(samples[i]);
        }
        peak = fmaxf(peak, highest(added, run));
        samples += run;
        left -= run;
        meter->held += run;
        if (meter->held > reach) {
            const size_t ready = meter->held - reach;
            for (size_t first = 0; first < ready; first += BLOCK) {
                peak = search(meter, meter->values + first, ready - first < BLOCK ? ready - first : BLOCK, peak);
            }
            memmove(meter->values, meter->values + ready, reach * sizeof(float));
            meter->held = reach;
        }
    }
    return peak;
}
