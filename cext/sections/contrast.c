/* Evidence from the sound on both sides of a mark. */
#include "sections/evidence.h"

/* Steady noise stays below this contrast and this spread; music without a pulse that does too is left whole. */
#define PLAIN_DISTANCE 2.0f

void ss_hearing_profile(const ss_hearing *hearing, int64_t from, int64_t to, int aspect, ss_profile *profile)
{
    const ss_marks *marks = &hearing->marks;
    int64_t end = ss_later(ss_marks_from(marks, to), 1), first = ss_earlier(ss_marks_from(marks, from), end - 1);
    ss_recurrence_profile(&hearing->recurrence, first, end, ss_mark_at(marks, first)->step, aspect, profile);
}

/* Large steps in dB count for less and less. */
static void note_steps(ss_evidence *evidence, const ss_descriptor *after, const ss_descriptor *before, int end)
{
    for (int i = SS_BASS_DB; i < end; i++) {
        float step = after->values[i] - before->values[i];
        ss_note(evidence, step / (fabsf(step) + 6));
    }
}

void ss_note_lead_in(ss_evidence *evidence, const ss_hearing *hearing, int64_t step)
{
    const ss_timeline *timeline = &hearing->timeline;
    ss_descriptor moment = ss_timeline_mean(timeline, step - SS_HEAD_STEPS, step);
    ss_descriptor bar = ss_timeline_mean(timeline, step - SS_STEPS(1.5), step);
    ss_descriptor phrase = ss_timeline_mean(timeline, step - SS_STEPS(8), step - SS_STEPS(1.5));
    note_steps(evidence, &moment, &phrase, SS_LOW_MID_DB);
    note_steps(evidence, &bar, &phrase, SS_DESCRIPTOR_SIZE);
    for (int aspect = 0; aspect < SS_COMPARED; aspect++) {
        ss_profile fill, usual;
        ss_hearing_profile(hearing, step - SS_STEPS(1.2), step, aspect, &fill);
        ss_hearing_profile(hearing, step - SS_STEPS(6), step - SS_STEPS(1.2), aspect, &usual);
        int from = ss_lag_of(SS_STEPS(1.2)), to = ss_lag_of(SS_STEPS(9));
        ss_match running = ss_profile_best(&usual, from, to);
        ss_note_ratio(evidence, ss_profile_at(&fill, running.lag), running.distance);
        ss_note_ratio(evidence, ss_profile_best(&fill, from, to).distance, running.distance);
        ss_note_ratio(evidence, ss_descriptor_distance(&bar, &phrase, aspect), running.distance);
    }
}

/* Whether the repetition that ran up to `step` has broken, or another has begun. Gives the lag of the running one. */
static int note_repetition(ss_evidence *evidence, const ss_hearing *hearing, int64_t step, int aspect, float *novelty)
{
    int64_t now = hearing->timeline.steps;
    ss_profile after, before, head;
    ss_hearing_profile(hearing, step, now, aspect, &after);
    ss_hearing_profile(hearing, step - SS_STEPS(5), step, aspect, &before);
    ss_hearing_profile(hearing, step, step + 1, aspect, &head);

    /* From this lag on, all that followed the mark is compared with what preceded it. */
    int across = ss_lag_of(ss_later(now - step - SS_SPAN_STEPS, SS_STEPS(0.8))), near = across + ss_lag_of(SS_STEPS(9));
    ss_match running = ss_profile_best(&before, across, near), recent = ss_profile_best(&after, across, near);
    ss_match old = ss_profile_best(&before, across, SS_LAGS), new = ss_profile_best(&after, across, SS_LAGS);
    float usual = ss_profile_mean(&before, across, near);

    *novelty = ss_log_ratio(recent.distance, running.distance);
    ss_note(evidence, *novelty);
    ss_note_ratio(evidence, running.distance, usual);
    ss_note_ratio(evidence, ss_profile_at(&after, running.lag), running.distance);
    ss_note_ratio(evidence, ss_profile_mean(&after, across, near), usual);
    ss_note_ratio(evidence, old.distance, running.distance);
    ss_note_ratio(evidence, new.distance, recent.distance);
    ss_note_ratio(evidence, ss_profile_at(&after, old.lag), new.distance);
    ss_note_ratio(evidence, ss_profile_at(&before, new.lag), old.distance);
    ss_note(evidence, ss_profile_correlation(&after, &before, across, SS_LAGS));
    ss_note(evidence, ss_profile_correlation(&after, &before, across, near));
    if (now - step > SS_HEAD_STEPS) {
        int shortest = ss_lag_of(SS_STEPS(0.8));
        ss_note_ratio(evidence, ss_profile_at(&head, running.lag), running.distance);
        ss_note_ratio(evidence, ss_profile_at(&head, new.lag), new.distance);
        ss_note_ratio(evidence, ss_profile_best(&after, shortest, across).distance, recent.distance);
    }
    return running.lag;
}

/* The mean sound in the windows around a mark. */
typedef struct {
    ss_descriptor after, first_half, second_half, head, variance_after;
    ss_descriptor moment, bars, older_bars, phrase, section, variance; /* before it */
    ss_descriptor last_time; /* as `after`, one turn of the running repetition earlier */
} surroundings;

