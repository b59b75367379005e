#include "sections/kinds.h"

/* A drop or a break moves the mean of the bass and the whole level this far: less would also name slight changes. */
#define ENERGY_STEP_DB 2.5f
/* A downbeat is about this much louder than the bar that it opens, which a cue must not take for a drop. */
#define ACCENT_DB 1.0f
/* Sound that leaps this far came out of what was silence in effect. */
#define START_STEP_DB 35.0f
/* A build rises at least this fast: slower would take the swell of any phrase for one. */
#define BUILD_DB_PER_SECOND 1.0f
/* A change of this size has three quarters of the strength of a huge one, and none has less than half. */
#define MIDDLE_SIZE_DB 2.0f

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

void ss_describe_change(ss_notice *notice, const ss_hearing *hearing, int64_t step, float probability)
{
    const ss_timeline *timeline = &hearing->timeline;
    ss_descriptor after = ss_timeline_mean(timeline, step, timeline->steps);
    ss_descriptor before = ss_timeline_mean(timeline, step - SS_STEPS(3.5), step);
    float accent = ACCENT_DB * SS_HEAD_STEPS / (float)(timeline->steps - step);
    float bass = after.values[SS_BASS_DB] - before.values[SS_BASS_DB] - accent;
    float level = after.values[SS_LEVEL_DB] - before.values[SS_LEVEL_DB] - accent;
    float energy = (bass + level) / 2;

    if (level > START_STEP_DB)
        notice->kind = SS_KIND_START;
    else if (energy > ENERGY_STEP_DB && bass > 0 && level > -accent)
        notice->kind = SS_KIND_DROP;
    else if (is_rising(hearing, step))
        notice->kind = SS_KIND_BUILD;
    else if (energy < -ENERGY_STEP_DB && bass < 0 && level < accent)
        notice->kind = SS_KIND_BREAK;
    else
        notice->kind = SS_KIND_CHANGE;

    /* Squaring the probability keeps a strength of 0.7 for what is right about nine times in ten. */
    float size = ss_square(ss_max(fabsf(energy), ss_descriptor_distance(&after, &before, SS_TIMBRE) / 2));
    notice->strength = ss_square(ss_clamp(probability, 0, 1)) * (1 + size / (size + ss_square(MIDDLE_SIZE_DB))) / 2;
}
