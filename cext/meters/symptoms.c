#include "api/symptoms.h"

#include <stdlib.h>

#include "dsp/denormals.h"
#include "dsp/fft.h"
#include "dsp/maths.h"
#include "dsp/vector.h"
#include "dsp/window.h"
#include "meters/fingerprint.h"
#include "meters/holes.h"
#include "meters/repeats.h"
#include "meters/steadiness.h"

#define HIGHEST_RATE 12000            /* frames are averaged down to this rate or less */
#define WINDOW (2 * SS_SPECTRUM_BINS) /* about 90 ms, which parts the harmonics of 50 Hz */
#define CELLS SS_HOLE_CELLS_PER_SECOND
#define CELLS_PER_FRAME (CELLS / SS_BAND_FRAMES_PER_SECOND)
#define LONGEST_HOP (HIGHEST_RATE / SS_BAND_FRAMES_PER_SECOND + 2)
#define RUN 256           /* frames mixed at once */
#define BAND_FLOOR 1e-5f  /* of a frame's power. What lies 50 dB down is mostly the codec's doing. */
#define SILENCE 1e-10f    /* a power */
#define CANCELLING -0.45f /* the first two channels' product, as a share of their powers' sum */

struct ss_symptoms {
    size_t rate, channels, factor;
    ss_fft *fft;
    size_t band_edges[SS_BAND_COUNT + 1];
    float window[WINDOW];

    size_t frames, cells; /* so far in this second */
    float partial_sum;    /* of the frames that the next sample averages */
    size_t partial_count;
    float right_sign, pair_product, pair_power;
    float samples[WINDOW + LONGEST_HOP];
    size_t filled, cell_start;
    int hole_count;

    ss_holes holes;
    ss_steadiness steadiness;
    ss_repeats repeats;
    ss_fingerprint fingerprint;
};

static float hertz_per_bin(const ss_symptoms *symptoms)
{
    return (float)symptoms->rate / (float)symptoms->factor / WINDOW;
}

ss_symptoms *ss_symptoms_new(int rate, int channels)
{
    ss_symptoms *symptoms = rate < 1000 || rate > 768000 || channels < 1 ? NULL : calloc(1, sizeof *symptoms);
    if (!symptoms || !(symptoms->fft = ss_fft_new(WINDOW))) {
        free(symptoms);
        return NULL;
    }
    symptoms->rate = (size_t)rate;
    symptoms->channels = (size_t)channels;
    symptoms->factor = (symptoms->rate + HIGHEST_RATE - 1) / HIGHEST_RATE;
    symptoms->right_sign = 1;
    symptoms->filled = symptoms->cell_start = WINDOW;
    /* Scaled so that the bins' powers add up to the mean square. */
    ss_window_fill(SS_WINDOW_HANN, symptoms->window, WINDOW);
    for (size_t i = 0; i < WINDOW; i++) {
        symptoms->window[i] *= 4 / sqrtf(3) / WINDOW;
    }
    /* From 60 Hz to 4 kHz, spaced much like mels, and the same at every rate. */
    for (size_t edge = 0; edge <= SS_BAND_COUNT; edge++) {
        const float hertz = 460 * (float)pow(4400.0f / 460, (float)edge / SS_BAND_COUNT) - 400;
        symptoms->band_edges[edge] = (size_t)ss_min(hertz / hertz_per_bin(symptoms) + 0.5f, SS_SPECTRUM_BINS);
    }
    return symptoms;
}

void ss_symptoms_free(ss_symptoms *symptoms)
{
    if (symptoms) {
        ss_fft_free(symptoms->fft);
        free(symptoms);
    }
}

static void mix(ss_symptoms *symptoms, const float *samples, size_t frames, float *restrict mono)
{
    const size_t channels = symptoms->channels;
    const float sign = symptoms->right_sign;
    if (channels == 2) {
        for (size_t i = 0; i < frames; i++) {
            mono[i] = ss_clean(samples[2 * i] + sign * samples[2 * i + 1]);
        }
        return;
    }
    for (size_t i = 0; i < frames; i++) {
        float sum = 0;
        for (size_t channel = 0; channel < channels; channel++) {
            sum += (channel == 1 ? sign : 1) * samples[i * channels + channel];
        }
        mono[i] = ss_clean(sum);
    }
}

