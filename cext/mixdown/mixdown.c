#include "api/mixdown.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "dsp/maths.h"
#include "dsp/vector.h"

/* Frames between decisions. Shorter mends an inverted channel sooner; longer is fooled less by wide bass. */
#define WINDOW 2048
#define LANES 8
/* Below this, squares would be denormal, and slow. */
#define SMALLEST_SAMPLE 1e-15f
/* A correlation this low in a single window can only be a wiring fault. */
#define SUDDEN_CORRELATION -0.98
/* A correlation this low over seconds loses too much in a plain sum. Wide stereo stays above it. */
#define LASTING_CORRELATION -0.7
#define LASTING_WEIGHT 0.02

typedef struct {
    float sign, previous_sign;
    double lasting_correlation;
} polarity;

struct ss_mixdown {
    size_t channels, filled;
    float *window; /* channels x WINDOW, with the signs applied */
    polarity *polarities;
    float others[WINDOW];
};

ss_mixdown *ss_mixdown_new(size_t channels)
{
    ss_mixdown *mixdown = channels ? calloc(1, sizeof *mixdown) : NULL;
    if (!mixdown)
        return NULL;
    mixdown->channels = channels;
    mixdown->window = calloc(channels, WINDOW * sizeof(float));
    mixdown->polarities = calloc(channels, sizeof(polarity));
    if (!mixdown->window || !mixdown->polarities) {
        ss_mixdown_free(mixdown);
        return NULL;
    }
    for (size_t channel = 0; channel < channels; channel++)
        mixdown->polarities[channel] = (polarity){.sign = 1, .previous_sign = 1};
    return mixdown;
}

void ss_mixdown_free(ss_mixdown *mixdown)
{
    if (mixdown) {
        free(mixdown->window);
        free(mixdown->polarities);
        free(mixdown);
    }
}

/* An offset common to both channels must not hide that their sound is opposed, nor opposite offsets suggest it. */
static void remove_mean(float *window)
{
    float lanes[LANES] = {0}, mean = 0;
    for (size_t i = 0; i < WINDOW; i += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            lanes[lane] += window[i + lane];
    for (size_t lane = 0; lane < LANES; lane++)
        mean += lanes[lane] / WINDOW;
    for (size_t i = 0; i < WINDOW; i++)
        window[i] -= mean;
}

/* Sets each channel's sign so that it agrees with the sum of the channels before it. */
static void decide_polarities(ss_mixdown *mixdown)
{
    float *others = mixdown->others;
    memcpy(others, mixdown->window, sizeof mixdown->others);
    remove_mean(others);
    for (size_t channel = 1; channel < mixdown->channels; channel++) {
        polarity *state = &mixdown->polarities[channel];
        float *own = mixdown->window + channel * WINDOW;
        remove_mean(own);
        /* Dividing by the mean energy, not the geometric mean, ignores a channel too quiet to cancel anything. */
        double energy = (ss_dot(own, own, WINDOW) + ss_dot(others, others, WINDOW)) / 2;
        double correlation = energy > 0 ? ss_dot(own, others, WINDOW) / energy : 0;
        /* A window in which the sign was still turning says nothing. */
        if (state->sign != state->previous_sign)
            correlation = 0;
        state->previous_sign = state->sign;
        state->lasting_correlation += LASTING_WEIGHT * (correlation - state->lasting_correlation);
        bool opposed = correlation < SUDDEN_CORRELATION || state->lasting_correlation < LASTING_CORRELATION;
        if (opposed) {
            state->sign = -state->sign;
            state->lasting_correlation = 0;
        }
        for (size_t i = 0; i < WINDOW; i++)
            others[i] += opposed ? -own[i] : own[i];
    }
}

static inline void gather(float *restrict own, const float *restrict samples, size_t stride, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        float sample = ss_clean(samples[i * stride]);
        own[i] = fabsf(sample) >= SMALLEST_SAMPLE ? sample : 0;
    }
}

static void mix(ss_mixdown *mixdown, const float *frames, size_t count, float *restrict mono)
{
    size_t channels = mixdown->channels;
    float share = 1.0f / (float)channels;
    memset(mono, 0, count * sizeof *mono);
    for (size_t channel = 0; channel < channels; channel++) {
        float *restrict own = mixdown->window + channel * WINDOW + mixdown->filled;
        /* A constant stride lets the usual case vectorise. */
        if (channels == 2)
            gather(own, frames + channel, 2, count);
        else
            gather(own, frames + channel, channels, count);
        /* A sign turns over a whole window, since a jump would click. */
        polarity state = mixdown->polarities[channel];
        float slope = (state.sign - state.previous_sign) / WINDOW;
        int position = (int)mixdown->filled;
        for (int i = 0; i < (int)count; i++) {
            own[i] *= state.previous_sign + slope * (float)(position + i);
            mono[i] += own[i];
        }
    }
    for (size_t i = 0; i < count; i++)
        mono[i] *= share;
}

double ss_mixdown_process(ss_mixdown *mixdown, const float *frames, size_t frame_count, float *mono)
{
    double energy = 0;
    for (size_t done = 0, count; done < frame_count; done += count) {
        count = WINDOW - mixdown->filled;
        if (count > frame_count - done)
            count = frame_count - done;
        mix(mixdown, frames + done * mixdown->channels, count, mono + done);
        energy += ss_dot(mono + done, mono + done, count);
        mixdown->filled = (mixdown->filled + count) % WINDOW;
        if (mixdown->filled == 0 && mixdown->channels > 1)
            decide_polarities(mixdown);
    }
    return energy;
}
