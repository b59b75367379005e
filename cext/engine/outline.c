#include "engine/outline.h"

#include <stdlib.h>
#include <string.h>

#include "merge/online.h"

bool ss_outline_init(ss_outline *outline, int dimensions, int pool, int horizon, int working_set, ss_cost cost)
{
    const int capacity = horizon + SS_MERGE_GRACE(horizon);
    *outline = (ss_outline){
        .merge = ss_merge_new(dimensions, horizon, working_set, cost),
        .dimensions = dimensions,
        .pool = pool,
        .horizon = horizon,
        .capacity = capacity,
        .sum = calloc((size_t)dimensions, sizeof(float)),
        .starts = calloc((size_t)capacity, sizeof(int64_t)),
    };
    return outline->merge && outline->sum && outline->starts;
}

void ss_outline_release(ss_outline *outline)
{
    ss_merge_free(outline->merge);
    free(outline->sum);
    free(outline->starts);
}

bool ss_outline_push(ss_outline *outline, int64_t block, const float *row)
{
    if (outline->pooled == 0)
        outline->starts[ss_merge_end(outline->merge) % outline->capacity] = block;
    if (outline->pool > 1) {
        const float share = 1.0f / (float)outline->pool, kept = outline->pooled > 0;
        for (int d = 0; d < outline->dimensions; d++)
            outline->sum[d] = kept * outline->sum[d] + share * ss_history_clean(row[d]);
        outline->pooled = (outline->pooled + 1) % outline->pool;
        if (outline->pooled)
            return false;
        row = outline->sum;
    }
    ss_merge_push(outline->merge, row);
    outline->end_block = block + 1;
    return true;
}

int64_t ss_outline_block(const ss_outline *outline, int64_t edge)
{
    return edge < ss_merge_end(outline->merge) ? outline->starts[edge % outline->capacity] : outline->end_block;
}

int64_t ss_outline_edge(const ss_outline *outline, int64_t block)
{
    int64_t low = ss_merge_first(outline->merge), high = ss_merge_end(outline->merge);
    if (ss_outline_block(outline, low) >= block)
        return low;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (ss_outline_block(outline, middle) >= block)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}
