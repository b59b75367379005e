/* The steps of ss_merge_best, for a caller that spreads them over several blocks. */
#ifndef SS_MERGE_ONLINE_H
#define SS_MERGE_ONLINE_H

#include "api/merge.h"
#include "merge/history.h"

/* Frames stay in the history for this many pushes after they leave the horizon. */
#define SS_MERGE_GRACE(horizon) (32 + (horizon) / 256)

const ss_history *ss_merge_history(const ss_merge *merge);

/* Copies the working set and returns its size. Later pushes do not change the copy. */
int ss_merge_copy(ss_merge *merge);

/* Merges the copy down to at most `segments`. */
void ss_merge_reduce(ss_merge *merge, int segments);

/* The copy's edges and costs, as from ss_merge_best. */
int ss_merge_edges(const ss_merge *merge, int64_t *edges, double *costs);

#endif
