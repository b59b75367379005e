/* Mixes any number of channels to one, turning round those that would cancel the others. */
#ifndef SS_API_MIXDOWN_H
#define SS_API_MIXDOWN_H

#include "api/core.h"

typedef struct ss_mixdown ss_mixdown;

/* NULL if there are no channels, or no memory. */
ss_mixdown *ss_mixdown_new(size_t channels);
void ss_mixdown_free(ss_mixdown *mixdown);

/* Writes the mean of each interleaved frame to `mono`, with no delay, and returns the sum of its squares.
 * A sample that is not finite, or is absurdly large, counts as 0. The result does not depend on how the frames are
 * divided among calls. */
double ss_mixdown_process(ss_mixdown *mixdown, const float *frames, size_t frame_count, float *mono);

#endif
