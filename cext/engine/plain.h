/* Boundaries in any feature: a young edge of the merge that persists and is large against the feature's variation. */
#ifndef SS_ENGINE_PLAIN_H
#define SS_ENGINE_PLAIN_H

#include "api/engine.h"

typedef struct ss_plain ss_plain;

/* NULL when memory runs out. */
ss_plain *ss_plain_new(ss_detect detect, int dimensions, ss_cost cost);
void ss_plain_free(ss_plain *plain);

/* `row` is the block's feature, and `sound` its default mixture. */
void ss_plain_step(ss_plain *plain, int64_t block, const float *row, const float *sound, float sensitivity,
                   ss_notices *notices);

#endif
