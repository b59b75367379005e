/* Kernels of the whole-file segmenters. They keep no state; the caller owns all memory. */
#ifndef SS_API_OFFLINE_H
#define SS_API_OFFLINE_H

#include "api/core.h"

/* The segmentations of least squared error whose edges lie on given candidates, for every count up to `segments`.
 *
 * `positions` holds the `candidates` rising block numbers, both ends included, and `sums` (dimensions, candidates)
 * the sum of all blocks before each. A segment explains |its sum|^2 / its length of the total square, so the least
 * error is the most explained. `explained` (candidates, segments + 1) receives, at [j][k], the most that k segments
 * ending at candidate j explain, or -infinity where they do not fit. `scratch` holds `candidates` values.
 * Time: candidates^2 / 2 * (dimensions + segments). */
void ss_optimal_explained(const double *positions, const double *sums, size_t candidates, size_t dimensions,
                          size_t segments, double *explained, double *scratch);

/* How likely each segment is, when a segmentation's probability grows as the exponential of its segments' scores.
 *
 * `scores` (edges, longest) holds at [i][l] the score of the segment from edge i to edge i + l + 1; -infinity forbids
 * it, and those that pass the last edge are not read. `shares`, of the same shape, receives the probabilities.
 * `scratch` holds 2 * edges values. Returns the logarithm of the sum over all segmentations; where that is not finite,
 * every share is 0. */
double ss_segment_shares(const float *scores, size_t edges, size_t longest, float *shares, double *scratch);

#endif
