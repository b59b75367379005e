/* The evidence that a section begins at a mark, as the networks read it. */
#ifndef SS_SECTIONS_EVIDENCE_H
#define SS_SECTIONS_EVIDENCE_H

#include <math.h>

#include "model/inputs.h"
#include "sections/bass.h"
#include "sections/marks.h"
#include "sections/numbers.h"

/* All that the detector remembers of the sound. */
typedef struct {
    ss_timeline timeline;
    ss_bass bass;
    ss_recurrence recurrence;
    ss_marks marks;
} ss_section_history;

/* Distances below this are as good as none, so that exact loops and steady tones give no huge ratios. */
#define SS_NEGLIGIBLE_DISTANCE 0.4f

static inline float ss_log_ratio(float distance, float usual)
{
    return (float)log((distance + SS_NEGLIGIBLE_DISTANCE) / (usual + SS_NEGLIGIBLE_DISTANCE));
}

static inline void ss_append_ratio(ss_inputs *inputs, const char *name, float distance, float usual)
{
    ss_append_input(inputs, name, ss_log_ratio(distance, usual));
}

/* The profile of the marks from step `from` up to step `to`; of one mark at least. */
void ss_profile_between(const ss_section_history *history, int64_t from, int64_t to, int aspect, ss_profile *profile);

/* How the sound since the mark differs from that before. Fills the mark's `novelties` at this age, and `is_steady`. */
void ss_append_contrast(ss_inputs *inputs, const ss_section_history *history, ss_mark *mark, int age);

/* What happened just before `step`: a fill, a dip or a rise. */
void ss_append_lead_in(ss_inputs *inputs, const ss_section_history *history, int64_t step);

/* How the mark stands among its neighbours, by their novelty, their earlier judgements and the merge's edges. */
void ss_append_rivals(ss_inputs *inputs, const ss_section_history *history, int64_t index, int age);

/* Where the mark, which may lie in the future, falls in its bar and its phrase. */
void ss_append_phrase(ss_inputs *inputs, const ss_section_history *history, const ss_mark *mark);

/* How the marks whole bars before the mark, which may lie in the future, were judged. */
void ss_append_earlier_bars(ss_inputs *inputs, const ss_section_history *history, const ss_mark *mark);

/* Which of the bars around the mark is the first to differ from those before it. */
void ss_append_bar_by_bar(ss_inputs *inputs, const ss_section_history *history, const ss_mark *mark, int age);

/* Whether the beats stop fitting the grid at the mark, or a little after it. */
void ss_append_cut(ss_inputs *inputs, const ss_section_history *history, const ss_mark *mark);

/* Where in the stream the change at the mark lies: there, unless it is a cut, which the old grid only comes near. */
double ss_place_cut(const ss_section_history *history, const ss_mark *mark);

/* Whether a section began where this music was heard before. Returns the step of the likeliest such place, or -1. */
int64_t ss_append_precedent(ss_inputs *inputs, const ss_section_history *history, const ss_mark *mark);

#endif
