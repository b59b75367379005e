#include "sections/kinds.h"

/* A drop or a break moves the low end or the whole spectrum this far: less would also name slight changes. */
#define ENERGY_STEP_DB 2.0f
/* A downbeat is about this much louder than the bar that it opens, which a cue must not take for a drop. */
#define ACCENT_DB 1.0f
/* Sound that leaps this far came out of what was silence in effect. */
#define START_STEP_DB 35.0f
/* A build rises at least this fast: slower would take the swell of any phrase for one. */
#define BUILD_DB_PER_SECOND 1.0f
/* The sizes at which a change is half way to being plain to hear, and to being huge. */
#define PLAIN_SIZE_DB 1.5f
#define HUGE_SIZE_DB 6.0f

/* Compares like with like: the latest beats with those a bar before them, or half a bar while no more is heard. */
static bool is_rising(const ss_hearing *hearing, int64_t step)
{
    const ss_timeline *timeline = &hearing->timeline;
    int64_t now = timeline->steps, first = step + SS_HEAD_STEPS;
    int64_t lag = llround(4 * hearing->marks.grid.state.period / SS_STEP_BLOCKS);
    lag /= now - first - lag < SS_STEPS(1) ? 2 : 1;
    if (now - first - lag < SS_STEPS(1))
        return false;
    ss_descriptor earlier = ss_timeline_mean(timeline, first, now - lag);
    ss_descriptor later = ss_timeline_mean(timeline, first + lag, now);
    float needed_db = BUILD_DB_PER_SECOND * (float)lag / SS_STEPS(1);
    float level = later.values[SS_LEVEL_DB] - earlier.values[SS_LEVEL_DB];
    float high = later.values[SS_HIGH_DB] - earlier.values[SS_HIGH_DB];
    /* A filter that opens brightens the sound, and hardly makes it louder. */
    return (level > needed_db && high > 0) || (level > 0 && high > 2 * needed_db);
}

/* From 0.5 for a change of notes alone, over 0.9 for a plain one, to 1 for a huge one. */
static float weight_of(float size_db)
{
    float plainness = ss_square(ss_square(size_db / PLAIN_SIZE_DB));
    return 0.5f + 0.44f * plainness / (plainness + 1) + 0.06f * size_db / (size_db + HUGE_SIZE_DB);
}

void ss_describe_change(ss_notice *notice, const ss_hearing *hearing, int64_t step, float probability)
{
    const ss_timeline *timeline = &hearing->timeline;
    ss_descriptor after = ss_timeline_mean(timeline, step, timeline->steps);
    ss_descriptor before = ss_timeline_mean(timeline, step - SS_STEPS(3.5), step);
    float accent = ACCENT_DB * SS_HEAD_STEPS / (float)(timeline->steps - step);
    float steps[SS_DESCRIPTOR_SIZE];
    for (int i = SS_BASS_DB; i < SS_LOW_ONSETS; i++)
        steps[i] = after.values[i] - before.values[i] - accent;
    float bass = steps[SS_BASS_DB], level = steps[SS_LEVEL_DB], low_end = (bass + level) / 2;
    float spectrum = (bass + 2 * steps[SS_LOW_MID_DB] + 4 * steps[SS_MID_DB] + 3 * steps[SS_HIGH_DB]) / 10;
    float rise = ss_max(low_end, spectrum), fall = -ss_min(low_end, spectrum);

    if (level > START_STEP_DB)
        notice->kind = SS_KIND_START;
    else if (rise > ENERGY_STEP_DB && ss_min(bass, level) > -accent)
        notice->kind = SS_KIND_DROP;
    else if (is_rising(hearing, step))
        notice->kind = SS_KIND_BUILD;
    else if (fall > ENERGY_STEP_DB && ss_max(bass, level) < accent)
        notice->kind = SS_KIND_BREAK;
    else
        notice->kind = SS_KIND_CHANGE;

    /* Squaring the probability keeps a strength of 0.7 for what is right about six times in seven. */
    float size_db = ss_max(ss_max(rise, fall), ss_descriptor_distance(&after, &before, SS_TIMBRE) / 2);
    notice->strength = ss_square(ss_clamp(probability, 0, 1)) * weight_of(size_db);
}
