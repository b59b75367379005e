/* Speech rises and falls by the syllable in all bands at once, pauses, and glides in pitch. Music holds its notes and
 * keeps time. Applause crackles, and noise does nothing. Hardly anything above 6 kHz is read, so that bandwidth is no
 * clue. */
#include "content/texture.h"

#include "content/level.h"
#include "content/partials.h"
#include "content/periodicity.h"
#include "dsp/denormals.h"
#include "dsp/maths.h"
#include "dsp/memory.h"
#include "dsp/vector.h"
#include "model/inputs.h"

enum {
    GROUPS = 8, /* six ranges of bands, the range of the voice, and all six */
    VOICE = 6,
    SHAPE_FIRST = 4,
    SHAPE_BANDS = 24,
    RANGES = 3,
    RANGE_NOTES = SS_FRAME_NOTES / RANGES,
    LAGS = 4,
    HOP_BLOCKS = 2,
    RING = 32, /* blocks, or frames of harmony */
};

enum { FLATNESS, TONALITY, FAST_SHAPE, SLOW_SHAPE, CUES };

static const char *const CUE_NAMES[CUES] = {
    [FLATNESS] = "flatness", [TONALITY] = "tonality", [FAST_SHAPE] = "fast_shape", [SLOW_SHAPE] = "slow_shape"};
static const int GROUP_BANDS[GROUPS][2] = {{0, 3}, {3, 9}, {9, 16}, {16, 22}, {22, 28}, {28, 34}, {5, 28}, {0, 34}};
static const int NOTE_LAGS[LAGS] = {2, 4, 8, 24};
static const float TINY = 1e-12f;

/* Sums over a slice. */
typedef struct {
    float level[GROUPS], square[GROUPS], power[GROUPS], lowest[GROUPS];
    float rise[GROUPS], fall[GROUPS]; /* squared, over 23 ms */
    float jitter[GROUPS];             /* squared, of a block against its two neighbours */
    float syllable[GROUPS];           /* squared changes over 93 ms */
    float together[GROUPS];           /* the product of this group's and the next one's syllable changes */
    float weight;                     /* the voice range's amplitude, so that a quiet bed counts little */
    float cue[CUES], weighted_cue[CUES], cue_square[CUES];
    float held[RANGES][LAGS], held_norm[RANGES][LAGS], peakiness[RANGES];
} sums;

struct ss_texture {
    int64_t blocks;
    float levels[RING][GROUPS], smooth[RING][GROUPS], shapes[RING][SHAPE_BANDS];
    float ripples[RING][SS_FRAME_NOTES], ripple_norms[RING][RANGES];
    float earlier_power[GROUPS], onset[SS_FRAME_ONSET_BANDS];
    sums slice;
    ss_partials partials;
    ss_periodicity periodicity;
};

ss_texture *ss_texture_new(void)
{
    return ss_allocate(sizeof(ss_texture));
}

/* The ring's slot so many entries before `now`, or the first entry's. */
static size_t ago(int64_t now, int lag)
{
    return now > lag ? (size_t)(now - lag) % RING : 0;
}

/* Returns the voice range's amplitude. */
static float add_levels(ss_texture *texture, const ss_frame *frame, sums *slice)
{
    const int64_t now = texture->blocks;
    float bands[SS_FRAME_BANDS], power[GROUPS] = {0}, level[GROUPS], smooth[GROUPS], change[GROUPS + 1];
    for (int band = 0; band < SS_FRAME_BANDS; band++)
        bands[band] = ss_exp(frame->bands_db[band] / SS_DECIBELS_PER_LOG);
    SS_UNROLL
    for (int group = 0; group < GROUPS; group++)
        for (int band = GROUP_BANDS[group][0]; band < GROUP_BANDS[group][1]; band++)
            power[group] += bands[band];
    for (int group = 0; group < GROUPS; group++)
        level[group] = ss_log(power[group]);
    memcpy(texture->levels[ago(now, 0)], level, sizeof level);
    const float *one = texture->levels[ago(now, 1)], *two = texture->levels[ago(now, 2)];
    const float *three = texture->levels[ago(now, 3)];
    for (int group = 0; group < GROUPS; group++)
        smooth[group] = 0.25f * (level[group] + one[group] + two[group] + three[group]);
    memcpy(texture->smooth[ago(now, 0)], smooth, sizeof smooth);
    const float *syllable = texture->smooth[ago(now, 8)];
    float jump[GROUPS], kink[GROUPS];
    if (now % SS_SLICE_BLOCKS == 0)
        memcpy(slice->lowest, smooth, sizeof smooth);
    for (int group = 0; group < GROUPS; group++) {
        jump[group] = level[group] - two[group];
        change[group] = smooth[group] - syllable[group];
        kink[group] = one[group] - 0.5f * (level[group] + two[group]);
    }
    change[GROUPS] = change[0];
    for (int group = 0; group < GROUPS; group++) {
        slice->level[group] += level[group];
        slice->square[group] += level[group] * level[group];
        slice->power[group] += power[group];
        slice->rise[group] += jump[group] * ss_max(jump[group], 0);
        slice->fall[group] += jump[group] * ss_min(jump[group], 0);
        slice->syllable[group] += change[group] * change[group];
        slice->jitter[group] += kink[group] * kink[group];
        slice->lowest[group] = ss_min(slice->lowest[group], smooth[group]);
        slice->together[group] += change[group] * change[group + 1];
    }
    return sqrtf(power[VOICE]);
}

