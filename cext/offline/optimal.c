#include <math.h>

#include "api/offline.h"

/* The square of the sum of each segment that ends at candidate `end`. */
static void square_sums(const double *restrict sums, size_t candidates, size_t dimensions, size_t end,
                        double *restrict squares)
{
    for (size_t start = 0; start < end; start++)
        squares[start] = 0;
    for (size_t dimension = 0; dimension < dimensions; dimension++) {
        const double *row = sums + dimension * candidates;
        for (size_t start = 0; start < end; start++) {
            double sum = row[end] - row[start];
            squares[start] += sum * sum;
        }
    }
}

static void extend(const double *restrict before, double gain, size_t segments, double *restrict best)
{
    for (size_t count = 0; count < segments; count++) {
        double total = before[count] + gain;
        best[count + 1] = total > best[count + 1] ? total : best[count + 1];
    }
}

void ss_optimal_explained(const double *positions, const double *sums, size_t candidates, size_t dimensions,
                          size_t segments, double *explained, double *scratch)
{
    for (size_t end = 0; end < candidates; end++) {
        double *best = explained + end * (segments + 1);
        for (size_t count = 0; count <= segments; count++)
            best[count] = end == 0 && count == 0 ? 0 : -INFINITY;
        square_sums(sums, candidates, dimensions, end, scratch);
        for (size_t start = 0; start < end; start++)
            extend(explained + start * (segments + 1), scratch[start] / (positions[end] - positions[start]), segments,
                   best);
    }
}
