/* The samples are halved in rate three times. Short windows at the half rate time the onsets, and longer ones at the
 * eighth rate resolve the bass and the harmony, so that no large FFT is needed. */
#include "api/frontend.h"

#include "dsp/bank.h"
#include "dsp/denormals.h"
#include "dsp/fft.h"
#include "dsp/maths.h"
#include "dsp/memory.h"
#include "dsp/vector.h"
#include "dsp/window.h"
#include "frontend/halfband.h"
#include "frontend/harmony.h"

enum {
    HALF_HOP = SS_BLOCK_SIZE / 2,
    EIGHTH_HOP = SS_BLOCK_SIZE / 8,
    TREBLE_SIZE = 512, /* at the half rate */
    BASS_SIZE = 256,   /* at the eighth rate */
    BASS_BANDS = 10,
    BASS_BINS = 24,
    FILTERED_BANDS = SS_FRAME_BANDS - 1,
    BANK_BINS = BASS_BINS + TREBLE_SIZE / 2,
    FLATNESS_BINS = 184,
    /* A clipped bass note, down to 15 Hz, stays flat for up to so many blocks, and is no silence. */
    LONGEST_PLATEAU_BLOCKS = 2,
    /* Blocks until the bass window is full again after a gap, and the two frames before have seen it full. */
    SETTLING_BLOCKS = BASS_SIZE / EIGHTH_HOP + 1,
};

static const int ONSET_EDGES[SS_FRAME_ONSET_BANDS + 1] = {0, 4, 16, 28, SS_FRAME_BANDS};
/* Bands are evenly spaced in log(1 + f / knee). The mel scale's knee of 700 Hz would put kick and bass in one band. */
static const double KNEE_HZ = 200, LOWEST_HZ = 30, HIGHEST_HZ = 10500;
static const float TOP_BAND_HZ = 15000;
/* Share of the way that each of two smoothers follows a block's mean. More would eat into the lowest bass. */
static const float DC_RATE = 0.1f;
/* Shares of the way per block: 2 s up and 20 s down. Faster would flatten a break and the drop after it. */
static const float RISE_RATE = 0.0058f, FALL_RATE = 0.00058f;
/* What exceeds the reference by more than this is followed within 0.2 s: music that starts after hiss, not a click. */
static const float HEADROOM_DB = 15, LEAP_RATE = 0.06f;
/* A pause pulls on the reference no harder than a passage this much quieter. */
static const float LARGEST_PULL_DB = 30;
/* The reference is never further than this below a block, which keeps relative powers finite. */
static const float LARGEST_EXCESS_DB = 120;

typedef struct {
    ss_fft *fft;
    float weights[SS_HARMONY_SIZE];
} transform;

struct ss_frontend {
    struct {
        float half_rate[TREBLE_SIZE], eighth_rate[SS_HARMONY_SIZE];
        ss_halfband halvers[3];
        float top_power;
    } recent;
    transform treble, bass, harmony;
    ss_bank *bank;
    ss_frame frame;
    float earlier_bands_db[SS_FRAME_BANDS];
    float harmony_power[SS_HARMONY_SIZE / 2 + 1], bass_power[SS_FAST_SPECTRUM_BINS];
    float dc_rough, dc;
    int64_t blocks, sounding_blocks, flat_blocks;
    int settling;
};

static double band_edge_hz(int edge)
{
    const double low = log1p(LOWEST_HZ / KNEE_HZ), high = log1p(HIGHEST_HZ / KNEE_HZ);
    return KNEE_HZ * expm1(low + (high - low) * edge / (FILTERED_BANDS + 1));
}

float ss_frontend_band_hz(int band)
{
    return band >= 0 && band < FILTERED_BANDS ? (float)band_edge_hz(band + 1) : TOP_BAND_HZ;
}

