/* The greedy merge of neighbouring segments, and the DS score of any segmentation.
 *
 * A frame is `dimensions` floats. NaN counts as 0, and values are held within ±1e15. Edges are frame numbers and
 * include both ends, so N segments have N + 1 edges. */
#ifndef SS_API_MERGE_H
#define SS_API_MERGE_H

#include "api/core.h"

#define SS_MERGE_MAX_DIMENSIONS 1024

typedef enum {
    SS_COST_WARD,  /* the growth of the squared error: n1 n2 / (n1 + n2) |m1 - m2|^2 */
    SS_COST_GREEDY /* the squared distance of the means: |m1 - m2|^2 */
} ss_cost;

typedef struct {
    double ds, ds_static, di;
} ss_score;

/* Whole arrays. These allocate, and return false on bad sizes or when memory runs out. */

/* Merges `count` frames down to one segment, always the cheapest pair and the earliest on a tie, in O(n log n).
 * Step i removes the edge `removed[i]` at `costs[i]`; both hold count - 1 values, so the last N - 1 of `removed` are
 * the inner edges of the best N. */
bool ss_merge_all(const float *frames, int64_t count, int dimensions, ss_cost cost, int32_t *removed, double *costs);

/* Scores rising edges from 0 to `count`, which may cut frames, against as many equal segments over the same span. */
bool ss_score_edges(const float *frames, int64_t count, int dimensions, const double *edges, int segments,
                    ss_score *score);

/* The online merge: at most `working_set` segments over the last `horizon` frames, in fixed memory. */
typedef struct ss_merge ss_merge;

/* NULL on bad sizes (working_set is at least 4) or when memory runs out. */
ss_merge *ss_merge_new(int dimensions, int horizon, int working_set, ss_cost cost);
void ss_merge_free(ss_merge *merge);
void ss_merge_push(ss_merge *merge, const float *frame);

/* The horizon holds the frames from `first` up to, but not including, `end`, which counts all frames pushed. */
int64_t ss_merge_first(const ss_merge *merge);
int64_t ss_merge_end(const ss_merge *merge);

/* Drops the frames before `first` early. */
void ss_merge_forget(ss_merge *merge, int64_t first);

/* The mean of the frames from `from` to `to`, which may cut frames and are held within the horizon. */
void ss_merge_mean(const ss_merge *merge, double from, double to, float *mean);

/* Reduces a copy of the working set to at most `segments`, fills `edges` and returns the number of segments. Unless
 * NULL, `costs[i]` is the cost of removing `edges[i]`, and 0 at both ends. Takes about 0.1 µs a working segment. */
int ss_merge_best(ss_merge *merge, int segments, int64_t *edges, double *costs);

#endif