/* Averaging lets some treble fold down. That does no harm: a tone stays a tone, and static stays static. */
static void average(ss_symptoms *symptoms, const float *mono, size_t frames)
{
    const size_t factor = symptoms->factor;
    const float scale = 1 / (float)(factor * symptoms->channels);
    float *next = symptoms->samples + symptoms->filled, sum = symptoms->partial_sum;
    size_t count = symptoms->partial_count;
    for (size_t i = 0; i < frames;) {
        if (factor == 4 && count == 0 && i + 4 <= frames) { /* the usual rates, in a loop that vectorises */
            const size_t whole = (frames - i) / 4;
            const float *from = mono + i;
            for (size_t k = 0; k < whole; k++) {
                next[k] = scale * (from[4 * k] + from[4 * k + 1] + from[4 * k + 2] + from[4 * k + 3]);
            }
            next += whole;
            i += 4 * whole;
            continue;
        }
        sum += mono[i++];
        if (++count == factor) {
            *next++ = scale * sum;
            sum = 0;
            count = 0;
        }
    }
    symptoms->filled = (size_t)(next - symptoms->samples);
    symptoms->partial_sum = sum;
    symptoms->partial_count = count;
}

static void end_cell(ss_symptoms *symptoms, const float *last_frame)
{
    const float *cell = symptoms->samples + symptoms->cell_start;
    const size_t count = symptoms->filled - symptoms->cell_start;
    float swings[LONGEST_HOP];
    for (size_t i = 0; i < count; i++) {
        swings[i] = cell[i] - cell[0]; /* a DC offset is no sound */
    }
    symptoms->cell_start = symptoms->filled;
    symptoms->hole_count += ss_holes_add(&symptoms->holes, ss_dot(swings, swings, count) / (float)count);
    if (symptoms->channels > 1) {
        const float left = ss_clean(last_frame[0]), right = ss_clean(last_frame[1]);
        symptoms->pair_product += left * right;
        symptoms->pair_power += left * left + right * right;
    }
}

static void end_frame(ss_symptoms *symptoms)
{
    memmove(symptoms->samples, symptoms->samples + symptoms->filled - WINDOW, WINDOW * sizeof(float));
    symptoms->filled = symptoms->cell_start = WINDOW;
    float powers[SS_SPECTRUM_BINS + 1], levels_db[SS_BAND_COUNT], total = 0;
    ss_fft_power(symptoms->fft, symptoms->samples, symptoms->window, powers);
    for (size_t band = 0; band < SS_BAND_COUNT; band++) {
        float sum = 0;
        for (size_t bin = symptoms->band_edges[band]; bin < symptoms->band_edges[band + 1]; bin++) {
            sum += powers[bin];
        }
        levels_db[band] = sum;
        total += sum;
    }
    for (size_t band = 0; band < SS_BAND_COUNT; band++) {
        levels_db[band] = SS_DECIBELS_PER_LOG * ss_log(levels_db[band] + BAND_FLOOR * total + SILENCE);
    }
    ss_steadiness_add(&symptoms->steadiness, powers, total + SILENCE, levels_db);
    ss_repeats_add(&symptoms->repeats, levels_db);
    ss_fingerprint_add(&symptoms->fingerprint, levels_db);
}

static ss_symptom_second end_second(ss_symptoms *symptoms)
{
    ss_symptom_second second = {.holes = symptoms->hole_count};
    ss_steadiness_end_second(&symptoms->steadiness, hertz_per_bin(symptoms), &second);
    ss_repeats_end_second(&symptoms->repeats, &second);
    /* Channels in opposite phase would leave only their hiss in the sum. */
    symptoms->right_sign = symptoms->pair_product < CANCELLING * symptoms->pair_power ? -1 : 1;
    symptoms->pair_product = symptoms->pair_power = 0;
    symptoms->frames = symptoms->cells = 0;
    symptoms->hole_count = 0;
    return second;
}

size_t ss_symptoms_push(ss_symptoms *symptoms, const float *samples, size_t frames, ss_symptom_second *seconds)
{
    const ss_float_mode mode = ss_denormals_off();
    size_t completed = 0;
    while (frames > 0) {
        const size_t cell_end = symptoms->rate * (symptoms->cells + 1) / CELLS;
        size_t run = cell_end - symptoms->frames;
        run = run < frames ? run : frames;
        run = run < RUN ? run : RUN;
        float mono[RUN];
        mix(symptoms, samples, run, mono);
        average(symptoms, mono, run);
        samples += run * symptoms->channels;
        frames -= run;
        if ((symptoms->frames += run) < cell_end) {
            continue;
        }
        end_cell(symptoms, samples - symptoms->channels);
        if (++symptoms->cells % CELLS_PER_FRAME == 0) {
            end_frame(symptoms);
        }
        if (symptoms->cells == CELLS) {
            seconds[completed++] = end_second(symptoms);
        }
    }
    ss_denormals_restore(mode);
    return completed;
}

float ss_symptoms_likeness(const ss_symptoms *recent, const ss_symptoms *history)
{
    return ss_fingerprint_likeness(&recent->fingerprint, &history->fingerprint);
}
