/* The operator's tap tempo, and how a tapped grid leans on the one that is heard. */
#ifndef SS_BEATS_TAPS_H
#define SS_BEATS_TAPS_H

#include "beats/lattice.h"

enum { SS_TAPS_KEPT = 8 };

/* All zeros is the start. */
typedef struct {
    int64_t blocks[SS_TAPS_KEPT]; /* of an even run, the oldest first */
    int count;
} ss_taps;

/* Adds a tap. From the third of an even run on, returns true and writes the grid that fits them. */
bool ss_taps_add(ss_taps *self, int64_t now, ss_pulse *tapped);

/* Where the tapped tempo is a simple multiple of the heard one, moves the tapped grid onto the nearest of the heard
 * one's subdivisions and returns true. */
bool ss_taps_align(ss_pulse *tapped, const ss_pulse *heard);

#endif
