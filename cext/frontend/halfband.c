#include "frontend/halfband.h"

#include <string.h>

#include "dsp/maths.h"

/* A sinc under a Kaiser window (beta 5.5), from the middle outwards; the middle tap itself is one half. */
static const float TAPS[SS_HALFBAND_PAIRS] =
    {0.3130720f, -0.0906995f, 0.0406393f, -0.0181029f, 0.0068718f, -0.0017807f};

void ss_halfband_split(ss_halfband *restrict filter, const float *restrict samples, size_t count, float *restrict low,
                       float *restrict high)
{
    for (size_t i = 0; i < count; i++) {
        filter->even[SS_HALFBAND_HISTORY + i] = samples[2 * i];
        filter->odd[SS_HALFBAND_HISTORY + i] = samples[2 * i + 1];
    }
    for (size_t i = 0; i < count; i++) {
        const size_t middle = SS_HALFBAND_HISTORY + 1 - SS_HALFBAND_PAIRS + i;
        float sides = 0.0f;
        for (size_t pair = 0; pair < SS_HALFBAND_PAIRS; pair++)
            sides = ss_add_product(sides, TAPS[pair], filter->odd[middle + pair] + filter->odd[middle - 1 - pair]);
        low[i] = 0.5f * filter->even[middle] + sides;
        high[i] = 0.5f * filter->even[middle] - sides;
    }
    memmove(filter->even, filter->even + count, SS_HALFBAND_HISTORY * sizeof(float));
    memmove(filter->odd, filter->odd + count, SS_HALFBAND_HISTORY * sizeof(float));
}
