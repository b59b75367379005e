/* DS, static DS and di of a segmentation, computed a stretch of frames at a time. */
#ifndef SS_MERGE_SCORE_H
#define SS_MERGE_SCORE_H

#include "api/merge.h"
#include "merge/history.h"

typedef struct {
    const double *edges; /* NULL for the static segmentation */
    int segment;         /* the one whose mean is held, counted from 1 */
    double segment_end;
    double ds;
    float mean[SS_MERGE_MAX_DIMENSIONS];
} ss_tally;

typedef struct {
    int segments;
    double first, position, last;
    ss_tally tested, equal;
} ss_scoring;

/* `edges` must outlive the scoring. */
void ss_scoring_start(ss_scoring *scoring, const double *edges, int segments);

/* Covers up to `frames` more frames. After the last it writes the score and returns true. */
bool ss_scoring_advance(ss_scoring *scoring, const ss_history *history, int64_t frames, ss_score *score);

#endif
