#include "features/meter.h"

#include "api/frontend.h"
#include "dsp/fft.h"
#include "dsp/memory.h"
#include "dsp/window.h"
#include "features/bark.h"
#include "features/mfcc.h"
#include "features/peaks.h"
#include "features/pitch.h"
#include "features/shape.h"
#include "features/statistics.h"

#define BINS (SS_BLOCK_SIZE / 2 + 1)
#define MAX_PEAKS (SS_FFT_MAX_SIZE / 4)
#define WANT_SPECTRAL (SS_WANT_SPECTRAL_MOMENTS | SS_WANT_SHAPE | SS_WANT_BARK)
#define ALIGNED _Alignas(64)

/* The longer window that slides by blocks, for pitch and peaks. */
typedef struct {
    ss_fft *fft;     /* NULL if no peaks are needed */
    ss_pitch *pitch; /* NULL if no f0 is needed */
    ALIGNED float samples[SS_FFT_MAX_SIZE], window[SS_FFT_MAX_SIZE], power[SS_FFT_MAX_SIZE / 2 + 1];
    ALIGNED float lists[4][MAX_PEAKS + SS_STRIDE];
} long_window;

struct ss_meter {
    ss_wanted wanted;
    ss_feature_settings settings;
    ss_series domains[SS_DOMAIN_COUNT];
    ss_domain spectral_domain;
    bool needs_spectrum;
    /* Each is NULL if no wanted feature needs it. */
    ss_fft *fft;
    ss_mfcc *mfcc;
    long_window *longer;
    ss_frontend *frontend;
    ss_frame frame;
    ALIGNED float block[SS_BLOCK_SIZE + SS_STRIDE], window[SS_BLOCK_SIZE];
    ALIGNED float power[BINS], spectrum[BINS + SS_STRIDE], hz[BINS + SS_STRIDE];
    ALIGNED float scalars[SS_FEATURE_COUNT], bark[SS_BARK_BANDS], coefficients[SS_MAX_MEL_BANDS];
};

static bool within(float value, float least, float most)
{
    return least <= value && value <= most;
}

static bool are_valid(const ss_feature_settings *settings)
{
    const int size = settings->pitch_window_samples;
    return (unsigned)settings->domain < SS_DOMAIN_COUNT && (unsigned)settings->spectrum < SS_SPECTRUM_COUNT &&
           (unsigned)settings->window < SS_WINDOW_COUNT && within(settings->rolloff_share, 0, 1) &&
           1 <= settings->mfcc_count && settings->mfcc_count <= settings->mel_bands &&
           settings->mel_bands <= SS_MAX_MEL_BANDS && SS_BLOCK_SIZE < size && size <= SS_FFT_MAX_SIZE &&
           !(size & (size - 1)) && within(settings->pitch_threshold, 0, 1) && within(settings->peak_threshold, 0, 1) &&
           within(settings->harmonic_tolerance, 0, 0.5f);
}

static bool add_long_window(ss_meter *meter, bool needs_pitch, bool needs_peaks)
{
    const size_t size = (size_t)meter->settings.pitch_window_samples;
    long_window *longer = meter->longer = ss_allocate(sizeof *longer);
    if (!longer)
        return false;
    ss_window_fill(meter->settings.window, longer->window, size);
    meter->domains[SS_DOMAIN_PEAK] = (ss_series){.values = longer->lists[0], .hz = longer->lists[1]};
    meter->domains[SS_DOMAIN_HARMONIC] = (ss_series){.values = longer->lists[2], .hz = longer->lists[3]};
    return (!needs_pitch || (longer->pitch = ss_pitch_new(size))) && (!needs_peaks || (longer->fft = ss_fft_new(size)));
}

