#include "beats/taps.h"

#include "dsp/maths.h"

/* 30 to 300 taps a minute, in blocks. A shorter interval is a bouncing key; a longer one starts a new run. */
static const int SHORTEST_INTERVAL = 17, LONGEST_INTERVAL = 173;
/* An interval this far from the run's mean starts a new run: wider forgives a shaky hand, and a missed tap too. */
static const double UNEVENNESS = 0.25;

static void keep_last(ss_taps *self, int count)
{
    memmove(self->blocks, self->blocks + self->count - count, (size_t)count * sizeof *self->blocks);
    self->count = count;
}

bool ss_taps_add(ss_taps *self, int64_t now, ss_pulse *tapped)
{
    if (self->count > 0) {
        const int64_t last = self->blocks[self->count - 1], interval = now - last;
        if (interval < SHORTEST_INTERVAL)
            return false;
        if (interval > LONGEST_INTERVAL)
            keep_last(self, 0);
        else if (self->count > 1 &&
                 fabs((double)interval * (self->count - 1) / (double)(last - self->blocks[0]) - 1) > UNEVENNESS)
            keep_last(self, 1);
        else if (self->count == SS_TAPS_KEPT)
            keep_last(self, SS_TAPS_KEPT - 1);
    }
    self->blocks[self->count++] = now;
    if (self->count < 3)
        return false;

    const double middle = (self->count - 1) / 2.0;
    double mean = 0, moment = 0, squares = 0;
    for (int tap = 0; tap < self->count; tap++) {
        const double time = (double)(self->blocks[tap] - now);
        mean += time / self->count;
        moment += (tap - middle) * time;
        squares += (tap - middle) * (tap - middle);
    }
    const double rate = squares / moment, phase = -mean * rate - middle;
    *tapped = (ss_pulse){.phase = phase - floor(phase), .rate = rate, .confidence = 1.0f};
    return true;
}
