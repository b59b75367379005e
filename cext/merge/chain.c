#include "merge/chain.h"

#include <math.h>
#include <stdlib.h>

#include "merge/history.h"

#define LANES 4

bool ss_chain_init(ss_chain *chain, int dimensions, int32_t capacity, ss_cost cost)
{
    int32_t leaves = 2;
    while (leaves < capacity)
        leaves *= 2;
    int stride = (dimensions + LANES - 1) / LANES * LANES;
    *chain = (ss_chain){
        .dimensions = dimensions,
        .stride = stride,
        .cost = cost,
        .leaves = leaves,
        .links = calloc((size_t)capacity, sizeof(ss_link)),
        .sums = calloc((size_t)capacity, (size_t)stride * sizeof(double)),
        .tree = calloc((size_t)leaves, 2 * sizeof(double)),
    };
    if (!chain->links || !chain->sums || !chain->tree)
        return false;
    for (size_t node = 0; node < 2 * (size_t)leaves; node++)
        chain->tree[node] = INFINITY;
    return true;
}

void ss_chain_release(ss_chain *chain)
{
    free(chain->links);
    free(chain->sums);
    free(chain->tree);
}

void ss_chain_place(ss_chain *chain, int32_t slot, int32_t previous, const float *frame)
{
    double *sum = ss_chain_sum(chain, slot);
    for (int d = 0; d < chain->dimensions; d++)
        sum[d] = ss_history_clean(frame[d]);
    chain->links[slot] = (ss_link){.previous = previous, .next = SS_CHAIN_NONE, .frames = 1};
    if (previous != SS_CHAIN_NONE)
        chain->links[previous].next = slot;
}

double ss_chain_pair_cost(const ss_chain *chain, int32_t slot)
{
    int32_t next = chain->links[slot].next;
    if (next == SS_CHAIN_NONE)
        return INFINITY;
    /* Cross-multiplying the sums leaves one division, so that costs that are equal on paper do tie. */
    const double *left = ss_chain_sum(chain, slot), *right = ss_chain_sum(chain, next);
    double n1 = chain->links[slot].frames, n2 = chain->links[next].frames, squares[LANES] = {0};
    for (const double *end = left + chain->stride; left < end; left += LANES, right += LANES)
        for (int lane = 0; lane < LANES; lane++) {
            double difference = left[lane] * n2 - right[lane] * n1;
            squares[lane] += difference * difference;
        }
    double square = (squares[0] + squares[2]) + (squares[1] + squares[3]);
    return square / (n1 * n2 * (chain->cost == SS_COST_WARD ? n1 + n2 : n1 * n2));
}

static double lesser(double a, double b)
{
    return a < b ? a : b;
}

void ss_chain_set_cost(ss_chain *chain, int32_t slot, double cost)
{
    double *tree = chain->tree;
    for (size_t node = (size_t)chain->leaves + (size_t)slot; node > 1; node /= 2) {
        tree[node] = cost;
        cost = lesser(cost, tree[node ^ 1]);
    }
    tree[1] = cost;
}

void ss_chain_rebuild(ss_chain *chain)
{
    for (size_t level = (size_t)chain->leaves / 2; level >= 1; level /= 2) {
        double *restrict parents = chain->tree + level;
        const double *restrict children = chain->tree + 2 * level;
        for (size_t i = 0; i < level; i++)
            parents[i] = lesser(children[2 * i], children[2 * i + 1]);
    }
}

int32_t ss_chain_cheapest(const ss_chain *chain)
{
    const double *tree = chain->tree;
    size_t node = 1;
    while (node < (size_t)chain->leaves)
        node = 2 * node + (tree[2 * node] > tree[1]);
    return (int32_t)(node - (size_t)chain->leaves);
}

int32_t ss_chain_merge(ss_chain *chain, int32_t slot)
{
    ss_link *link = &chain->links[slot];
    int32_t freed = link->next;
    double *restrict sum = ss_chain_sum(chain, slot);
    const double *restrict added = ss_chain_sum(chain, freed);
    for (int d = 0; d < chain->stride; d += LANES)
        for (int lane = 0; lane < LANES; lane++)
            sum[d + lane] += added[d + lane];
    link->frames += chain->links[freed].frames;
    link->next = chain->links[freed].next;
    if (link->next != SS_CHAIN_NONE)
        chain->links[link->next].previous = slot;

    ss_chain_set_cost(chain, freed, INFINITY);
    ss_chain_set_cost(chain, slot, ss_chain_pair_cost(chain, slot));
    if (link->previous != SS_CHAIN_NONE && chain->tree[chain->leaves + link->previous] < INFINITY)
        ss_chain_set_cost(chain, link->previous, ss_chain_pair_cost(chain, link->previous));
    return freed;
}