static surroundings look_around(const ss_timeline *timeline, int64_t step, int64_t cycle_steps)
{
    int64_t now = timeline->steps, middle = (step + now) / 2;
    surroundings sound = {
        .after = ss_timeline_mean(timeline, step, now),
        .first_half = ss_timeline_mean(timeline, step, middle),
        .second_half = ss_timeline_mean(timeline, middle, now),
        .head = ss_timeline_mean(timeline, step, step + SS_HEAD_STEPS),
        .moment = ss_timeline_mean(timeline, step - 2 * SS_HEAD_STEPS, step),
        .bars = ss_timeline_mean(timeline, step - SS_STEPS(3.5), step),
        .older_bars = ss_timeline_mean(timeline, step - SS_STEPS(9), step - SS_STEPS(3.5)),
        .phrase = ss_timeline_mean(timeline, step - SS_STEPS(9), step),
        .section = ss_timeline_mean(timeline, step - SS_STEPS(20), step),
        .last_time = ss_timeline_mean(timeline, step - cycle_steps, now - cycle_steps),
    };
    sound.variance = ss_timeline_variance(timeline, step - SS_STEPS(9), step, &sound.phrase);
    sound.variance_after = ss_timeline_variance(timeline, step, now, &sound.after);
    return sound;
}

/* Distances between the windows, against the music's own variation before the mark. */
static void note_distances(ss_evidence *evidence, const surroundings *sound, int aspect)
{
    const ss_descriptor *pairs[][2] = {
        {&sound->after, &sound->phrase},       {&sound->after, &sound->bars},
        {&sound->after, &sound->older_bars},   {&sound->after, &sound->section},
        {&sound->after, &sound->last_time},    {&sound->head, &sound->moment},
        {&sound->bars, &sound->older_bars},    {&sound->first_half, &sound->second_half},
        {&sound->first_half, &sound->phrase},  {&sound->second_half, &sound->phrase},
    };
    float spread = ss_descriptor_spread(&sound->variance, aspect), squares = 0, rise = 0, fall = 0;
    for (int pair = 0; pair < SS_LENGTH(pairs); pair++)
        ss_note_ratio(evidence, ss_descriptor_distance(pairs[pair][0], pairs[pair][1], aspect), spread);
    for (int i = ss_aspect_first(aspect); i < ss_aspect_first(aspect + 1); i++) {
        float step = sound->after.values[i] - sound->phrase.values[i];
        float deviations = step / sqrtf(sound->variance.values[i] + 0.05f);
        squares += deviations * deviations;
        rise = ss_max(rise, deviations);
        fall = ss_max(fall, -deviations);
    }
    ss_note_ratio(evidence, sqrtf(squares), 1);
    ss_note_ratio(evidence, rise, 1);
    ss_note_ratio(evidence, fall, 1);
    ss_note_ratio(evidence, spread, 1);
    ss_note_ratio(evidence, ss_descriptor_spread(&sound->variance_after, aspect), spread);
}

/* How far the timbre has left the range of the phrase before: an instrument that enters or leaves does. */
static void note_ranges(ss_evidence *evidence, const ss_timeline *timeline, int64_t step)
{
    ss_timbre_range after = ss_timeline_range(timeline, step, timeline->steps);
    ss_timbre_range before = ss_timeline_range(timeline, step - SS_STEPS(9), step - SS_STEPS(0.8));
    for (int end = 0; end < 2; end++) {
        float risen = 0, fallen = 0;
        for (int i = 0; i < SS_TIMBRE_SIZE; i++) {
            risen += ss_square(ss_max(after.ends[end][i] - before.ends[end][i], 0));
            fallen += ss_square(ss_min(after.ends[end][i] - before.ends[end][i], 0));
        }
        ss_note_ratio(evidence, sqrtf(risen), 1);
        ss_note_ratio(evidence, sqrtf(fallen), 1);
    }
}

void ss_note_contrast(ss_evidence *evidence, const ss_hearing *hearing, ss_mark *mark, int age)
{
    const ss_timeline *timeline = &hearing->timeline;
    int64_t step = mark->step;
    float *novelties = mark->novelties[age];
    int cycle_lag = note_repetition(evidence, hearing, step, SS_TIMBRE, &novelties[SS_TIMBRE]);
    note_repetition(evidence, hearing, step, SS_HARMONY, &novelties[SS_HARMONY]);

    surroundings sound = look_around(timeline, step, cycle_lag * SS_LAG_STEPS);
    note_steps(evidence, &sound.after, &sound.phrase, SS_DESCRIPTOR_SIZE);
    note_steps(evidence, &sound.after, &sound.last_time, SS_LOW_ONSETS);
    note_steps(evidence, &sound.head, &sound.moment, SS_LOW_ONSETS);
    for (int aspect = 0; aspect < SS_ASPECTS; aspect++)
        note_distances(evidence, &sound, aspect);
    note_ranges(evidence, timeline, step);
    float onset = ss_max(ss_timeline_onset(timeline, step), ss_timeline_onset(timeline, step + 1));
    ss_note_ratio(evidence, onset, sound.phrase.values[SS_LOW_ONSETS] + sound.phrase.values[SS_HIGH_ONSETS]);

    mark->is_plain = !mark->on_beat;
    for (int aspect = 0; aspect < SS_COMPARED; aspect++) {
        float spread = ss_descriptor_spread(&sound.variance, aspect);
        float contrast = ss_descriptor_distance(&sound.after, &sound.phrase, aspect);
        novelties[SS_COMPARED + aspect] = ss_log_ratio(contrast, spread);
        if (contrast > PLAIN_DISTANCE + spread / 2 || spread > 1.5f * PLAIN_DISTANCE)
            mark->is_plain = false;
    }
}
