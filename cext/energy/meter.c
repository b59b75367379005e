#include "energy/meter.h"

#include "dsp/maths.h"

/* Loudness grows with this power of a band's power, so a sound that fills many bands is louder than its level says. */
static const float EXPONENT = 0.3f;
/* Up to 135 Hz, up to 2.9 kHz, and the rest that every codec keeps. */
static const int RANGE_EDGES[SS_ENERGY_RANGES + 1] = {0, 4, 27, 39};
/* How far each range of full, intense music lies above its loudness. */
static const float RANGE_OFFSETS_DB[SS_ENERGY_RANGES] = {12, 2, -3};
static const float RANGE_SPAN_DB = 24;

/* The value halves for each so many dB below the full scale. With no drive at all, this share of it is left. */
static const float HALVING_DB = 7, SHARE_WITHOUT_DRIVE = 0.7f;

/* The signs of drive, each from where it counts for nothing to where it counts in full. */
typedef struct {
    float none, full;
} sign;
static const sign FULLNESS_DB = {-27, -21.5f}; /* loudness less level: from a lone bass or pad to a band */
static const sign GAPS_DB = {10, 4};           /* loudness less the mean in dB, which gaps in time and pitch pull down */
static const sign BASS_DB = {-5, 5};           /* against the loudness */
static const sign ONSETS_DB = {0.2f, 0.6f};    /* a band's mean rise per block: from held notes to played ones */

/* Where the loudest music so far has no drive, so much louder is still to come. That keeps a night's first intro from
 * being its peak. The expectation halves after so many seconds of music. */
static const float HEADROOM_DB = 8, HEADROOM_SECONDS = 90;
/* The loudest level rises within seconds. It sinks so slowly that a ballad stays one, while a lowered fader is
 * forgotten within a few songs. */
static const float RISE_SECONDS = 3, SINK_DB_PER_SECOND = 0.006f;

static float loudness_of(float db)
{
    return ss_exp(db * (EXPONENT / SS_DECIBELS_PER_LOG));
}

static float decibels_of(float loudness)
{
    return ss_log(loudness) * (SS_DECIBELS_PER_LOG / EXPONENT);
}

static float share(float value, float low, float high)
{
    return ss_clamp((value - low) / (high - low), 0, 1);
}

static float shown(sign limits, float value)
{
    return share(value, limits.none, limits.full);
}

void ss_energy_meter_push(ss_energy_meter *restrict meter, int64_t block, const ss_frame *restrict frame)
{
    const float reference = frame->reference_dbfs;
    for (int band = 0; band < SS_FRAME_BANDS; band++) {
        meter->band_sums[band] += loudness_of(frame->bands_db[band] + reference);
        meter->db_sums[band] += frame->bands_db[band] + reference;
    }
    meter->level_sum += loudness_of(frame->level_db + reference);
    for (int band = 0; band < SS_FRAME_ONSET_BANDS; band++)
        meter->onset_sum += frame->onset[band] / SS_FRAME_ONSET_BANDS;
    if (++meter->blocks < SS_SLICE_BLOCKS)
        return;

    ss_energy_slice *slice = &meter->ring[meter->count++ % SS_ENERGY_SLICES];
    *slice = (ss_energy_slice){.end_block = block + 1,
                               .level = meter->level_sum / SS_SLICE_BLOCKS,
                               .onsets = meter->onset_sum / SS_SLICE_BLOCKS};
    for (int range = 0; range < SS_ENERGY_RANGES; range++) {
        const int first = RANGE_EDGES[range], end = RANGE_EDGES[range + 1];
        for (int band = first; band < end; band++) {
            slice->loudness[range] += meter->band_sums[band] / (float)(SS_SLICE_BLOCKS * (end - first));
            slice->mean_db += meter->db_sums[band] / (float)(SS_SLICE_BLOCKS * RANGE_EDGES[SS_ENERGY_RANGES]);
        }
    }
    memset(meter->band_sums, 0, sizeof meter->band_sums);
    memset(meter->db_sums, 0, sizeof meter->db_sums);
    meter->level_sum = meter->onset_sum = 0;
    meter->blocks = 0;
}

typedef struct {
    float loudness_db, ranges_db[SS_ENERGY_RANGES];
    float drive; /* 0 to 1: how full and how busy it is, whatever its level */
} stretch;

static stretch measure(const ss_energy_meter *meter, double block)
{
    ss_energy_slice sum = {0};
    int count = 0;
    for (; count < meter->count && count < SS_ENERGY_SLICES; count++) {
        const ss_energy_slice *slice = &meter->ring[(meter->count - 1 - count) % SS_ENERGY_SLICES];
        if (count && (double)(slice->end_block - SS_SLICE_BLOCKS / 2) < block)
            break;
        for (int range = 0; range < SS_ENERGY_RANGES; range++)
            sum.loudness[range] += slice->loudness[range];
        sum.mean_db += slice->mean_db;
        sum.level += slice->level;
        sum.onsets += slice->onsets;
    }
    const float scale = 1 / ss_max((float)count, 1);
    stretch result;
    float loudness = 0;
    for (int range = 0; range < SS_ENERGY_RANGES; range++) {
        result.ranges_db[range] = decibels_of(scale * sum.loudness[range]);
        loudness += sum.loudness[range] * (float)(RANGE_EDGES[range + 1] - RANGE_EDGES[range]);
    }
    result.loudness_db = decibels_of(scale * loudness / (float)RANGE_EDGES[SS_ENERGY_RANGES]);
    const float fullness = shown(FULLNESS_DB, result.loudness_db - decibels_of(scale * sum.level));
    const float density = shown(GAPS_DB, result.loudness_db - scale * sum.mean_db);
    const float weight = shown(BASS_DB, result.ranges_db[SS_ENERGY_BASS] - result.loudness_db);
    result.drive = (fullness + density) / 2 * (1 + 3 * weight) / 4 * shown(ONSETS_DB, scale * sum.onsets);
    return result;
}

ss_intensity ss_energy_meter_since(const ss_energy_meter *meter, double block)
{
    const stretch sound = measure(meter, block);
    const bool is_first = meter->music_seconds == 0;
    const float headroom_db = HEADROOM_DB * (1 - (is_first ? sound.drive : meter->loudest_drive)) *
                              HEADROOM_SECONDS / (HEADROOM_SECONDS + meter->music_seconds);
    const float full_db = (is_first ? sound.loudness_db : meter->loudest_db) + headroom_db;
    const float loudness = (float)exp2(ss_min(sound.loudness_db - full_db, 0) / HALVING_DB);
    ss_intensity result = {.value = loudness * (SHARE_WITHOUT_DRIVE + (1 - SHARE_WITHOUT_DRIVE) * sound.drive)};
    for (int range = 0; range < SS_ENERGY_RANGES; range++)
        result.ranges[range] = share(sound.ranges_db[range] - RANGE_OFFSETS_DB[range] - full_db, -RANGE_SPAN_DB, 0);
    return result;
}

void ss_energy_meter_calibrate(ss_energy_meter *meter, double block, float seconds)
{
    const stretch music = measure(meter, block);
    const float excess = music.loudness_db - meter->loudest_db;
    if (meter->music_seconds == 0 || excess > 0) {
        const float rate = meter->music_seconds == 0 ? 1 : ss_min(seconds / RISE_SECONDS, 1);
        meter->loudest_db += rate * excess;
        meter->loudest_drive += rate * (music.drive - meter->loudest_drive);
    } else {
        meter->loudest_db += ss_max(excess, -SINK_DB_PER_SECOND * seconds);
    }
    meter->music_seconds += seconds;
}
