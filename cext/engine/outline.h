/* An online merge over frames that each pool a few blocks, with the stream's time for each frame. */
#ifndef SS_ENGINE_OUTLINE_H
#define SS_ENGINE_OUTLINE_H

#include "api/merge.h"

typedef struct {
    ss_merge *merge;
    int dimensions, pool, horizon;
    int pooled;
    float *sum;
    int capacity;
    int64_t *starts; /* each frame's first block, in a ring as long as the merge's history */
    int64_t end_block;
} ss_outline;

/* `horizon` is in frames of `pool` blocks. Release it even where this fails. */
bool ss_outline_init(ss_outline *outline, int dimensions, int pool, int horizon, int working_set, ss_cost cost);
void ss_outline_release(ss_outline *outline);

/* Takes the row of block number `block`, and says whether that completed a frame. */
bool ss_outline_push(ss_outline *outline, int64_t block, const float *row);

/* The block at which an edge within the horizon lies. One at a gap lies at its end. */
int64_t ss_outline_block(const ss_outline *outline, int64_t edge);

/* The first edge within the horizon that lies at or after the block; the last one if none does. */
int64_t ss_outline_edge(const ss_outline *outline, int64_t block);

#endif
