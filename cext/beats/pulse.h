/* A beat grid, and how one grid can count the same music as another. */
#ifndef SS_BEATS_PULSE_H
#define SS_BEATS_PULSE_H

#include "api/core.h"

typedef struct {
    double phase;     /* in beats, as of now */
    double rate;      /* beats per block */
    float confidence; /* the probability of the tempi and phases around it */
} ss_pulse;

/* Where the tempo is a simple multiple of the heard one, within a share of `tolerance`, makes it exactly that, moves
 * the phase onto the nearest of the heard grid's subdivisions, and returns true. */
bool ss_pulse_align(ss_pulse *pulse, const ss_pulse *heard, double tolerance);

#endif