static bool add_stages(ss_meter *meter)
{
    const ss_wanted wanted = meter->wanted;
    const ss_feature_settings *settings = &meter->settings;
    bool reads[SS_DOMAIN_COUNT] = {false};
    reads[settings->domain] = wanted & SS_WANT_STATISTICS;
    reads[meter->spectral_domain] |= (wanted & WANT_SPECTRAL) != 0;
    const bool needs_pitched_peaks = reads[SS_DOMAIN_HARMONIC] || wanted & SS_WANT_RANGE(INHARMONICITY, ODD_EVEN_RATIO);
    const bool needs_pitch = needs_pitched_peaks || wanted & SS_WANT(F0);
    const bool needs_peaks = needs_pitched_peaks || reads[SS_DOMAIN_PEAK];
    const bool needs_mfcc = wanted & SS_WANT(MFCC);
    meter->needs_spectrum = reads[SS_DOMAIN_FREQUENCY];
    if ((needs_mfcc || meter->needs_spectrum) && !(meter->fft = ss_fft_new(SS_BLOCK_SIZE)))
        return false;
    if (needs_mfcc && !(meter->mfcc = ss_mfcc_new((size_t)settings->mel_bands, (size_t)settings->mfcc_count)))
        return false;
    if (wanted & SS_WANT_RANGE(CHROMA, LOG_MEL) && !(meter->frontend = ss_frontend_new()))
        return false;
    return !(needs_pitch || needs_peaks) || add_long_window(meter, needs_pitch, needs_peaks);
}

ss_meter *ss_meter_new(ss_wanted wanted, const ss_feature_settings *settings)
{
    ss_meter *meter = are_valid(settings) ? ss_allocate(sizeof *meter) : NULL;
    if (!meter)
        return NULL;
    meter->wanted = wanted;
    meter->settings = *settings;
    meter->spectral_domain = settings->domain == SS_DOMAIN_TIME ? SS_DOMAIN_FREQUENCY : settings->domain;
    meter->domains[SS_DOMAIN_TIME] = (ss_series){.values = meter->block, .count = SS_BLOCK_SIZE};
    meter->domains[SS_DOMAIN_FREQUENCY] = (ss_series){.values = meter->spectrum, .hz = meter->hz, .count = BINS};
    for (size_t bin = 0; bin < BINS; bin++)
        meter->hz[bin] = (float)bin * SS_SAMPLE_RATE / SS_BLOCK_SIZE;
    ss_describe_frequencies(&meter->domains[SS_DOMAIN_FREQUENCY]);
    ss_window_fill(settings->window, meter->window, SS_BLOCK_SIZE);
    if (add_stages(meter))
        return meter;
    ss_meter_free(meter);
    return NULL;
}

void ss_meter_free(ss_meter *meter)
{
    if (!meter)
        return;
    if (meter->longer) {
        ss_fft_free(meter->longer->fft);
        ss_pitch_free(meter->longer->pitch);
        ss_release(meter->longer);
    }
    ss_fft_free(meter->fft);
    ss_mfcc_free(meter->mfcc);
    ss_frontend_free(meter->frontend);
    ss_release(meter);
}

const float *ss_meter_values(const ss_meter *meter, ss_feature feature, size_t *width)
{
#define ARRAY(values) (*width = sizeof(values) / sizeof(float), (values))
    switch (feature) {
    case SS_FEATURE_BARK:
        return ARRAY(meter->bark);
    case SS_FEATURE_CHROMA:
        return ARRAY(meter->frame.chroma);
    case SS_FEATURE_BASS_CHROMA:
        return ARRAY(meter->frame.bass_chroma);
    case SS_FEATURE_ONSET:
        return ARRAY(meter->frame.onset);
    case SS_FEATURE_LOG_MEL:
        return ARRAY(meter->frame.bands_db);
    case SS_FEATURE_MFCC:
        *width = (size_t)meter->settings.mfcc_count;
        return meter->coefficients;
    case SS_FEATURE_SAMPLES:
        *width = SS_BLOCK_SIZE;
        return meter->block;
    default:
        *width = 1;
        return meter->scalars + feature;
    }
#undef ARRAY
}

