/* Neighbouring segments in a linked list, with a tournament tree that finds the cheapest pair to merge. */
#ifndef SS_MERGE_CHAIN_H
#define SS_MERGE_CHAIN_H

#include "api/merge.h"

#define SS_CHAIN_NONE (-1)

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
    double *tree; /* node 1 is the root; leaf `leaves + slot` is the cost of merging that slot with the next */
} ss_chain;

/* Makes `capacity` slots, with every cost infinite. Release it even where this fails. */
bool ss_chain_init(ss_chain *chain, int dimensions, int32_t capacity, ss_cost cost);
void ss_chain_release(ss_chain *chain);

static inline double *ss_chain_sum(const ss_chain *chain, int32_t slot)
{
    return chain->sums + (size_t)slot * (size_t)chain->stride;
}

/* Makes the slot a segment of one frame that follows `previous`, and leaves the costs as they are. */
void ss_chain_place(ss_chain *chain, int32_t slot, int32_t previous, const float *frame);

/* The cost of merging the slot with the next; infinite for the last. */
double ss_chain_pair_cost(const ss_chain *chain, int32_t slot);
void ss_chain_set_cost(ss_chain *chain, int32_t slot, double cost);

/* Rebuilds the tree after its leaves were written directly. */
void ss_chain_rebuild(ss_chain *chain);

/* The left slot of the cheapest pair, and the lowest slot on a tie. Its cost is `tree[1]`. */
int32_t ss_chain_cheapest(const ss_chain *chain);

/* Merges the next segment into this slot and returns the slot set free. An infinite cost before it stays so. */
int32_t ss_chain_merge(ss_chain *chain, int32_t slot);

#endif
