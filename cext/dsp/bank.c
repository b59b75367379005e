#include "dsp/bank.h"

#include <math.h>
#include <stdlib.h>

#include "api/core.h"
#include "dsp/memory.h"
#include "dsp/vector.h"

/* Four bands are summed side by side, so each spans as many bins as the widest of them. */
typedef struct {
    uint32_t starts[4], length;
} quartet;

struct ss_bank {
    size_t bands;
    ss_vector *weights; /* in the order of their use */
    quartet quartets[];
};

static quartet find_spans(const float *weights, size_t bands, size_t bins)
{
    quartet spans = {.length = SS_LANES};
    for (size_t band = 0; band < bands; band++) {
        size_t start = 0, end = bins;
        while (start < end && weights[band * bins + start] == 0)
            start++;
        while (start < end && weights[band * bins + end - 1] == 0)
            end--;
        spans.starts[band] = (uint32_t)start;
        while (spans.length < end - start)
            spans.length += SS_LANES;
    }
    for (size_t band = 0; band < bands; band++)
        if (spans.starts[band] + spans.length > bins)
            spans.starts[band] = (uint32_t)bins - spans.length;
    return spans;
}

ss_bank *ss_bank_new(const float *weights, size_t bands, size_t bins)
{
    if (!bands || !bins || bins % 8)
        return NULL;
    ss_bank *bank = ss_allocate(sizeof *bank + (bands + 3) / 4 * sizeof(quartet));
    if (!bank)
        return NULL;
    bank->bands = bands;
    size_t total = 0;
    for (size_t band = 0; band < bands; band += 4) {
        bank->quartets[band / 4] = find_spans(weights + band * bins, bands - band < 4 ? bands - band : 4, bins);
        total += 4 * bank->quartets[band / 4].length;
    }
    ss_vector *packed = bank->weights = ss_allocate(total * sizeof(float));
    if (!packed) {
        ss_release(bank);
        return NULL;
    }
    for (size_t band = 0; band < bands; band += 4) {
        const quartet *spans = &bank->quartets[band / 4];
        for (size_t bin = 0; bin < spans->length; bin += SS_LANES, packed += 4)
            for (size_t k = 0; k < 4 && band + k < bands; k++)
                packed[k] = ss_load(weights + (band + k) * bins + spans->starts[k] + bin);
    }
    return bank;
}

void ss_bank_free(ss_bank *bank)
{
    if (bank)
        ss_release(bank->weights);
    ss_release(bank);
}

void ss_bank_apply(const ss_bank *bank, const float *spectrum, float *sums)
{
    const ss_vector *weights = bank->weights;
    const size_t bands = bank->bands;
    for (size_t band = 0; band < bands; band += 4) {
        const quartet *spans = &bank->quartets[band / 4];
        ss_vector totals[4] = {{0}};
        for (size_t bin = 0; bin < spans->length; bin += SS_LANES, weights += 4)
            SS_UNROLL for (size_t k = 0; k < 4; k++)
                totals[k] = ss_add_products(totals[k], weights[k], ss_load(spectrum + spans->starts[k] + bin));
        float four[4];
        ss_sum_four(totals[0], totals[1], totals[2], totals[3], four);
        if (band + 4 <= bands)
            memcpy(sums + band, four, sizeof four);
        else
            memcpy(sums + band, four, (bands - band) * sizeof *four);
    }
}

/* Slaney's scale is linear up to 15 mel at 1 kHz, and from there grows 6.4 times in 27 mel. */
static double mel_from_hz(double hz)
{
    return hz < 1000 ? hz * 15 / 1000 : 15 + 27 * log(hz / 1000) / log(6.4);
}

static double hz_from_mel(double mel)
{
    return mel < 15 ? mel * 1000 / 15 : 1000 * pow(6.4, (mel - 15) / 27);
}

ss_bank *ss_mel_bank_new(size_t fft_size, size_t bands, double low_hz, double high_hz, ss_mel_scaling scaling)
{
    const size_t bins = fft_size / 2;
    if (!bands || !bins || !(0 <= low_hz && low_hz < high_hz && high_hz <= SS_SAMPLE_RATE / 2))
        return NULL;
    float *weights = calloc(bands, bins * sizeof *weights);
    if (!weights)
        return NULL;
    const double bin_hz = (double)SS_SAMPLE_RATE / (double)fft_size, low_mel = mel_from_hz(low_hz);
    const double step_mel = (mel_from_hz(high_hz) - low_mel) / (double)(bands + 1);
    for (size_t band = 0; band < bands; band++) {
        const double mel = low_mel + step_mel * (double)band;
        const double low = hz_from_mel(mel), peak = hz_from_mel(mel + step_mel), high = hz_from_mel(mel + 2 * step_mel);
        const double height = scaling == SS_MEL_UNIT_AREA ? 2 / (high - low) : 1;
        const size_t first = (size_t)(low / bin_hz) + 1, nearest = (size_t)(peak / bin_hz + 0.5);
        size_t bin = first;
        for (double hz; bin < bins && (hz = (double)bin * bin_hz) < high; bin++)
            weights[band * bins + bin] = (float)(height * fmin((hz - low) / (peak - low), (high - hz) / (high - peak)));
        if (bin == first)
            weights[band * bins + (nearest < bins ? nearest : bins - 1)] = (float)height;
    }
    ss_bank *bank = ss_bank_new(weights, bands, bins);
    free(weights);
    return bank;
}