static void step_long_window(ss_meter *meter)
{
    long_window *longer = meter->longer;
    const ss_feature_settings *settings = &meter->settings;
    const size_t size = (size_t)settings->pitch_window_samples, kept = size - SS_BLOCK_SIZE;
    memmove(longer->samples, longer->samples + SS_BLOCK_SIZE, kept * sizeof(float));
    memcpy(longer->samples + kept, meter->block, SS_BLOCK_SIZE * sizeof(float));
    const float f0_hz = longer->pitch ? ss_pitch_measure(longer->pitch, longer->samples, settings->pitch_threshold) : 0;
    meter->scalars[SS_FEATURE_F0] = f0_hz;
    if (!longer->fft)
        return;
    ss_series *peaks = &meter->domains[SS_DOMAIN_PEAK], *harmonics = &meter->domains[SS_DOMAIN_HARMONIC];
    ss_fft_power(longer->fft, longer->samples, longer->window, longer->power);
    ss_find_peaks(longer->power, size, settings->peak_threshold, peaks);
    ss_scale_spectrum(settings->spectrum, peaks->values, peaks->count, peaks->values);
    ss_find_harmonics(peaks, f0_hz, settings->harmonic_tolerance, harmonics);
    if (settings->domain >= SS_DOMAIN_PEAK)
        ss_describe_frequencies(&meter->domains[settings->domain]);
    if (meter->wanted & SS_WANT(INHARMONICITY))
        meter->scalars[SS_FEATURE_INHARMONICITY] = ss_inharmonicity(peaks, f0_hz);
    if (meter->wanted & SS_WANT(ODD_EVEN_RATIO))
        meter->scalars[SS_FEATURE_ODD_EVEN_RATIO] = ss_odd_even_ratio(harmonics, f0_hz);
}

static void step_music(ss_meter *meter)
{
    ss_frontend_push(meter->frontend, meter->block, &meter->frame);
    /* Against full scale, since a feature should not drift with the front end's reference. */
    for (size_t band = 0; band < SS_FRAME_BANDS; band++)
        meter->frame.bands_db[band] += meter->frame.reference_dbfs;
}

static void clean(const float *restrict samples, float *restrict block)
{
    for (size_t i = 0; i < SS_BLOCK_SIZE; i++)
        block[i] = ss_clean(samples[i]);
}

/* Asks for one quarter of the block that follows in memory. The stages are too long for the processor to read ahead
 * by itself, and it stalls if asked for all at once. An address past the caller's array is harmless. */
SS_INLINE void prefetch(const float *block, size_t quarter)
{
    const size_t bytes = SS_BLOCK_SIZE * sizeof *block, line = 64;
    SS_UNROLL for (size_t offset = 0; offset < bytes / 4; offset += line)
        __builtin_prefetch((const void *)((uintptr_t)block + bytes + quarter * bytes / 4 + offset));
}

void ss_meter_push(ss_meter *meter, const float *block)
{
    const ss_wanted wanted = meter->wanted;
    const ss_series *spectrum = &meter->domains[meter->spectral_domain];
    clean(block, meter->block);
    prefetch(block, 0);
    if (meter->fft)
        ss_fft_power(meter->fft, meter->block, meter->window, meter->power);
    prefetch(block, 1);
    if (meter->needs_spectrum)
        ss_scale_spectrum(meter->settings.spectrum, meter->power, BINS, meter->spectrum);
    if (wanted & SS_WANT(ZCR))
        meter->scalars[SS_FEATURE_ZCR] = ss_zero_crossing_rate(&meter->domains[SS_DOMAIN_TIME]);
    prefetch(block, 2);
    if (meter->mfcc)
        ss_mfcc_measure(meter->mfcc, meter->power, meter->coefficients);
    if (meter->longer)
        step_long_window(meter);
    if (meter->frontend)
        step_music(meter);
    if (wanted & SS_WANT_STATISTICS)
        ss_measure_statistics(&meter->domains[meter->settings.domain], wanted, meter->scalars);
    prefetch(block, 3);
    if (wanted & (SS_WANT_SPECTRAL_MOMENTS | SS_WANT_SHAPE)) {
        const float total = ss_measure_spectral_moments(spectrum, wanted, meter->scalars);
        ss_measure_shape(spectrum, total, meter->settings.rolloff_share, wanted, meter->scalars);
    }
    if (wanted & SS_WANT_BARK)
        ss_measure_bark(spectrum, wanted, meter->bark, meter->scalars);
}

void ss_meter_reset(ss_meter *meter)
{
    if (meter->longer)
        memset(meter->longer->samples, 0, sizeof meter->longer->samples);
    if (meter->frontend)
        ss_frontend_gap(meter->frontend);
}