/* How far the spectrum's shape has moved, in dB, whatever its level did. */
static float shape_change(const float *now, const float *before)
{
    ss_vector sum = {0}, squares = {0};
    for (int band = 0; band < SHAPE_BANDS; band += SS_LANES) {
        const ss_vector change = ss_load(now + band) - ss_load(before + band);
        sum += change;
        squares += change * change;
    }
    const float mean = ss_sum(sum) / SHAPE_BANDS;
    return sqrtf(ss_max(ss_sum(squares) / SHAPE_BANDS - mean * mean, 0));
}

static void add_cues(ss_texture *texture, const ss_frame *frame, float weight, sums *slice)
{
    const int64_t now = texture->blocks;
    const float *shape = memcpy(texture->shapes[ago(now, 0)], frame->bands_db + SHAPE_FIRST, sizeof *texture->shapes);
    const float cues[CUES] = {
        [FLATNESS] = frame->flatness,
        [TONALITY] = frame->tonality,
        [FAST_SHAPE] = shape_change(shape, texture->shapes[ago(now, 2)]),
        [SLOW_SHAPE] = shape_change(shape, texture->shapes[ago(now, 8)]),
    };
    slice->weight += weight;
    for (int i = 0; i < CUES; i++) {
        slice->cue[i] += cues[i];
        slice->weighted_cue[i] += weight * cues[i];
        slice->cue_square[i] += cues[i] * cues[i];
    }
}

/* A ripple is what stands out of the notes' envelope. It stays in place only while notes are held. */
static void add_notes(ss_texture *texture, const float *notes, sums *slice)
{
    const int64_t now = texture->blocks / SS_STEP_BLOCKS;
    float *ripple = texture->ripples[ago(now, 0)];
    for (int note = 1; note < SS_FRAME_NOTES - 1; note++)
        ripple[note] = notes[note] - 0.5f * (notes[note - 1] + notes[note + 1]);
    for (int range = 0; range < RANGES; range++) {
        const int first = range * RANGE_NOTES;
        const float norm = sqrtf(ss_dot(ripple + first, ripple + first, RANGE_NOTES));
        texture->ripple_norms[ago(now, 0)][range] = norm;
        slice->peakiness[range] += norm / sqrtf(ss_dot(notes + first, notes + first, RANGE_NOTES) + TINY);
        for (int lag = 0; lag < LAGS; lag++) {
            const size_t then = ago(now, NOTE_LAGS[lag]);
            const float product = ss_dot(ripple + first, texture->ripples[then] + first, RANGE_NOTES);
            const float earlier_norm = texture->ripple_norms[then][range];
            slice->held[range][lag] += product;
            slice->held_norm[range][lag] += 0.5f * (norm * norm + earlier_norm * earlier_norm);
        }
    }
}

/* Fluctuations span decades. The floor keeps a perfectly steady tone within what the network has seen. */
static float compressed(float mean)
{
    return ss_log(ss_max(mean, 0) + 0.003f);
}

static void describe_levels(ss_texture *texture, ss_inputs *inputs)
{
    enum { SHARE, STEP, VARIANCE, FLOOR, RISE, FALL, JITTER, SYLLABLE, TOGETHER, MEASURES };
    static const char *const NAMES[MEASURES] = {"share", "step",   "variance", "floor",   "rise",
                                                "fall",  "jitter", "syllable", "together"};
    const sums *slice = &texture->slice;
    const float part = 1.0f / SS_SLICE_BLOCKS, whole = ss_log(part * slice->power[GROUPS - 1]);
    float values[MEASURES][GROUPS], both[GROUPS];
    for (int group = 0; group < GROUPS; group++)
        both[group] = slice->syllable[group] * slice->syllable[(group + 1) % GROUPS];
    for (int group = 0; group < GROUPS; group++) {
        const float power = ss_log(part * slice->power[group]), level = part * slice->level[group];
        values[SHARE][group] = ss_max(power - whole, -9);
        values[STEP][group] = ss_clamp(power - texture->earlier_power[group], -4, 4);
        values[VARIANCE][group] = compressed(part * slice->square[group] - level * level);
        values[FLOOR][group] = compressed(power - slice->lowest[group]);
        values[RISE][group] = compressed(part * slice->rise[group]);
        values[FALL][group] = compressed(part * slice->fall[group]);
        values[JITTER][group] = compressed(part * slice->jitter[group]);
        values[SYLLABLE][group] = compressed(part * slice->syllable[group]);
        values[TOGETHER][group] = slice->together[group] / sqrtf(both[group] + 1e-4f);
        texture->earlier_power[group] = power;
    }
    values[SHARE][GROUPS - 1] = ss_min(whole, 4); /* the whole, against the reference */
    SS_INPUT_GROUP(inputs, "bands");
    for (int measure = 0; measure < MEASURES; measure++)
        ss_append_inputs(inputs, NAMES[measure], values[measure], GROUPS);
}