/* Triangles over the bass spectrum's first bins followed by the treble spectrum. */
static ss_bank *bank_new(void)
{
    float *weights = ss_allocate(sizeof(float) * FILTERED_BANDS * BANK_BINS);
    if (!weights)
        return NULL;
    for (int band = 0; band < FILTERED_BANDS; band++) {
        const bool is_bass = band < BASS_BANDS;
        const double bin_hz = is_bass ? SS_SAMPLE_RATE / 8.0 / BASS_SIZE : SS_SAMPLE_RATE / 2.0 / TREBLE_SIZE;
        const double low = band_edge_hz(band), centre = band_edge_hz(band + 1), high = band_edge_hz(band + 2);
        float *row = weights + band * BANK_BINS + (is_bass ? 0 : BASS_BINS);
        for (int bin = (int)ceil(low / bin_hz); bin * bin_hz < high; bin++)
            row[bin] = (float)fmin((bin * bin_hz - low) / (centre - low), (high - bin * bin_hz) / (high - centre));
    }
    ss_bank *bank = ss_bank_new(weights, FILTERED_BANDS, BANK_BINS);
    ss_release(weights);
    return bank;
}

/* The window is scaled so that the bins add up to the samples' mean square. */
static bool transform_init(transform *self, size_t size)
{
    ss_window_fill(SS_WINDOW_HANN, self->weights, size);
    const float scale = sqrtf(2.0f / ((float)size * ss_dot(self->weights, self->weights, size)));
    for (size_t i = 0; i < size; i++)
        self->weights[i] *= scale;
    self->fft = ss_fft_new(size);
    return self->fft != NULL;
}

ss_frontend *ss_frontend_new(void)
{
    ss_frontend *frontend = ss_allocate(sizeof *frontend);
    if (!frontend)
        return NULL;
    frontend->bank = bank_new();
    if (!frontend->bank || !transform_init(&frontend->treble, TREBLE_SIZE) ||
        !transform_init(&frontend->bass, BASS_SIZE) || !transform_init(&frontend->harmony, SS_HARMONY_SIZE)) {
        ss_frontend_free(frontend);
        return NULL;
    }
    frontend->frame.reference_dbfs = -SS_FRAME_SILENCE_DB;
    for (int band = 0; band < SS_FRAME_BANDS; band++)
        frontend->frame.bands_db[band] = frontend->earlier_bands_db[band] = -SS_FRAME_RANGE_DB;
    return frontend;
}

void ss_frontend_free(ss_frontend *frontend)
{
    if (!frontend)
        return;
    ss_fft_free(frontend->treble.fft);
    ss_fft_free(frontend->bass.fft);
    ss_fft_free(frontend->harmony.fft);
    ss_bank_free(frontend->bank);
    ss_release(frontend);
}

void ss_frontend_gap(ss_frontend *frontend)
{
    memset(&frontend->recent, 0, sizeof frontend->recent);
    frontend->settling = SETTLING_BLOCKS;
}

/* Writes the block without bad values and DC, and returns its mean square. A lasting constant is silence. */
static float condition(ss_frontend *frontend, const float *restrict block, float *restrict samples)
{
    for (int i = 0; i < SS_BLOCK_SIZE; i++)
        samples[i] = ss_clean(block[i]);
    ss_vector sums[2] = {{0}}, moves = {0};
    for (int i = 0; i < SS_BLOCK_SIZE; i += 2 * SS_LANES) {
        const ss_vector first = ss_load(samples + i), second = ss_load(samples + i + SS_LANES);
        sums[0] += first, sums[1] += second;
        moves += ss_abs(first - samples[0]) + ss_abs(second - samples[0]);
    }
    const bool is_flat = ss_sum(moves) == 0.0f;
    frontend->flat_blocks = is_flat ? frontend->flat_blocks + 1 : 0;
    if (is_flat && (samples[0] == 0 || frontend->flat_blocks == frontend->blocks ||
                    frontend->flat_blocks > LONGEST_PLATEAU_BLOCKS)) {
        frontend->dc = frontend->dc_rough = samples[0];
        memset(samples, 0, SS_BLOCK_SIZE * sizeof *samples);
        return 0.0f;
    }
    const float mean = ss_sum(sums[0] + sums[1]) / SS_BLOCK_SIZE;
    if (frontend->blocks == 1)
        frontend->dc = frontend->dc_rough = mean;
    /* Unbounded, one huge sample would ring in the estimate for seconds. */
    const float reach = ss_exp((frontend->frame.reference_dbfs + HEADROOM_DB) / (2 * SS_DECIBELS_PER_LOG));
    frontend->dc_rough += DC_RATE * ss_clamp(mean - frontend->dc_rough, -reach, reach);
    const float start = frontend->dc, change = DC_RATE * (frontend->dc_rough - start);
    for (int i = 0; i < SS_BLOCK_SIZE; i++)
        samples[i] -= start + change * ((float)i / SS_BLOCK_SIZE);
    frontend->dc += change;
    return ss_dot(samples, samples, SS_BLOCK_SIZE) / SS_BLOCK_SIZE;
}

