#include "api/meters.h"

#define RUN 512 /* sums held at once */

static inline int16_t to_pcm16(float value)
{
    value = value == value ? value : 0.0f;
    value = value < 32767.0f ? value : 32767.0f;
    return (int16_t)(int32_t)(value > -32768.0f ? value : -32768.0f);
}

void ss_shrink_to_pcm16(const float *samples, size_t frames, size_t channels, size_t factor, int16_t *shrunk)
{
    if (factor == 0 || channels == 0 || channels > SS_METER_MAX_CHANNELS) {
        return;
    }
    const float scale = 32768.0f / (float)factor;
    const size_t stride = factor * channels;
    for (size_t left = frames / factor; left > 0;) {
        const size_t run = left < RUN / channels ? left : RUN / channels;
        float sums[RUN] = {0};
        for (size_t offset = 0; offset < stride; offset++) {
            float *channel = sums + offset % channels;
            for (size_t i = 0; i < run; i++) {
                channel[i * channels] += samples[i * stride + offset];
            }
        }
        for (size_t i = 0; i < run * channels; i++) {
            shrunk[i] = to_pcm16(sums[i] * scale);
        }
        samples += run * stride;
        shrunk += run * channels;
        left -= run;
    }
}
