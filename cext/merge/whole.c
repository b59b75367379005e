/* The merge and the score of a whole array, from the same parts as the online ones. */
#include "api/merge.h"
#include "merge/chain.h"
#include "merge/score.h"

static bool sizes_fit(int64_t count, int dimensions)
{
    return count >= 1 && count <= 1 << 29 && dimensions >= 1 && dimensions <= SS_MERGE_MAX_DIMENSIONS;
}

bool ss_merge_all(const float *frames, int64_t count, int dimensions, ss_cost cost, int32_t *removed, double *costs)
{
    if (!sizes_fit(count, dimensions))
        return false;
    ss_chain chain;
    bool ready = ss_chain_init(&chain, dimensions, (int32_t)count, cost);
    if (ready) {
        for (int32_t slot = 0; slot < count; slot++)
            ss_chain_place(&chain, slot, slot - 1, frames + (size_t)slot * (size_t)dimensions);
        for (int32_t slot = 0; slot < count; slot++)
            ss_chain_leaves(&chain)[slot] = ss_chain_key(&chain, slot);
        ss_chain_rebuild(&chain);
        for (int64_t step = 0; step < count - 1; step++) {
            const int32_t slot = ss_chain_cheapest(&chain);
            costs[step] = ss_chain_cost(&chain, slot);
            removed[step] = ss_chain_merge(&chain, slot);
        }
    }
    ss_chain_release(&chain);
    return ready;
}

static bool edges_fit(const double *edges, int segments, int64_t count)
{
    if (segments < 1)
        return false;
    for (int i = 0; i < segments; i++)
        if (!(edges[i] <= edges[i + 1]))
            return false;
    return edges[0] >= 0 && edges[segments] <= (double)count;
}

bool ss_score_edges(const float *frames, int64_t count, int dimensions, const double *edges, int segments,
                    ss_score *score)
{
    if (!sizes_fit(count, dimensions) || !edges_fit(edges, segments, count))
        return false;
    ss_history history;
    bool ready = ss_history_init(&history, dimensions, count);
    if (ready) {
        for (int64_t frame = 0; frame < count; frame++)
            ss_history_push(&history, frames + frame * dimensions);
        ss_scoring scoring;
        ss_scoring_start(&scoring, edges, segments);
        ss_scoring_advance(&scoring, &history, count, score);
    }
    ss_history_release(&history);
    return ready;
}