/* The reference moves in decibels, so that one huge block cannot lift it for long. */
static void follow_level(ss_frontend *frontend, float power)
{
    ss_frame *frame = &frontend->frame;
    frame->level_dbfs = ss_max(SS_DECIBELS_PER_LOG * ss_log(power), -SS_FRAME_SILENCE_DB);
    frame->level_db = -SS_FRAME_RANGE_DB;
    if (frame->level_dbfs <= -SS_FRAME_SILENCE_DB)
        return;
    if (frontend->sounding_blocks++ == 0)
        frame->reference_dbfs = frame->level_dbfs;
    const float excess = ss_max(frame->level_dbfs - frame->reference_dbfs, -LARGEST_PULL_DB);
    const float youth = 1.0f / (float)frontend->sounding_blocks;
    const float rate = excess > 0 ? ss_max(RISE_RATE, ss_min(4 * youth, 0.5f)) : ss_max(FALL_RATE, 0.2f * youth);
    frame->reference_dbfs += rate * excess + LEAP_RATE * ss_max(excess - HEADROOM_DB, 0.0f);
    frame->reference_dbfs = ss_max(frame->reference_dbfs, frame->level_dbfs - LARGEST_EXCESS_DB);
    frame->level_db = ss_max(frame->level_dbfs - frame->reference_dbfs, -SS_FRAME_RANGE_DB);
}

/* Slides the windows on by a block, and returns the mean square above the half rate's range. */
static float decimate(ss_frontend *frontend, const float *samples)
{
    float *half = frontend->recent.half_rate, *eighth = frontend->recent.eighth_rate;
    float quarter[HALF_HOP / 2], upper[HALF_HOP];
    memmove(half, half + HALF_HOP, (TREBLE_SIZE - HALF_HOP) * sizeof *half);
    memmove(eighth, eighth + EIGHTH_HOP, (SS_HARMONY_SIZE - EIGHTH_HOP) * sizeof *eighth);
    half += TREBLE_SIZE - HALF_HOP;
    eighth += SS_HARMONY_SIZE - EIGHTH_HOP;
    ss_halfband_split(&frontend->recent.halvers[0], samples, HALF_HOP, half, upper);
    const float power = ss_dot(upper, upper, HALF_HOP) / HALF_HOP, before = frontend->recent.top_power;
    ss_halfband_split(&frontend->recent.halvers[1], half, HALF_HOP / 2, quarter, upper);
    ss_halfband_split(&frontend->recent.halvers[2], quarter, EIGHTH_HOP, eighth, upper);
    frontend->recent.top_power = power;
    return 0.5f * (power + before);
}

