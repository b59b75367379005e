#include "features/bark.h"

static const float upper_edges_hz[SS_BARK_BANDS] = {
    100,  200,  300,  400,  510,  630,  770,  920,  1080, 1270, 1480,  1720,
    2000, 2320, 2700, 3150, 3700, 4400, 5300, 6400, 7700, 9500, 12000, 15500,
};

void ss_measure_bark(const ss_series *spectrum, ss_wanted wanted, float bands[SS_BARK_BANDS], float *results)
{
    for (size_t band = 0, i = 0; band < SS_BARK_BANDS; band++) {
        float sum = 0;
        for (; i < spectrum->count && spectrum->hz[i] < upper_edges_hz[band]; i++)
            sum += spectrum->values[i];
        bands[band] = sum;
    }
    if (!(wanted & SS_WANT_RANGE(LOUDNESS, SHARPNESS)))
        return;
    float specific[SS_BARK_BANDS], weights[SS_BARK_BANDS], loudness = 0;
    for (int band = 0; band < SS_BARK_BANDS; band++) {
        const float z = (float)(band + 1);
        specific[band] = bands[band] > 0 ? ss_exp(0.23f * ss_log(bands[band])) : 0;
        weights[band] = z * (z < 15 ? 1 : 0.066f * ss_exp(0.171f * z));
        loudness += specific[band];
    }
    results[SS_FEATURE_LOUDNESS] = loudness;
    results[SS_FEATURE_SHARPNESS] = ss_ratio(0.11f * ss_dot(weights, specific, SS_BARK_BANDS), loudness);
}
