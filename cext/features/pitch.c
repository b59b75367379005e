#include "features/pitch.h"

#include "dsp/fft.h"
#include "dsp/memory.h"
#include "features/statistics.h"

/* Differences this far below the energy are the FFT's rounding, in which any period can be found. */
#define LEAST_RELATIVE_DIFFERENCE 1e-4f
/* Noise makes a dip jagged, so its lowest point is sought this far on; further, the next dip could be taken. */
#define DIP_WIDTHS_PER_PERIOD 8

struct ss_pitch {
    size_t size;
    ss_fft *fft;
    float *centred, *first_half, *re, *im, *half_re, *half_im, *work;
    float memory[];
};

ss_pitch *ss_pitch_new(size_t size)
{
    const size_t samples = size + SS_STRIDE, bins = size / 2 + SS_STRIDE;
    ss_pitch *pitch = ss_allocate(sizeof *pitch + (3 * samples + 4 * bins) * sizeof(float));
    if (!pitch || !(pitch->fft = ss_fft_new(size))) {
        ss_release(pitch);
        return NULL;
    }
    pitch->size = size;
    pitch->centred = pitch->memory;
    pitch->first_half = pitch->centred + samples;
    pitch->work = pitch->first_half + samples;
    pitch->re = pitch->work + samples;
    pitch->im = pitch->re + bins;
    pitch->half_re = pitch->im + bins;
    pitch->half_im = pitch->half_re + bins;
    for (size_t i = 0; i < size / 2; i++)
        pitch->first_half[i] = 1;
    return pitch;
}

void ss_pitch_free(ss_pitch *pitch)
{
    if (pitch)
        ss_fft_free(pitch->fft);
    ss_release(pitch);
}

/* Writes to `work`, for each lag under half the size, the first half's dot product with the samples that much later. */
static void correlate(ss_pitch *pitch)
{
    const size_t size = pitch->size, half = size / 2;
    float *work = pitch->work;
    const float *re = pitch->re, *im = pitch->im, *half_re = pitch->half_re, *half_im = pitch->half_im;
    ss_fft_forward(pitch->fft, pitch->centred, NULL, pitch->re, pitch->im);
    ss_fft_forward(pitch->fft, pitch->centred, pitch->first_half, pitch->half_re, pitch->half_im);
    /* The Hartley transform, real minus imaginary part, is its own inverse; so no inverse FFT is needed. */
    for (size_t k = 0; k <= half; k++) {
        const float cross_re = re[k] * half_re[k] + im[k] * half_im[k];
        const float cross_im = im[k] * half_re[k] - re[k] * half_im[k];
        pitch->half_re[k] = cross_re + cross_im;
        work[k] = cross_re - cross_im;
    }
    for (size_t k = 1; k < half; k++)
        work[size - k] = half_re[k];
    ss_fft_forward(pitch->fft, pitch->work, NULL, pitch->re, pitch->im);
    for (size_t lag = 0; lag < half; lag++)
        pitch->work[lag] = (re[lag] - im[lag]) * (1 / (float)size);
}

float ss_pitch_measure(ss_pitch *pitch, const float *samples, float threshold)
{
    const size_t half = pitch->size / 2;
    float *x = pitch->centred, *difference = pitch->work, statistics[SS_FEATURE_COUNT];
    /* An offset changes no difference, but would drown them in rounding. */
    memcpy(x, samples, pitch->size * sizeof *x);
    ss_measure_statistics(&(ss_series){.values = x, .count = pitch->size}, SS_WANT(MEAN), statistics);
    for (size_t i = 0; i < pitch->size; i++)
        x[i] -= statistics[SS_FEATURE_MEAN];
    correlate(pitch);

    const float noise = LEAST_RELATIVE_DIFFERENCE * ss_dot(x, x, pitch->size);
    float energies = 2 * difference[0], sum = 0;
    size_t best = 0, lag = 1;
    difference[0] = 0;
    for (; lag < half && (!best || lag <= best + 1 + best / DIP_WIDTHS_PER_PERIOD); lag++) {
        energies += x[lag - 1 + half] * x[lag - 1 + half] - x[lag - 1] * x[lag - 1];
        difference[lag] = energies - 2 * difference[lag];
        sum += difference[lag];
        const bool is_periodic = difference[lag] * (float)lag < threshold * sum && sum > noise * (float)lag;
        if (best ? difference[lag] < difference[best] : is_periodic)
            best = lag;
    }
    if (!best || best + 1 == lag)
        return 0;
    const float offset = ss_parabola_offset(difference[best - 1], difference[best], difference[best + 1]);
    return SS_SAMPLE_RATE / ((float)best + offset);
}
