/* Neighbouring segments in a linked list, with a tournament tree that finds the cheapest pair to merge.
 *
 * A pair's key is the bits of its cost, with its slot in place of the last few. So the least key names the cheapest
 * pair and the lowest slot on a tie, and nothing is searched. Costs keep 31 bits even among two million slots. */
#ifndef SS_MERGE_CHAIN_H
#define SS_MERGE_CHAIN_H

#include "api/merge.h"

#define SS_CHAIN_NONE (-1)
/* The key of a slot that is not to be merged with the next. */
#define SS_CHAIN_BARRED UINT64_MAX

typedef struct {
    int32_t previous, next;
    int32_t frames;
} ss_link;

typedef struct {
    int dimensions;
    int stride; /* doubles per slot in `sums`, padded with zeros */
    ss_cost cost;
    int32_t leaves; /* a power of two */
    ss_link *links;
    double *sums;
    uint64_t *tree; /* of keys; node 1 is the root, and leaf `leaves + slot` is for that slot and the next */
} ss_chain;

/* Makes `capacity` slots, all barred. Release it even where this fails. */
bool ss_chain_init(ss_chain *chain, int dimensions, int32_t capacity, ss_cost cost);
void ss_chain_release(ss_chain *chain);

static inline double *ss_chain_sum(const ss_chain *chain, int32_t slot)
{
    return chain->sums + (size_t)slot * (size_t)chain->stride;
}

/* Copies a sum from a chain of the same dimensions. */
void ss_chain_copy_sum(ss_chain *chain, int32_t slot, const double *sum);

/* Makes the slot a segment of one frame that follows `previous`, and leaves the keys as they are. */
void ss_chain_place(ss_chain *chain, int32_t slot, int32_t previous, const float *frame);

/* The cost of merging a slot with the next, which must exist. */
double ss_chain_cost(const ss_chain *chain, int32_t slot);

static inline uint64_t *ss_chain_leaves(const ss_chain *chain)
{
    return chain->tree + chain->leaves;
}

/* The same key for another slot. */
static inline uint64_t ss_chain_rekeyed(const ss_chain *chain, uint64_t key, int32_t slot)
{
    return key == SS_CHAIN_BARRED ? key : (key & ~(uint64_t)(chain->leaves - 1)) | (uint64_t)slot;
}

/* The last slot's is barred. */
uint64_t ss_chain_key(const ss_chain *chain, int32_t slot);
void ss_chain_set_key(ss_chain *chain, int32_t slot, uint64_t key);

/* Rebuilds the tree after its leaves were written directly. */
void ss_chain_rebuild(ss_chain *chain);

/* The left slot of the cheapest pair. */
static inline int32_t ss_chain_cheapest(const ss_chain *chain)
{
    return (int32_t)(chain->tree[1] & (uint64_t)(chain->leaves - 1));
}

/* Merges the next segment into this slot and returns the slot set free. A bar before it stays. */
int32_t ss_chain_merge(ss_chain *chain, int32_t slot);

#endif
