/* The operator's tap tempo. */
#ifndef SS_BEATS_TAPS_H
#define SS_BEATS_TAPS_H

#include "beats/pulse.h"

enum { SS_TAPS_KEPT = 8 };

/* All zeros is the start. */
typedef struct {
    int64_t blocks[SS_TAPS_KEPT]; /* of an even run, the oldest first */
    int count;
} ss_taps;

/* Adds a tap. From the third of an even run on, returns true and writes the grid that fits them. */
bool ss_taps_add(ss_taps *self, int64_t now, ss_pulse *tapped);

#endif
