
#include "dsp/memory.h"
#include "dsp/vector.h"
#include "sections/detector.h"

/* From the lowest sensitivity to the highest, the odds that a decision asks for fall by e to this power. */
#define SENSITIVITY_RANGE 4.0f
/* What changes this shortly before the sound stops is its ending, and no section. */
#define ENDING_STEPS SS_STEPS(2.5)

ss_sections *ss_sections_new(const ss_models *models)
{
    ss_sections *sections = ss_allocate(sizeof *sections);
    if (!sections || !ss_marks_init(&sections->history.marks)) {
        ss_release(sections);
        return NULL;
    }
    memcpy(sections->judge.networks, models->networks + SS_MODEL_CUE, sizeof sections->judge.networks);
    ss_sections_set_sensitivity(sections, 0.5f);
    return sections;
}

void ss_sections_free(ss_sections *sections)
{
    if (sections)
        ss_marks_release(&sections->history.marks);
    ss_release(sections);
}

void ss_sections_set_sensitivity(ss_sections *sections, float sensitivity)
{
    sections->sensitivity = sensitivity;
    sections->odds_factor = (float)exp(SENSITIVITY_RANGE * (0.5f - ss_clamp(sensitivity, 0, 1)));
}

static ss_change *gate_change(ss_changes *changes)
{
    for (int i = 0; i < changes->count; i++)
        if (changes->open[i].is_from_gate)
            return &changes->open[i];
    return NULL;
}

static void cancel_gate(ss_sections *sections, ss_notices *out)
{
    ss_change *change = gate_change(&sections->changes);
    if (change)
        ss_changes_cancel(&sections->changes, change, out);
}

static void begin_sound(ss_sections *sections, int64_t step, bool after_silence)
{
    ss_section_history *history = &sections->history;
    if (!sections->labels.count) {
        ss_notice first = {.kind = after_silence ? SS_KIND_SILENCE : SS_KIND_START};
        ss_labels_begin(&sections->labels, &history->timeline, after_silence ? 0 : step, &first);
    }
    history->timeline.origin = sections->boundary_step = step;
    history->marks.first = history->marks.count;
    history->bass.first = step * SS_STEP_BLOCKS;
}

static void cue_gate(ss_sections *sections, int64_t step, ss_notice notice, ss_notices *out)
{
    ss_change *change = ss_changes_near(&sections->changes, step, SS_HEAD_STEPS);
    notice.type = SS_NOTICE_CUE;
    ss_labels_name(&sections->labels, &sections->judge, &sections->history, step, &notice);
    change = ss_changes_send(&sections->changes, change && !change->cue_probability ? change : NULL, step, notice, out);
    change->is_from_gate = true;
    change->cue_probability = 1;
}

static void follow_gate(ss_sections *sections, const ss_frame *frame, ss_notices *out)
{
    ss_silence_gate *gate = &sections->gate;
    ss_gate_event event = ss_silence_gate_push(gate, frame);
    if (gate->turned_block == gate->blocks - 1)
        sections->gate_stream_block = (double)gate->turned_block + sections->history.marks.grid.lost_blocks;
    if (event == SS_GATE_UNCHANGED)
        return;
    int64_t step = gate->turned_block / SS_STEP_BLOCKS;
    bool is_stop = event == SS_GATE_STOPPING || event == SS_GATE_STOPPED;
    ss_notice notice = {.type = SS_NOTICE_BOUNDARY,
                        .block = sections->gate_stream_block,
                        .strength = 1,
                        .kind = is_stop ? SS_KIND_SILENCE : SS_KIND_START};
    if (event == SS_GATE_OPENED || event == SS_GATE_RESUMING)
        begin_sound(sections, step, event == SS_GATE_RESUMING);
    if (event == SS_GATE_STOPPING || event == SS_GATE_RESUMING)
        cue_gate(sections, step, notice, out);
    if (event == SS_GATE_STOPPED)
        ss_decide_rest(sections, step - ENDING_STEPS, out);
    if (event == SS_GATE_STOPPED || event == SS_GATE_RESUMED) {
        ss_labels_name(&sections->labels, &sections->judge, &sections->history, step, &notice);
        ss_send_boundary(sections, gate_change(&sections->changes), step, notice, out);
    }
    if (event == SS_GATE_MISTAKEN) {
        cancel_gate(sections, out);
        if (ss_silence_gate_is_silent(gate))
            ss_decide_rest(sections, step, out);
    }
}

void ss_sections_push(ss_sections *sections, const ss_frame *frame, const ss_beat_state *beat, ss_notices *out)
{
    ss_section_history *history = &sections->history;
    ss_timeline *timeline = &history->timeline;
    bool ends_step = ss_timeline_push(timeline, frame);
    ss_bass_push(&history->bass, frame);
    ss_marks_follow(&history->marks, beat, timeline->blocks);
    if (ends_step) {
        ss_recurrence_push(&history->recurrence, ss_timeline_span(timeline, timeline->steps - 1));
        ss_labels_advance(&sections->labels, timeline);
    }
    follow_gate(sections, frame, out);
    float drop = ss_drop_watch_push(&sections->drop_watch, &history->bass, &history->marks.grid, frame->reference_dbfs);
    if (drop > 0)
        ss_decide_drop(sections, sections->drop_watch.block, drop, out);
    if (!ends_step || ss_silence_gate_is_silent(&sections->gate))
        return;
    if (ss_marks_advance(&history->marks, timeline))
        ss_recurrence_add_row(&history->recurrence, timeline);
    ss_decide(sections, out);
}

void ss_sections_gap(ss_sections *sections, int64_t lost_blocks, ss_notices *out)
{
    if (lost_blocks <= 0)
        return;
    ss_grid *grid = &sections->history.marks.grid;
    const ss_timeline *timeline = &sections->history.timeline;
    if (grid->gap_block < (double)timeline->blocks)
        grid->lost_before_gap = grid->lost_blocks;
    grid->gap_block = (double)timeline->blocks;
    grid->lost_blocks += (double)lost_blocks;
    sections->drop_watch.due = 0;
    ss_changes_cancel_between(&sections->changes, timeline->steps, INT64_MAX, out);
}

void ss_sections_finish(ss_sections *sections, ss_notices *out)
{
    ss_decide_rest(sections, sections->history.timeline.steps - ENDING_STEPS, out);
    cancel_gate(sections, out);
}
