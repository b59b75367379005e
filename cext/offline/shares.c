/* The forward-backward algorithm over segments (a semi-Markov chain), in logarithms. */
#include <math.h>

#include "api/offline.h"

/* A term this far below the largest adds nothing to a float, and skipping it saves most of the exponentials. */
static const double NEGLIGIBLE = -18;

/* log Σ exp(paths[k * direction] + scores[k * stride]) over k < count. */
static double log_sum(const double *paths, ptrdiff_t direction, const float *scores, ptrdiff_t stride, ptrdiff_t count)
{
    double top = -INFINITY, sum = 0;
    for (ptrdiff_t k = 0; k < count; k++) {
        double term = paths[k * direction] + scores[k * stride];
        top = term > top ? term : top;
    }
    if (!isfinite(top))
        return top;
    for (ptrdiff_t k = 0; k < count; k++) {
        double term = paths[k * direction] + scores[k * stride] - top;
        if (term > NEGLIGIBLE)
            sum += exp(term);
    }
    return top + log(sum);
}

static ptrdiff_t at_most(size_t a, size_t b)
{
    return (ptrdiff_t)(a < b ? a : b);
}

double ss_segment_shares(const float *scores, size_t edges, size_t longest, float *shares, double *scratch)
{
    if (edges == 0 || longest == 0)
        return -INFINITY;
    double *before = scratch, *after = scratch + edges;
    size_t last = edges - 1;
    before[0] = after[last] = 0;
    for (size_t done = 1; done <= last; done++) {
        ptrdiff_t count = at_most(done, longest);
        before[done] = log_sum(before + done - 1, -1, scores + (done - 1) * longest, 1 - (ptrdiff_t)longest, count);
        after[last - done] = log_sum(after + last - done + 1, 1, scores + (last - done) * longest, 1, count);
    }
    double total = before[last];
    for (size_t start = 0; start < edges; start++)
        for (size_t k = 0; k < longest; k++) {
            size_t end = start + k + 1, index = start * longest + k;
            double share = end <= last && isfinite(total) ? before[start] + scores[index] + after[end] - total : NAN;
            shares[index] = share > NEGLIGIBLE ? (float)exp(fmin(share, 0)) : 0;
        }
    return total;
}
