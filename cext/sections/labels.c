#include "sections/labels.h"

/* A section takes an earlier label from this probability on: lower joins more that only sounds alike. */
#define SAME_PROBABILITY 0.53f
#define MEAN_STEPS SS_STEPS(30)
/* How far a boundary may lie from where the same one lay last time. */
#define SLIP_STEPS SS_STEPS(2)

/* How far a section lies from the new sound: by its opening, by its mean, at its start and anywhere within it. */
enum { BY_OPENING, BY_OPENING_MEAN, BY_MEAN, AT_START, WITHIN, MEASURES };

static const char *const MEASURE_NAMES[MEASURES] = {
    [BY_OPENING] = "opening", [BY_OPENING_MEAN] = "opening_mean", [BY_MEAN] = "mean", [AT_START] = "start",
    [WITHIN] = "within"};

typedef struct {
    float distances[SS_ASPECTS][MEASURES];
    bool is_in_history;
} comparison;

static int slot_of(int64_t index) { return (int)(index % SS_REMEMBERED_SECTIONS); }

const ss_section *ss_labels_present(const ss_labels *labels)
{
    return &labels->ring[slot_of(ss_max_int(labels->count - 1, 0))];
}

static int64_t opening_step(int64_t step, int span) { return step + (span + 1) * SS_SPAN_STEPS - 1; }

/* Describes the present section as it is up to step `end`, while the timeline still holds its start. */
static void describe_present(ss_labels *labels, const ss_timeline *timeline, int64_t end)
{
    if (!labels->count)
        return;
    ss_section *section = &labels->ring[slot_of(labels->count - 1)];
    section->end_step = end;
    if (timeline->steps - section->step > MEAN_STEPS || section->step < timeline->origin)
        return;
    section->mean = ss_timeline_mean(timeline, section->step, end);
    section->opening_spans = (int)ss_min_int((timeline->steps - section->step) / SS_SPAN_STEPS, SS_OPENING_SPANS);
    for (int span = 0; span < section->opening_spans; span++)
        section->opening[span] = *ss_timeline_span(timeline, opening_step(section->step, span));
}

void ss_labels_advance(ss_labels *labels, const ss_timeline *timeline)
{
    if (timeline->steps % SS_STEPS(2) == 0)
        describe_present(labels, timeline, timeline->steps);
}

static comparison compare(const ss_section *section, const ss_timeline *timeline, int64_t step,
                          const ss_descriptor *after, const ss_profile *profiles)
{
    int64_t heard = timeline->steps - step;
    int spans = (int)ss_max_int(ss_min_int(heard / SS_SPAN_STEPS, section->opening_spans), 1);
    ss_descriptor squares = {0}, opening = {0};
    for (int span = 0; span < spans; span++) {
        const float *now = ss_timeline_span(timeline, opening_step(step, span))->values;
        for (int i = 0; i < SS_DESCRIPTOR_SIZE; i++) {
            squares.values[i] += ss_square(now[i] - section->opening[span].values[i]) / (float)spans;
            opening.values[i] += section->opening[span].values[i] / (float)spans;
        }
    }
    int start_lag = ss_lag_of(ss_min_int(step - section->step, 2 * SS_HISTORY_STEPS)), slip = ss_lag_of(SLIP_STEPS);
    int end_lag = ss_lag_of(ss_min_int(step - section->end_step + heard, 2 * SS_HISTORY_STEPS));
    comparison result = {.is_in_history = start_lag < SS_LAGS};
    for (int aspect = 0; aspect < SS_ASPECTS; aspect++) {
        float *distances = result.distances[aspect];
        distances[BY_OPENING] = distances[AT_START] = distances[WITHIN] = ss_descriptor_spread(&squares, aspect);
        distances[BY_OPENING_MEAN] = ss_descriptor_distance(after, &opening, aspect);
        distances[BY_MEAN] = ss_descriptor_distance(after, &section->mean, aspect);
        if (result.is_in_history && aspect < SS_COMPARED) {
            int from = (int)ss_max_int(start_lag - slip, start_lag / 2);
            distances[AT_START] = ss_profile_best(&profiles[aspect], from, start_lag + slip).distance;
            from = (int)ss_min_int(end_lag, from);
            distances[WITHIN] = ss_profile_best(&profiles[aspect], from, start_lag + 2).distance;
        }
    }
    return result;
}