static void describe_cues(const sums *slice, ss_inputs *inputs)
{
    for (int i = 0; i < CUES; i++) {
        const float mean = slice->cue[i] / SS_SLICE_BLOCKS;
        SS_INPUT_GROUP(inputs, "%s", CUE_NAMES[i]);
        ss_append_input(inputs, "mean", mean);
        ss_append_input(inputs, "weighted_mean", slice->weighted_cue[i] / slice->weight);
        ss_append_input(inputs, "deviation", sqrtf(ss_max(slice->cue_square[i] / SS_SLICE_BLOCKS - mean * mean, 0)));
    }
    for (int range = 0; range < RANGES; range++) {
        float held[LAGS];
        for (int lag = 0; lag < LAGS; lag++)
            held[lag] = slice->held[range][lag] / (slice->held_norm[range][lag] + TINY);
        SS_INPUT_GROUP(inputs, "notes_%d", range);
        /* A note just outside an empty range makes a ripple within it. */
        ss_append_input(inputs, "peakiness", ss_min(slice->peakiness[range] * SS_STEP_BLOCKS / SS_SLICE_BLOCKS, 2));
        ss_append_inputs(inputs, "held", held, LAGS);
    }
}

bool ss_texture_push(ss_texture *texture, const ss_frame *frame, const float *spectrum, ss_inputs *inputs)
{
    sums *slice = &texture->slice;
    add_cues(texture, frame, add_levels(texture, frame, slice), slice);
    for (int band = 0; band < SS_FRAME_ONSET_BANDS; band++)
        texture->onset[band] += frame->onset[band];
    if ((texture->blocks + 1) % HOP_BLOCKS == 0) {
        ss_partials_push(&texture->partials, spectrum, ss_exp(-frame->reference_dbfs / SS_DECIBELS_PER_LOG));
        ss_periodicity_push(&texture->periodicity, texture->onset);
        memset(texture->onset, 0, sizeof texture->onset);
    }
    if ((texture->blocks + 1) % SS_STEP_BLOCKS == 0)
        add_notes(texture, frame->notes, slice);
    if (++texture->blocks % SS_SLICE_BLOCKS)
        return false;
    describe_levels(texture, inputs);
    describe_cues(slice, inputs);
    ss_partials_describe(&texture->partials, inputs);
    ss_periodicity_describe(&texture->periodicity, inputs);
    memset(slice, 0, sizeof *slice);
    return true;
}

bool ss_texture_process(const float *samples, size_t slice_count, float *rows)
{
    ss_frontend *frontend = ss_frontend_new();
    ss_texture *texture = ss_texture_new();
    const bool has_memory = frontend && texture;
    const ss_float_mode mode = ss_denormals_off();
    for (size_t block = 0; has_memory && block < slice_count * SS_SLICE_BLOCKS; block++) {
        ss_frame frame;
        ss_inputs inputs = {.values = rows};
        ss_frontend_push(frontend, samples + block * SS_BLOCK_SIZE, &frame);
        ss_texture_push(texture, &frame, ss_frontend_fast_spectrum(frontend), &inputs);
        rows += inputs.count;
    }
    ss_denormals_restore(mode);
    ss_frontend_free(frontend);
    ss_release(texture);
    return has_memory;
}

bool ss_texture_name_inputs(ss_model model, ss_input_names *names)
{
    (void)model;
    ss_texture *texture = ss_texture_new();
    if (!texture)
        return false;
    float values[SS_MAX_INPUTS], spectrum[SS_FAST_SPECTRUM_BINS] = {0};
    for (int block = 0; block < SS_SLICE_BLOCKS; block++)
        ss_texture_push(texture, &(ss_frame){0}, spectrum, &(ss_inputs){.values = values, .names = names});
    ss_release(texture);
    return true;
}
