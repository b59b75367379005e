#include "beats/pulse.h"

#include <math.h>

/* Beats per heard beat, and the spacing in beats of the phases at which the two grids agree. */
static const struct {
    double ratio, spacing;
} RELATIONS[] = {{1, 0.25}, {2, 0.5}, {0.5, 0.25}, {1.5, 0.25}, {2.0 / 3, 1.0 / 3}, {0.75, 0.25}, {4.0 / 3, 1.0 / 3}};

bool ss_pulse_align(ss_pulse *pulse, const ss_pulse *heard, double tolerance)
{
    for (size_t i = 0; i < sizeof RELATIONS / sizeof *RELATIONS; i++) {
        const double rate = RELATIONS[i].ratio * heard->rate;
        if (fabs(pulse->rate / rate - 1) < tolerance) {
            pulse->phase += remainder(RELATIONS[i].ratio * heard->phase - pulse->phase, RELATIONS[i].spacing);
            pulse->rate = rate;
            return true;
        }
    }
    return false;
}