static void append_comparison(ss_inputs *inputs, const comparison *own, const comparison *least, const float *usual,
                              const float *spreads)
{
    ss_append_input(inputs, "is_in_history", own->is_in_history);
    for (int aspect = 0; aspect < SS_ASPECTS; aspect++) {
        SS_INPUT_GROUP(inputs, "%s", ss_aspect_name(aspect));
        ss_append_ratio(inputs, "usual", usual[aspect], 1);
        ss_append_ratio(inputs, "spread", spreads[aspect], usual[aspect]);
        for (int measure = 0; measure < (aspect < SS_COMPARED ? MEASURES : AT_START); measure++) {
            SS_INPUT_GROUP(inputs, "%s.%s", ss_aspect_name(aspect), MEASURE_NAMES[measure]);
            ss_append_ratio(inputs, "to_usual", own->distances[aspect][measure], usual[aspect]);
            ss_append_ratio(inputs, "to_least", own->distances[aspect][measure], least->distances[aspect][measure]);
        }
    }
}

/* Writes how like each remembered section the sound since `step` is, and returns how many it wrote. */
static int compare_all(const ss_labels *labels, const ss_judge *judge, const ss_section_history *history, int64_t step,
                       ss_earlier_section *earlier)
{
    const ss_timeline *timeline = &history->timeline;
    ss_descriptor after = ss_timeline_mean(timeline, step, timeline->steps);
    ss_descriptor variance = ss_timeline_variance(timeline, step, timeline->steps, &after);
    ss_profile profiles[SS_COMPARED];
    float usual[SS_ASPECTS], spreads[SS_ASPECTS];
    ss_descriptor piece = ss_timeline_mean(timeline, step - SS_STEPS(40), timeline->steps);
    ss_descriptor piece_variance = ss_timeline_variance(timeline, step - SS_STEPS(40), timeline->steps, &piece);
    usual[SS_REGISTER] = ss_descriptor_spread(&piece_variance, SS_REGISTER);
    spreads[SS_REGISTER] = ss_descriptor_spread(&variance, SS_REGISTER);
    for (int aspect = 0; aspect < SS_COMPARED; aspect++) {
        ss_profile_between(history, step, timeline->steps, aspect, &profiles[aspect]);
        usual[aspect] = ss_profile_mean(&profiles[aspect], ss_lag_of(timeline->steps - step), ss_lag_of(SS_STEPS(90)));
        spreads[aspect] = ss_descriptor_spread(&variance, aspect);
    }

    int count = (int)ss_min_int(labels->count, SS_REMEMBERED_SECTIONS);
    comparison comparisons[SS_REMEMBERED_SECTIONS], least;
    for (int slot = 0; slot < count; slot++) {
        comparisons[slot] = compare(&labels->ring[slot], timeline, step, &after, profiles);
        for (int aspect = 0; aspect < SS_ASPECTS; aspect++)
            for (int measure = 0; measure < MEASURES; measure++) {
                float distance = comparisons[slot].distances[aspect][measure];
                least.distances[aspect][measure] = slot ? ss_min(least.distances[aspect][measure], distance) : distance;
            }
    }

    const ss_section *present = ss_labels_present(labels);
    int compared = 0;
    for (int slot = 0; slot < count; slot++) {
        const ss_section *section = &labels->ring[slot];
        if (section->kind == SS_KIND_SILENCE)
            continue;
        ss_evidence evidence = {.question = SS_ASK_SAME,
                                .block = (float)(step * SS_STEP_BLOCKS),
                                .earlier_from = (float)(section->step * SS_STEP_BLOCKS),
                                .earlier_to = (float)(section->end_step * SS_STEP_BLOCKS)};
        ss_inputs row = ss_judge_inputs(judge, &evidence), *inputs = &row;
        append_comparison(inputs, &comparisons[slot], &least, usual, spreads);
        SS_INPUT_GROUP(inputs, "section");
        ss_append_input(inputs, "is_present", section == present);
        ss_append_input(inputs, "has_present_label", section->label == present->label);
        ss_append_input(inputs, "follows_same_label", section->previous_label == present->label);
        ss_append_input(inputs, "age", (float)log(ss_clamp((float)(step - section->step) / SS_STEPS(60), 0.05f, 10)));
        ss_append_input(inputs, "length",
                        (float)log(ss_clamp((float)(section->end_step - section->step) / SS_STEPS(16), 0.1f, 4)));
        ss_append_input(inputs, "present_length",
                        (float)log(ss_clamp((float)(step - present->step) / SS_STEPS(16), 0.1f, 4)));
        ss_append_input(inputs, "heard", (float)log((float)(timeline->steps - step) / SS_STEPS(4)));
        float probability = ss_logistic(ss_judge_ask(judge, &evidence, inputs).yes);
        earlier[compared++] = (ss_earlier_section){section->label, probability - SAME_PROBABILITY};
    }
    return compared;
}

