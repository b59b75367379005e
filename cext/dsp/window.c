#include "dsp/window.h"

#include "dsp/maths.h"

static double weight(ss_window shape, double index, double size)
{
    const double angle = 2 * SS_PI * index / size, from_middle = fabs(index - size / 2);
    switch (shape) {
    case SS_WINDOW_HANN:
        return 0.5 - 0.5 * cos(angle);
    case SS_WINDOW_HAMMING:
        return 0.54 - 0.46 * cos(angle);
    case SS_WINDOW_BARTLETT:
        return 1 - 2 * from_middle / size;
    case SS_WINDOW_TRIANGULAR:
        return 1 - 2 * from_middle / (size + 2);
    case SS_WINDOW_BARTLETT_HANN:
        return 0.62 - 0.48 * from_middle / size - 0.38 * cos(angle);
    case SS_WINDOW_BLACKMAN:
        return 0.42 - 0.5 * cos(angle) + 0.08 * cos(2 * angle);
    case SS_WINDOW_BLACKMAN_HARRIS:
        return 0.35875 - 0.48829 * cos(angle) + 0.14128 * cos(2 * angle) - 0.01168 * cos(3 * angle);
    default:
        return 1;
    }
}

void ss_window_fill(ss_window shape, float *weights, size_t size)
{
    for (size_t i = 0; i < size; i++)
        weights[i] = (float)weight(shape, (double)i, (double)size);
}
