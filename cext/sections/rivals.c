/* Evidence from the marks around a mark. */
#include "sections/evidence.h"

/* Stands for the judgement of a mark that does not exist. */
#define NO_LOGIT -8.0f

/* The logarithm of the share of this piece's marks that were more novel. */
static float rarity(const ss_marks *marks, int64_t index, int age, int kind)
{
    const ss_mark *mark = ss_mark_at(marks, index);
    int64_t first = ss_max_int(ss_marks_from(marks, mark->step - SS_STEPS(80)), marks->first + 1);
    int higher = 1;
    for (int64_t other = first; other < index; other++)
        higher += ss_mark_at(marks, other)->novelties[age][kind] > mark->novelties[age][kind];
    return (float)log((float)higher / (float)(ss_max_int(index - first, 0) + 2));
}

static void append_novelties(ss_inputs *inputs, const ss_marks *marks, int64_t index, int age)
{
    const ss_mark *mark = ss_mark_at(marks, index);
    int64_t first = ss_max_int(ss_marks_from(marks, mark->step - SS_STEPS(24)), marks->first);
    int64_t near = ss_marks_from(marks, mark->step - SS_STEPS(4));
    for (int kind = 0; kind < SS_NOVELTIES; kind++) {
        float own = mark->novelties[age][kind], sum = 0, squares = 0, highest = -1, previous = 0;
        for (int64_t other = first; other < index; other++) {
            previous = ss_mark_at(marks, other)->novelties[age][kind];
            sum += previous;
            squares += previous * previous;
            highest = other >= near ? ss_max(highest, previous) : highest;
        }
        float count = (float)ss_max_int(index - first, 1), mean = sum / count;
        SS_INPUT_GROUP(inputs, "novelty_%d", kind);
        ss_append_input(inputs, "deviation",
                        ss_clamp((own - mean) / sqrtf(ss_max(squares / count - mean * mean, 0) + 0.02f), -5, 5));
        ss_append_input(inputs, "over_highest", own - highest);
        ss_append_input(inputs, "over_previous", own - previous);
        ss_append_input(inputs, "rarity", rarity(marks, index, age, kind));
    }
}

/* The highest judgement and the costliest edge among the other marks from step `from` up to step `to`. */
static void append_strongest(ss_inputs *inputs, const char *group, const ss_marks *marks, int64_t from, int64_t to,
                             int age)
{
    SS_INPUT_GROUP(inputs, "rivals.%s", group);
    float logit = NO_LOGIT, cost = 0;
    for (int64_t other = ss_marks_from(marks, from); other < marks->count; other++) {
        const ss_mark *mark = ss_mark_at(marks, other);
        if (mark->step >= to)
            break;
        if (mark->judged)
            logit = ss_max(logit, mark->logits[ss_min_int(mark->judged - 1, age)]);
        cost = ss_max(cost, mark->edge_cost);
    }
    ss_append_input(inputs, "logit", logit);
    ss_append_input(inputs, "edge_cost", (float)log1p(cost / 10));
}

void ss_append_rivals(ss_inputs *inputs, const ss_section_history *history, int64_t index, int age)
{
    const ss_marks *marks = &history->marks;
    const ss_mark *mark = ss_mark_at(marks, index);
    int64_t step = mark->step;
    append_novelties(inputs, marks, index, age);

    int costlier = 0;
    for (int64_t other = ss_merge_first(marks->merge); other < marks->count; other++)
        costlier += ss_mark_at(marks, other)->edge_cost > mark->edge_cost;
    SS_INPUT_GROUP(inputs, "mark");
    ss_append_input(inputs, "edge_rank", 1 / (1 + (float)costlier));
    ss_append_input(inputs, "edge_cost", (float)log1p(mark->edge_cost / 10));
    ss_append_input(inputs, "salience", mark->salience);
    append_strongest(inputs, "just_before", marks, step - SS_STEPS(1.1), step, age);
    append_strongest(inputs, "before", marks, step - SS_STEPS(4.5), step - SS_STEPS(1.1), age);
    if (age == SS_ASK_CUE)
        return;
    append_strongest(inputs, "just_after", marks, step + 1, step + SS_STEPS(1.1), age);
    append_strongest(inputs, "after", marks, step + SS_STEPS(1.1), step + SS_STEPS(4.5), age);
    for (int younger = 0; younger < age; younger++) {
        SS_INPUT_GROUP(inputs, "age_%d", younger);
        ss_append_input(inputs, "logit", ss_max(mark->logits[younger], NO_LOGIT));
        for (int kind = 0; kind < SS_NOVELTIES; kind++) {
            const ss_mark *next = ss_mark_at(marks, ss_min_int(index + 1, marks->count - 1));
            SS_INPUT_GROUP(inputs, "age_%d.novelty_%d", younger, kind);
            ss_append_input(inputs, "over_next", mark->novelties[younger][kind] - next->novelties[younger][kind]);
        }
    }
}
