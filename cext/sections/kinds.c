#include "sections/kinds.h"

#include "sections/numbers.h"

/* A drop or a break moves the mean of the bass and the whole level this far: less would also name slight changes. */
#define ENERGY_STEP_DB 3.0f
/* Sound that leaps this far came out of what was silence in effect. */
#define START_STEP_DB 35.0f
/* A build rises by this much in each of its first thirds. */
#define BUILD_STEP_DB 1.0f
/* A change of this size is half as big as changes get. */
#define HALF_SIZE_DB 3.0f
/* The share of a sure change's strength that its size decides. */
#define SIZE_SHARE 0.5f

static float energy_db(const ss_descriptor *sound)
{
    return (sound->values[SS_BASS_DB] + sound->values[SS_LEVEL_DB]) / 2;
}

static bool is_rising(const ss_timeline *timeline, int64_t step)
{
    int64_t third = (timeline->steps - step) / 3;
    if (third < SS_STEPS(0.9))
        return false;
    float previous = 0;
    for (int part = 0; part < 3; part++) {
        ss_descriptor sound = ss_timeline_mean(timeline, step + part * third, step + (part + 1) * third);
        float level = (sound.values[SS_LEVEL_DB] + sound.values[SS_MID_DB] + sound.values[SS_HIGH_DB]) / 3;
        if (part && level < previous + BUILD_STEP_DB)
            return false;
        previous = level;
    }
    return true;
}

void ss_describe_change(ss_notice *notice, const ss_timeline *timeline, int64_t step, float probability)
{
    ss_descriptor after = ss_timeline_mean(timeline, step, timeline->steps);
    ss_descriptor before = ss_timeline_mean(timeline, step - SS_STEPS(3.5), step);
    float bass = after.values[SS_BASS_DB] - before.values[SS_BASS_DB];
    float level = after.values[SS_LEVEL_DB] - before.values[SS_LEVEL_DB];
    float energy = energy_db(&after) - energy_db(&before);

    if (level > START_STEP_DB)
        notice->kind = SS_KIND_START;
    else if (energy > ENERGY_STEP_DB && bass > 0 && level > 0)
        notice->kind = SS_KIND_DROP;
    else if (is_rising(timeline, step))
        notice->kind = SS_KIND_BUILD;
    else if (energy < -ENERGY_STEP_DB && bass < 0 && level < 0)
        notice->kind = SS_KIND_BREAK;
    else
        notice->kind = SS_KIND_CHANGE;

    float size = ss_max(fabsf(energy), ss_descriptor_distance(&after, &before, SS_TIMBRE) / 2);
    notice->strength = ss_clamp(probability, 0, 1) * (1 - SIZE_SHARE * HALF_SIZE_DB / (size + HALF_SIZE_DB));
}
