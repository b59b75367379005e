/* Evidence from where earlier sections are believed to have begun. */
#include "sections/evidence.h"

/* A mark nearer than this is a rival for the same change, and not the start of the section before. */
#define RIVAL_STEPS SS_STEPS(2.5)
/* Marks believed less than this are skipped, for speed. */
#define FAINT_BELIEF 0.04f
#define MAX_STARTS 48
/* Two lengths that differ by this much are no longer alike. */
#define LENGTH_SLACK_STEPS 6.0f

typedef struct {
    float steps, beats; /* from there to the mark */
    float belief;
    float latest; /* the probability that no section began since */
} start;

static int gather_starts(const ss_marks *marks, const ss_mark *mark, start *starts)
{
    int64_t oldest = ss_max_int(ss_marks_from(marks, mark->step - SS_STEPS(150)), marks->first);
    float unbroken = 1;
    int count = 0;
    for (int64_t index = ss_marks_from(marks, mark->step - RIVAL_STEPS) - 1; index >= oldest; index--) {
        const ss_mark *other = ss_mark_at(marks, index);
        if (other->belief < FAINT_BELIEF)
            continue;
        float steps = (float)(mark->block - other->block) / SS_STEP_BLOCKS;
        float beats = ss_clamp((float)(mark->beats - other->beats), 0, 4096);
        starts[count++] = (start){steps, beats, other->belief, unbroken * other->belief};
        unbroken *= 1 - other->belief;
        if (unbroken < 1e-6f)
            unbroken = 0;
        if (count == MAX_STARTS)
            break;
    }
    return count;
}

static float near_multiple(float beats, float unit)
{
    float multiple = (float)(int)(beats / unit + 0.5f);
    return multiple > 0 ? ss_bump(beats - unit * multiple, 0.7f) : 0;
}

/* Whole bars and phrases, by the beats counted and by the present tempo, which survives a slip of the count. */
static void append_counts(ss_inputs *inputs, const ss_grid *grid, const start *starts, int count)
{
    float beat_steps = (float)grid->state.period / SS_STEP_BLOCKS, bar = (float)grid->state.beats_per_bar;
    for (int bars = 1; bars <= 16; bars *= 2) {
        float counted = 0, timed = 0, all = 0, total = 0.3f;
        for (int i = 0; i < count; i++) {
            float by_count = near_multiple(starts[i].beats, bar * (float)bars);
            float by_time = near_multiple(starts[i].steps / beat_steps, bar * (float)bars);
            float weight = starts[i].belief / (1 + ss_square(starts[i].steps / SS_STEPS(40)));
            counted += starts[i].latest * by_count;
            timed += starts[i].latest * by_time;
            all += weight * ss_max(by_count, by_time);
            total += weight;
        }
        SS_INPUT_GROUP(inputs, "whole_bars_%d", bars);
        ss_append_input(inputs, "counted", counted);
        ss_append_input(inputs, "timed", timed);
        ss_append_input(inputs, "from_any", all / total);
    }
}

/* Of the sections of pop songs that have lasted so many bars, about this share ends there. */
static float share_ending(int bars)
{
    if (bars <= 0)
        return 0;
    if (bars % 4 == 0)
        return bars % 8 == 0 ? 0.55f : bars == 4 ? 0.12f : 0.2f;
    return bars < 7 ? 0.015f : bars > 8 && bars % 8 < 3 ? 0.12f : 0.05f;
}

/* How likely the present section is to end here by its length alone, against a bar earlier and a bar later. */
static void append_due(ss_inputs *inputs, const ss_grid *grid, const start *starts, int count)
{
    static const char *const names[] = {"bar_before", "here", "bar_after"};
    float bar = (float)grid->state.beats_per_bar;
    SS_INPUT_GROUP(inputs, "due");
    for (int shift = -1; shift <= 1; shift++) {
        float due = 0.02f;
        for (int i = 0; i < count; i++)
            due += starts[i].latest * near_multiple(starts[i].beats, bar) *
                   share_ending((int)(starts[i].beats / bar + 0.5f) + shift);
        ss_append_input(inputs, names[shift + 1], (float)log(due));
    }
}