static float flatness(const float *power, float scale)
{
    const float floor = 1e-9f;
    float logs[FLATNESS_BINS], magnitudes[FLATNESS_BINS];
    for (int bin = 0; bin < FLATNESS_BINS; bin++) {
        magnitudes[bin] = sqrtf(power[bin] * scale + floor);
        logs[bin] = ss_log(magnitudes[bin]);
    }
    ss_vector log_sum = {0}, sum = {0};
    for (int bin = 0; bin < FLATNESS_BINS; bin += SS_LANES) {
        log_sum += ss_load(logs + bin);
        sum += ss_load(magnitudes + bin);
    }
    return ss_min(ss_exp(ss_sum(log_sum) / FLATNESS_BINS) * FLATNESS_BINS / ss_sum(sum), 1.0f);
}

static void measure_bands(ss_frontend *frontend, float top_power, float scale)
{
    ss_frame *frame = &frontend->frame;
    float power[BANK_BINS + 1], bands[SS_FRAME_BANDS], rises[SS_FRAME_BANDS];
    const float *bass_samples = frontend->recent.eighth_rate + SS_HARMONY_SIZE - BASS_SIZE;
    ss_fft_power(frontend->bass.fft, bass_samples, frontend->bass.weights, frontend->bass_power);
    memcpy(power, frontend->bass_power, BASS_BINS * sizeof *power);
    ss_fft_power(frontend->treble.fft, frontend->recent.half_rate, frontend->treble.weights, power + BASS_BINS);
    ss_bank_apply(frontend->bank, power, bands);
    bands[FILTERED_BANDS] = top_power;
    frame->flatness = flatness(power + BASS_BINS + 1, scale);

    for (int band = 0; band < SS_FRAME_BANDS; band++) {
        const float db = ss_max(SS_DECIBELS_PER_LOG * ss_log(bands[band] * scale), -SS_FRAME_RANGE_DB);
        rises[band] = ss_max(db - ss_max(frame->bands_db[band], frontend->earlier_bands_db[band]), 0.0f);
        frontend->earlier_bands_db[band] = frame->bands_db[band];
        frame->bands_db[band] = db;
    }
    for (int group = 0; group < SS_FRAME_ONSET_BANDS; group++) {
        float sum = 0.0f;
        for (int band = ONSET_EDGES[group]; band < ONSET_EDGES[group + 1]; band++)
            sum += rises[band];
        frame->onset[group] = frontend->settling ? 0.0f : sum / (float)(ONSET_EDGES[group + 1] - ONSET_EDGES[group]);
    }
    frontend->settling -= frontend->settling > 0;
}

void ss_frontend_push(ss_frontend *frontend, const float *block, ss_frame *frame)
{
    const ss_float_mode mode = ss_denormals_off();
    float samples[SS_BLOCK_SIZE];
    frontend->blocks++;
    follow_level(frontend, condition(frontend, block, samples));
    const float scale = ss_exp(-frontend->frame.reference_dbfs / SS_DECIBELS_PER_LOG);
    measure_bands(frontend, decimate(frontend, samples), scale);
    if (frontend->blocks % SS_STEP_BLOCKS == 0) {
        float *power = frontend->harmony_power;
        ss_fft_power(frontend->harmony.fft, frontend->recent.eighth_rate, frontend->harmony.weights, power);
        ss_harmony_measure(power, scale, &frontend->frame);
    }
    *frame = frontend->frame;
    ss_denormals_restore(mode);
}

const float *ss_frontend_spectrum(const ss_frontend *frontend)
{
    return frontend->blocks % SS_STEP_BLOCKS == 0 ? frontend->harmony_power : NULL;
}

const float *ss_frontend_fast_spectrum(const ss_frontend *frontend)
{
    return frontend->bass_power;
}

void ss_frontend_process(ss_frontend *frontend, const float *samples, size_t block_count, ss_frame *frames)
{
    const ss_float_mode mode = ss_denormals_off();
    for (size_t block = 0; block < block_count; block++)
        ss_frontend_push(frontend, samples + block * SS_BLOCK_SIZE, frames + block);
    ss_denormals_restore(mode);
}
