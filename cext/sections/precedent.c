/* Evidence from the places where the music around a mark was heard before. */
#include "sections/evidence.h"

/* Nearer places are the same loop running on, and know nothing of what comes. */
#define NEAREST_STEPS SS_STEPS(6)
/* A place this much further off than the best one no longer counts as the same music. */
#define LOOSEST_MATCH 0.35f

/* Appends what is believed of the marks that match the music from step `from` up to step `to`. */
static int64_t append_matches(ss_inputs *inputs, const ss_section_history *history, int64_t step, int64_t from,
                              int64_t to, int aspect)
{
    const ss_marks *marks = &history->marks;
    ss_profile profile;
    ss_profile_between(history, from, to, aspect, &profile);
    int nearest = ss_lag_of(NEAREST_STEPS);
    ss_match best = ss_profile_best(&profile, nearest, SS_LAGS);
    float slack = LOOSEST_MATCH * (best.distance + SS_NEGLIGIBLE_DISTANCE);

    float weights = 1e-3f, beliefs = 0, logits = 0, strongest = 0, at_best = 0;
    int64_t likeliest = -1, end = ss_marks_from(marks, step - NEAREST_STEPS);
    for (int64_t index = ss_marks_from(marks, step - SS_LAG_STEPS * profile.lags + 1); index < end; index++) {
        const ss_mark *other = ss_mark_at(marks, index);
        int lag = ss_lag_of(step - other->step);
        float likeness = 1 - ss_max(ss_profile_at(&profile, lag) - best.distance, 0) / slack;
        at_best += lag >= best.lag - 2 && lag <= best.lag + 2 ? other->belief : 0;
        if (likeness <= 0)
            continue;
        float weight = likeness * likeness;
        weights += weight;
        beliefs += weight * other->belief;
        logits += weight * (ss_clamp(other->logits[ss_max_int(other->judged - 1, 0)], -7, 3) + 7);
        if (likeness * other->belief > strongest) {
            strongest = likeness * other->belief;
            likeliest = other->step;
        }
    }
    float clarity = ss_log_ratio(ss_profile_mean(&profile, nearest, SS_LAGS), best.distance);
    float trust = ss_clamp(clarity, 0, 1);
    ss_append_input(inputs, "clarity", clarity);
    ss_append_input(inputs, "matches", (float)log1p(weights));
    ss_append_input(inputs, "belief", beliefs / weights);
    ss_append_input(inputs, "trusted_belief", trust * beliefs / weights);
    ss_append_input(inputs, "trusted_logit", trust * (logits / weights - 2));
    ss_append_input(inputs, "strongest", strongest);
    ss_append_input(inputs, "at_best", trust * at_best);
    return strongest > 0.3f ? likeliest : -1;
}

int64_t ss_append_precedent(ss_inputs *inputs, const ss_section_history *history, const ss_mark *mark)
{
    int64_t step = mark->step, now = history->timeline.steps, heard = ss_min_int(step, now);
    SS_INPUT_GROUP(inputs, "precedent.last_bars");
    append_matches(inputs, history, step, heard - SS_STEPS(3), heard, SS_COMPARED);
    SS_INPUT_GROUP(inputs, "precedent.%s", now > step ? "since" : "last_harmony");
    if (now > step)
        append_matches(inputs, history, step, step, now, SS_COMPARED);
    else
        append_matches(inputs, history, step, heard - SS_STEPS(6), heard, SS_HARMONY);
    SS_INPUT_GROUP(inputs, "precedent.last_phrase");
    return append_matches(inputs, history, step, heard - SS_STEPS(10), heard, SS_COMPARED);
}