void ss_labels_name(ss_labels *labels, const ss_judge *judge, const ss_section_history *history, int64_t step,
                    ss_notice *notice)
{
    ss_earlier_section earlier[SS_REMEMBERED_SECTIONS];
    int count = 0;
    if (notice->kind == SS_KIND_START) {
        ss_labeller_choose(&(ss_labeller){0}, NULL, 0, notice);
        return;
    }
    if (notice->kind != SS_KIND_SILENCE && labels->count && history->timeline.steps - step >= SS_HEAD_STEPS) {
        describe_present(labels, &history->timeline, step);
        count = compare_all(labels, judge, history, step, earlier);
    }
    ss_labeller_choose(&labels->labeller, count ? earlier : NULL, count, notice);
}

void ss_labels_foresee(const ss_labels *labels, int64_t precedent, ss_notice *notice)
{
    ss_kind present = ss_labels_present(labels)->kind;
    notice->kind = present == SS_KIND_BREAK || present == SS_KIND_BUILD ? SS_KIND_DROP : SS_KIND_CHANGE;
    notice->label = labels->labeller.next;
    for (int slot = 0; precedent >= 0 && slot < ss_min_int(labels->count, SS_REMEMBERED_SECTIONS); slot++) {
        const ss_section *section = &labels->ring[slot];
        if (section->step > precedent - SLIP_STEPS && section->step < precedent + SLIP_STEPS) {
            notice->label = section->label;
            notice->kind = section->kind == SS_KIND_START ? notice->kind : section->kind;
        }
    }
}

static void forget(ss_labels *labels)
{
    labels->count = 0;
    labels->labeller = (ss_labeller){0};
}

void ss_labels_restart(ss_labels *labels)
{
    ss_section *first = &labels->ring[0];
    *first = *ss_labels_present(labels);
    first->label = 0;
    first->previous_label = -1;
    forget(labels);
    labels->count = 1;
    ss_labeller_take(&labels->labeller, &(ss_notice){.kind = first->kind});
}

void ss_labels_begin(ss_labels *labels, const ss_timeline *timeline, int64_t step, const ss_notice *notice)
{
    if (notice->kind == SS_KIND_START)
        forget(labels);
    describe_present(labels, timeline, step);
    int previous = labels->count ? ss_labels_present(labels)->label : -1;
    labels->ring[slot_of(labels->count++)] =
        (ss_section){.step = step, .label = notice->label, .previous_label = previous, .kind = notice->kind};
    ss_labeller_take(&labels->labeller, notice);
}