/* How long the present section has run, and whether earlier ones were as long, or half or twice as long. */
static void append_lengths(ss_inputs *inputs, const start *starts, int count)
{
    static const char *const ratios[] = {"half_of_last", "as_last", "double_last"};
    static const float usual_seconds[] = {4, 8, 12, 16, 22, 32};
    for (int length = 0; length < SS_LENGTH(usual_seconds); length++) {
        float longer = 1, limit = (float)SS_STEPS(usual_seconds[length]);
        for (int i = 0; i < count; i++)
            longer -= starts[i].latest * ss_clamp(3.5f - 3 * starts[i].steps / limit, 0, 1);
        SS_INPUT_GROUP(inputs, "length.%g_seconds", (double)usual_seconds[length]);
        ss_append_input(inputs, "is_longer", longer);
    }
    float as_last[3] = {0}, as_any = 0, oldest_steps = 0, total = 0.3f;
    for (int i = 0; i < count; i++) {
        if (starts[i].latest < FAINT_BELIEF)
            continue;
        float same = 0;
        for (int end = i; end < count; end++)
            for (int begin = end + 1; begin < count; begin++) {
                float length = starts[begin].steps - starts[end].steps;
                if (length > (end == i ? 2 : 1) * starts[i].steps + LENGTH_SLACK_STEPS)
                    break;
                float belief = starts[end].belief * starts[begin].belief;
                same += belief * ss_bump(length - starts[i].steps, LENGTH_SLACK_STEPS);
                for (int ratio = 0; end == i && ratio < 3; ratio++)
                    as_last[ratio] += starts[i].latest * starts[begin].belief *
                                      ss_bump(length * (float)(1 << ratio) / 2 - starts[i].steps, LENGTH_SLACK_STEPS);
            }
        as_any += starts[i].latest * same / (same + 1);
    }
    for (int i = 0; i < count; i++) {
        total += starts[i].belief;
        oldest_steps = starts[i].steps;
    }
    SS_INPUT_GROUP(inputs, "length");
    for (int ratio = 0; ratio < 3; ratio++)
        ss_append_input(inputs, ratios[ratio], as_last[ratio]);
    ss_append_input(inputs, "as_any", as_any);
    ss_append_input(inputs, "usual", (float)log((oldest_steps + SS_STEPS(16)) / (total + 1) / SS_STEPS(16)));
}

/* Whether the time since the section began is a period of the music, as are its half and quarter: no grid is needed. */
static void append_periods(ss_inputs *inputs, const ss_section_history *history, const ss_mark *mark,
                           const start *starts, int count)
{
    ss_profile profile;
    ss_profile_between(history, mark->step - SS_STEPS(9), mark->step, SS_COMPARED, &profile);
    int around = ss_lag_of(SS_STEPS(2.2));
    for (int parts = 1; parts <= 4; parts *= 2) {
        float fit = 0, shortfall = 0;
        for (int i = 0; i < count; i++) {
            int lag = ss_lag_of((int)(starts[i].steps / (float)parts + 0.5f));
            if (starts[i].latest < FAINT_BELIEF || lag >= profile.lags)
                continue;
            int from = (int)ss_max_int(lag - around, lag / 2);
            float distance = ss_profile_at(&profile, lag);
            fit += starts[i].latest * ss_log_ratio(ss_profile_mean(&profile, from, lag + around), distance);
            ss_match best = ss_profile_best(&profile, from, lag + around);
            shortfall += starts[i].latest * ss_log_ratio(distance, best.distance);
        }
        SS_INPUT_GROUP(inputs, "period_in_%d", parts);
        ss_append_input(inputs, "fit", fit);
        ss_append_input(inputs, "shortfall", shortfall);
    }
}

void ss_append_phrase(ss_inputs *inputs, const ss_section_history *history, const ss_mark *mark)
{
    const ss_marks *marks = &history->marks;
    const ss_grid *grid = &marks->grid;
    SS_INPUT_GROUP(inputs, "grid");
    ss_append_input(inputs, "on_beat", mark->on_beat);
    ss_append_input(inputs, "has_pulse", grid->state.has_pulse);
    ss_append_input(inputs, "confidence", grid->state.confidence);
    ss_append_input(inputs, "was_downbeat", ss_max(mark->downbeat, 0));
    ss_append_input(inputs, "was_no_downbeat", ss_min(mark->downbeat, 0));
    ss_append_input(inputs, "is_downbeat", ss_grid_mark(grid, mark->block).downbeat);
    ss_append_input(inputs, "is_third_beat", mark->on_beat && ss_grid_place(grid, mark->block) == 2);
    ss_append_input(inputs, "period", (float)log((float)grid->state.period / 43));
    ss_append_input(inputs, "near_start", 1 / (1 + (float)(mark->step - history->timeline.origin) / SS_STEPS(10)));

    start starts[MAX_STARTS];
    int count = gather_starts(marks, mark, starts);
    append_counts(inputs, grid, starts, count);
    append_lengths(inputs, starts, count);
    append_periods(inputs, history, mark, starts, count);
    append_due(inputs, grid, starts, count);
}
