#include <string.h>

#include "api/features.h"
#include "dsp/maths.h"
#include "tests/check.h"

#define BLOCKS 24
#define SAMPLES (BLOCKS * SS_BLOCK_SIZE)

static const ss_feature_settings defaults = {
    SS_DOMAIN_TIME, SS_SPECTRUM_MAGNITUDE, SS_WINDOW_HANN, 0.85f, 40, 13, 2048, 0.15f, 0.03f, 0.2f,
};

static size_t below(uint64_t *seed, size_t limit)
{
    return (size_t)((test_noise(seed) + 1) / 2 * (float)limit) % limit;
}

static void a_tone_has_its_known_values(void)
{
    static float samples[SAMPLES];
    const double hz = 10.0 * SS_SAMPLE_RATE / SS_BLOCK_SIZE;
    for (size_t i = 0; i < SAMPLES; i++)
        samples[i] = (float)(0.5 * sin(2 * SS_PI * hz * (double)i / SS_SAMPLE_RATE + 1));
    const ss_feature features[] = {SS_FEATURE_CENTROID, SS_FEATURE_SPREAD, SS_FEATURE_F0,      SS_FEATURE_RMS,
                                   SS_FEATURE_KURTOSIS, SS_FEATURE_CREST,  SS_FEATURE_ROLLOFF, SS_FEATURE_ZCR};
    const double expected[] = {hz, hz / 10 * sqrt(0.5), hz, 0.5 * sqrt(0.5), -1.5, 257 / 2.0, 1.1 * hz, 20 / 512.0};
    float rows[BLOCKS][8];
    ss_extractor *extractor = ss_extractor_new(features, 8, &defaults);
    CHECK(ss_extractor_process(extractor, samples, SAMPLES, rows[0]) == BLOCKS);
    for (size_t i = 0; i < 8; i++)
        CHECK_NEAR(rows[BLOCKS - 1][i] / expected[i], 1, features[i] == SS_FEATURE_SPREAD ? 0.05 : 1e-3);
    ss_extractor_free(extractor);
}

static void fill_with_hostile_samples(float *samples, uint64_t *seed)
{
    const float gains[] = {1, 0, 1e-42f, 1e-20f, 1e-10f, SS_SAMPLE_LIMIT, 3e38f};
    const float specials[] = {NAN, INFINITY, -INFINITY};
    for (size_t i = 0; i < SAMPLES;) {
        const float gain = gains[below(seed, 7)];
        const size_t kind = below(seed, 5), period = 2 + below(seed, 1 + below(seed, 900));
        for (size_t left = below(seed, 6000); left && i < SAMPLES; left--, i++) {
            const float shapes[] = {test_noise(seed), 1, i % period == 0, i % period < period / 2 ? 1 : -1,
                                    i % period ? test_noise(seed) : specials[i % 3]};
            samples[i] = gain * shapes[kind];
        }
    }
}

static void any_input_gives_finite_rows_whatever_the_chunks(uint64_t seed)
{
    static float samples[SAMPLES];
    fill_with_hostile_samples(samples, &seed);
    ss_feature_settings settings = {
        (ss_domain)below(&seed, SS_DOMAIN_COUNT), (ss_spectrum)below(&seed, SS_SPECTRUM_COUNT),
        (ss_window)below(&seed, SS_WINDOW_COUNT), (float)below(&seed, 5) / 4,
        1 + (int)below(&seed, SS_MAX_MEL_BANDS), 1, 1024 << below(&seed, 4),
        (float)below(&seed, 5) / 4, (float)below(&seed, 3) / 2, (float)below(&seed, 3) / 4,
    };
    settings.mfcc_count += (int)below(&seed, (size_t)settings.mel_bands);
    ss_feature features[SS_FEATURE_COUNT];
    size_t count = 0;
    for (size_t i = 0, rarity = 1 + below(&seed, 12); i < SS_FEATURE_COUNT; i++)
        if (!below(&seed, rarity) || (!count && i == SS_FEATURE_COUNT - 1))
            features[count++] = (ss_feature)i;

    ss_extractor *whole = ss_extractor_new(features, count, &settings);
    ss_extractor *chunked = ss_extractor_new(features, count, &settings);
    const size_t dimensions = ss_extractor_dimensions(whole), bytes = BLOCKS * dimensions * sizeof(float);
    float *expected = malloc(bytes), *rows = malloc(bytes);
    ss_extractor_reset(whole);
    CHECK(ss_extractor_process(whole, samples, SAMPLES, expected) == BLOCKS);
    for (size_t i = 0; i < BLOCKS * dimensions; i++)
        CHECK(isfinite(expected[i]));
    ss_extractor_process(chunked, samples, 100, rows);
    ss_extractor_reset(chunked);
    for (size_t at = 0, written = 0, size; at < SAMPLES; at += size) {
        size = below(&seed, SAMPLES - at < 1500 ? SAMPLES - at + 1 : 1500);
        const size_t promised = ss_extractor_rows_for(chunked, size);
        CHECK(ss_extractor_process(chunked, samples + at, size, rows + written * dimensions) == promised);
        written += promised;
    }
    CHECK(!memcmp(rows, expected, bytes));
    free(expected), free(rows);
    ss_extractor_free(whole), ss_extractor_free(chunked);
}

#define CHECK_REFUSED(field, value)                     \
    do {                                                \
        ss_feature_settings settings = defaults;        \
        settings.field = value;                         \
        CHECK(!ss_extractor_new(twice, 1, &settings)); \
    } while (0)

static void bad_arguments_are_refused(void)
{
    const ss_feature twice[] = {SS_FEATURE_MFCC, SS_FEATURE_MFCC}, unknown = SS_FEATURE_COUNT;
    CHECK(!ss_extractor_new(twice, 0, &defaults));
    CHECK(!ss_extractor_new(twice, 2, &defaults));
    CHECK(!ss_extractor_new(&unknown, 1, &defaults));
    CHECK_REFUSED(domain, SS_DOMAIN_COUNT);
    CHECK_REFUSED(spectrum, SS_SPECTRUM_COUNT);
    CHECK_REFUSED(window, SS_WINDOW_COUNT);
    CHECK_REFUSED(rolloff_share, NAN);
    CHECK_REFUSED(mel_bands, SS_MAX_MEL_BANDS + 1);
    CHECK_REFUSED(mfcc_count, 0);
    CHECK_REFUSED(mfcc_count, 41);
    CHECK_REFUSED(pitch_window_samples, 512);
    CHECK_REFUSED(pitch_window_samples, 3000);
    CHECK_REFUSED(pitch_threshold, 2);
    CHECK_REFUSED(peak_threshold, -1);
    CHECK_REFUSED(harmonic_tolerance, INFINITY);
}

int main(void)
{
    a_tone_has_its_known_values();
    for (uint64_t seed = 1; seed <= 300; seed++)
        any_input_gives_finite_rows_whatever_the_chunks(seed * 0x9e3779b97f4a7c15u);
    bad_arguments_are_refused();
    return 0;
}
