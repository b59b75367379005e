#include "merge/chain.h"

#include <stdlib.h>
#include <string.h>

#include "dsp/memory.h"
#include "dsp/vector.h"
#include "merge/history.h"

bool ss_chain_init(ss_chain *chain, int dimensions, int32_t capacity, ss_cost cost)
{
    int32_t leaves = 2;
    while (leaves < capacity)
        leaves *= 2;
    int stride = (dimensions + SS_SUM_LANES - 1) / SS_SUM_LANES * SS_SUM_LANES;
    *chain = (ss_chain){
        .dimensions = dimensions,
        .stride = stride,
        .cost = cost,
        .leaves = leaves,
        .links = calloc((size_t)capacity, sizeof(ss_link)),
        .sums = ss_allocate((size_t)capacity * (size_t)stride * sizeof(double)),
        .tree = calloc((size_t)leaves, 2 * sizeof(uint64_t)),
    };
    if (!chain->links || !chain->sums || !chain->tree)
        return false;
    memset(chain->tree, 0xff, 2 * (size_t)leaves * sizeof *chain->tree);
    return true;
}

void ss_chain_release(ss_chain *chain)
{
    free(chain->links);
    ss_release(chain->sums);
    free(chain->tree);
}

void ss_chain_copy_sum(ss_chain *chain, int32_t slot, const double *sum)
{
    ss_sums *target = (ss_sums *)ss_chain_sum(chain, slot);
    for (int i = 0, count = chain->stride / SS_SUM_LANES; i < count; i++)
        target[i] = ((const ss_sums *)sum)[i];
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

/* Cross-multiplying the sums leaves one division, so that costs that are equal on paper do tie. */
static inline double pair_cost(const ss_chain *chain, int32_t slot)
{
    const int32_t next = chain->links[slot].next;
    const ss_sums *left = (ss_sums *)ss_chain_sum(chain, slot), *right = (ss_sums *)ss_chain_sum(chain, next);
    const double n1 = chain->links[slot].frames, n2 = chain->links[next].frames;
    ss_sums squares = {0};
    for (int i = 0; i < chain->stride / SS_SUM_LANES; i++) {
        const ss_sums difference = left[i] * n2 - right[i] * n1;
        squares += difference * difference;
    }
    return SS_SUMS_TOTAL(squares) / (n1 * n2 * (chain->cost == SS_COST_WARD ? n1 + n2 : n1 * n2));
}

static inline uint64_t pair_key(const ss_chain *chain, int32_t slot)
{
    if (chain->links[slot].next == SS_CHAIN_NONE)
        return SS_CHAIN_BARRED;
    const double cost = pair_cost(chain, slot);
    uint64_t bits; /* which sort as the costs do, since none is negative */
    memcpy(&bits, &cost, sizeof bits);
    return ss_chain_rekeyed(chain, bits, slot);
}

double ss_chain_cost(const ss_chain *chain, int32_t slot)
{
    return pair_cost(chain, slot);
}

uint64_t ss_chain_key(const ss_chain *chain, int32_t slot)
{
    return pair_key(chain, slot);
}

static inline uint64_t lesser(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline void climb(uint64_t *tree, size_t node, uint64_t key)
{
    for (; node > 1; node /= 2) {
        tree[node] = key;
        key = lesser(key, tree[node ^ 1]);
    }
    tree[1] = key;
}

void ss_chain_set_key(ss_chain *chain, int32_t slot, uint64_t key)
{
    climb(chain->tree, (size_t)chain->leaves + (size_t)slot, key);
}

void ss_chain_rebuild(ss_chain *chain)
{
    uint64_t *tree = chain->tree;
    for (size_t node = (size_t)chain->leaves - 1; node >= 1; node--)
        tree[node] = lesser(tree[2 * node], tree[2 * node + 1]);
}

int32_t ss_chain_merge(ss_chain *chain, int32_t slot)
{
    ss_link *link = &chain->links[slot];
    const int32_t freed = link->next, previous = link->previous;
    ss_sums *sum = (ss_sums *)ss_chain_sum(chain, slot);
    const ss_sums *added = (ss_sums *)ss_chain_sum(chain, freed);
    for (int i = 0, count = chain->stride / SS_SUM_LANES; i < count; i++)
        sum[i] += added[i];
    link->frames += chain->links[freed].frames;
    link->next = chain->links[freed].next;
    if (link->next != SS_CHAIN_NONE)
        chain->links[link->next].previous = slot;

    const bool has_previous = previous != SS_CHAIN_NONE && ss_chain_leaves(chain)[previous] != SS_CHAIN_BARRED;
    const uint64_t key = pair_key(chain, slot), previous_key = has_previous ? pair_key(chain, previous) : 0;
    uint64_t *tree = chain->tree;
    const size_t leaves = (size_t)chain->leaves;
    climb(tree, leaves + (size_t)freed, SS_CHAIN_BARRED);
    climb(tree, leaves + (size_t)slot, key);
    if (has_previous)
        climb(tree, leaves + (size_t)previous, previous_key);
    return freed;
}
