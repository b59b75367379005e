/* A ring of the latest frames that gives the sum over any span quickly, and its frames' distances from a point.
 *
 * Frames lie in tiles, dimension by dimension, so that distances vectorise across frames whatever the dimension.
 * Each tile's sum is made once by adding and never subtracted from, so rounding cannot build up. */
#ifndef SS_MERGE_HISTORY_H
#define SS_MERGE_HISTORY_H

#include "api/core.h"

/* A vector of doubles that needs no alignment. Compilers do not vectorise a sum by themselves. */
#ifdef __AVX2__
#define SS_SUM_LANES 4
#define SS_SUMS_TOTAL(sums) (((sums)[0] + (sums)[2]) + ((sums)[1] + (sums)[3]))
#else
#define SS_SUM_LANES 2
#define SS_SUMS_TOTAL(sums) ((sums)[0] + (sums)[1])
#endif
typedef double ss_sums __attribute__((vector_size(8 * SS_SUM_LANES), aligned(8), may_alias));

typedef struct {
    int dimensions;
    int64_t tile_count;
    int64_t end; /* frames pushed so far */
    float *tiles;
    double *tile_sums;
} ss_history;

/* The value as the merge counts it: no NaN, and no square that overflows or is denormal. */
static inline float ss_history_clean(float value)
{
    const float largest = 1e15f, smallest = 1e-15f;
    value = value >= smallest || value <= -smallest ? value : 0;
    value = value < largest ? value : largest;
    return value > -largest ? value : -largest;
}

/* Keeps at least `capacity` frames. Release it even where this fails. */
bool ss_history_init(ss_history *history, int dimensions, int64_t capacity);
void ss_history_release(ss_history *history);
void ss_history_push(ss_history *history, const float *frame);

/* In these, `from` < `to`, and a frame that is cut counts by the share that lies between them. */
void ss_history_sum(const ss_history *history, double from, double to, double *sum);
void ss_history_mean(const ss_history *history, double from, double to, float *mean);
double ss_history_distance(const ss_history *history, double from, double to, const float *point);

#endif
