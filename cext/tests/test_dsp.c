#include <float.h>

#include "dsp/bank.h"
#include "dsp/denormals.h"
#include "dsp/fft.h"
#include "dsp/maths.h"
#include "dsp/vector.h"
#include "dsp/window.h"
#include "tests/check.h"

/* Exactly as long as asked, so that the sanitizer sees any overrun. */
static float *noise(size_t count, uint64_t seed)
{
    float *values = malloc(count * sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = test_noise(&seed);
    return values;
}

static void fft_matches_the_definition(size_t size, bool windowed)
{
    const size_t bins = size / 2 + 1;
    float *samples = noise(size, size), *window = noise(size, 1);
    float *re = noise(bins, 2), *im = noise(bins, 3), *power = noise(bins, 4);
    ss_window_fill(windowed ? SS_WINDOW_HAMMING : SS_WINDOW_RECTANGULAR, window, size);
    ss_fft *fft = ss_fft_new(size);
    ss_fft_forward(fft, samples, windowed ? window : NULL, re, im);
    ss_fft_power(fft, samples, windowed ? window : NULL, power);
    for (size_t bin = 0; bin < bins; bin++) {
        const double step_re = cos(2 * SS_PI * bin / size), step_im = -sin(2 * SS_PI * bin / size);
        double sum_re = 0, sum_im = 0;
        for (size_t i = size; i--;) {
            const double next_re = sum_re * step_re - sum_im * step_im + samples[i] * window[i];
            sum_im = sum_re * step_im + sum_im * step_re;
            sum_re = next_re;
        }
        CHECK_NEAR(re[bin], sum_re, 1e-6 * sqrt(size));
        CHECK_NEAR(im[bin], sum_im, 1e-6 * sqrt(size));
        CHECK_NEAR(power[bin], sum_re * sum_re + sum_im * sum_im, 2e-6 * size);
    }
    ss_fft_free(fft);
    free(samples), free(window), free(re), free(im), free(power);
}

static void bank_matches_dense_sums(size_t bands, size_t bins)
{
    float *weights = noise(bands * bins, bands), *spectrum = noise(bins, 5), *sums = noise(bands, 6);
    for (size_t band = 0; band < bands; band++)
        for (size_t bin = 0; bin < bins; bin++)
            if (band && (bin < band * 7 % bins || bin > band * 13 % bins))
                weights[band * bins + bin] = 0;
    ss_bank *bank = ss_bank_new(weights, bands, bins);
    ss_bank_apply(bank, spectrum, sums);
    for (size_t band = 0; band < bands; band++)
        CHECK_NEAR(sums[band], ss_dot(weights + band * bins, spectrum, bins), 1e-4);
    ss_bank_free(bank);
    free(weights), free(spectrum), free(sums);
}

static void no_mel_band_is_empty(void)
{
    float flat[32], sums[128];
    for (size_t bin = 0; bin < 32; bin++)
        flat[bin] = 1;
    ss_bank *bank = ss_mel_bank_new(64, 128, 0, 22050, SS_MEL_UNIT_PEAK);
    ss_bank_apply(bank, flat, sums);
    for (size_t band = 0; band < 128; band++)
        CHECK(sums[band] > 0);
    ss_bank_free(bank);
}

static void log_and_exp_match_the_library(void)
{
    for (float x = FLT_MIN; x < FLT_MAX / 2; x *= 1.003f)
        CHECK_NEAR(ss_log(x), log(x), 3e-7 * fmax(fabs(log(x)), 0.3));
    for (float x = -87; x < 88; x += 0.01f)
        CHECK_NEAR(ss_exp(x) / exp(x), 1, 1e-5);
    CHECK(isfinite(ss_log(0)) && isfinite(ss_exp(NAN)) && isfinite(ss_exp(INFINITY)));
}

static void the_guard_flushes_and_restores(void)
{
    volatile float smallest = FLT_MIN, half;
    const ss_float_mode outer = ss_denormals_off();
    ss_denormals_restore(ss_denormals_off());
    half = smallest / 2;
    ss_denormals_restore(outer);
    CHECK(half == 0 || !SS_FLUSH_BITS);
    half = smallest / 2;
    CHECK(half > 0);
}

int main(void)
{
    for (size_t size = SS_FFT_MIN_SIZE; size <= SS_FFT_MAX_SIZE; size *= 2) {
        fft_matches_the_definition(size, false);
        fft_matches_the_definition(size, true);
    }
    CHECK(!ss_fft_new(0) && !ss_fft_new(32) && !ss_fft_new(500) && !ss_fft_new(16384));
    for (size_t bands = 1; bands < 30; bands++)
        bank_matches_dense_sums(bands, 8 * (bands % 5 + 1));
    no_mel_band_is_empty();
    CHECK(!ss_mel_bank_new(512, 0, 0, 8000, SS_MEL_UNIT_AREA));
    CHECK(!ss_mel_bank_new(512, 40, NAN, 8000, SS_MEL_UNIT_AREA));
    CHECK(!ss_mel_bank_new(512, 40, 0, 30000, SS_MEL_UNIT_AREA) && !ss_mel_bank_new(6, 40, 0, 8000, SS_MEL_UNIT_AREA));
    log_and_exp_match_the_library();
    the_guard_flushes_and_restores();
    return 0;
}
