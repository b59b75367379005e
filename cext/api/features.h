/* Named features of each block of samples; docs/features.md defines them.
 *
 * NaN, infinity and samples 120 dB over full scale count as 0, and every value written is finite. The results do not
 * depend on how the samples are divided among calls. */
#ifndef SS_API_FEATURES_H
#define SS_API_FEATURES_H

#include "api/core.h"

#define SS_MAX_MEL_BANDS 128

typedef enum {
    SS_FEATURE_MEAN,
    SS_FEATURE_VARIANCE,
    SS_FEATURE_STANDARD_DEVIATION,
    SS_FEATURE_AVERAGE_DEVIATION,
    SS_FEATURE_SKEWNESS,
    SS_FEATURE_KURTOSIS,
    SS_FEATURE_RMS,
    SS_FEATURE_NONZERO_COUNT,
    SS_FEATURE_ZCR,
    SS_FEATURE_F0,
    SS_FEATURE_CENTROID,
    SS_FEATURE_SPECTRAL_VARIANCE,
    SS_FEATURE_SPECTRAL_STANDARD_DEVIATION,
    SS_FEATURE_SPECTRAL_AVERAGE_DEVIATION,
    SS_FEATURE_SPECTRAL_SKEWNESS,
    SS_FEATURE_SPECTRAL_KURTOSIS,
    SS_FEATURE_SPREAD,
    SS_FEATURE_SLOPE,
    SS_FEATURE_ROLLOFF,
    SS_FEATURE_IRREGULARITY_K,
    SS_FEATURE_IRREGULARITY_J,
    SS_FEATURE_FLATNESS,
    SS_FEATURE_TONALITY,
    SS_FEATURE_SPECTRAL_MIN,
    SS_FEATURE_SPECTRAL_MAX,
    SS_FEATURE_CREST,
    SS_FEATURE_BARK,
    SS_FEATURE_LOUDNESS,
    SS_FEATURE_SHARPNESS,
    SS_FEATURE_MFCC,
    SS_FEATURE_INHARMONICITY,
    SS_FEATURE_ODD_EVEN_RATIO,
    SS_FEATURE_CHROMA, /* these four come from the front end of the live analysis, which has no settings */
    SS_FEATURE_BASS_CHROMA,
    SS_FEATURE_ONSET,
    SS_FEATURE_LOG_MEL,
    SS_FEATURE_SAMPLES, /* the cleaned block itself, for features that the caller computes */
    SS_FEATURE_COUNT
} ss_feature;

typedef enum { SS_DOMAIN_TIME, SS_DOMAIN_FREQUENCY, SS_DOMAIN_PEAK, SS_DOMAIN_HARMONIC, SS_DOMAIN_COUNT } ss_domain;

typedef enum {
    SS_SPECTRUM_MAGNITUDE,
    SS_SPECTRUM_LOG_MAGNITUDE,
    SS_SPECTRUM_POWER,
    SS_SPECTRUM_LOG_POWER,
    SS_SPECTRUM_COUNT
} ss_spectrum;

typedef struct {
    ss_domain domain;
    ss_spectrum spectrum;
    ss_window window;
    float rolloff_share;      /* 0 to 1 */
    int mel_bands;            /* 1 to SS_MAX_MEL_BANDS */
    int mfcc_count;           /* 1 to mel_bands */
    int pitch_window_samples; /* a power of two from 1024 to 8192; also the window of the peaks */
    float pitch_threshold;    /* 0 to 1: the most aperiodicity that still counts as pitched */
    float peak_threshold;     /* 0 to 1: the least magnitude of a peak, against the highest */
    float harmonic_tolerance; /* 0 to 0.5: how far from a multiple of f0 a harmonic may lie, against f0 */
} ss_feature_settings;

typedef struct ss_extractor ss_extractor;

/* NULL for no features, a feature given twice or a bad setting, or when memory runs out. */
ss_extractor *ss_extractor_new(const ss_feature *features, size_t count, const ss_feature_settings *settings);
void ss_extractor_free(ss_extractor *extractor);

/* The floats in a row: each feature's columns, in the order given. */
size_t ss_extractor_dimensions(const ss_extractor *extractor);

/* The columns of one feature, or 0 if it was not asked for. */
size_t ss_extractor_width(const ss_extractor *extractor, ss_feature feature);

/* The rows that the next `sample_count` samples will give. */
size_t ss_extractor_rows_for(const ss_extractor *extractor, size_t sample_count);

/* Writes a row for each block that these samples complete, keeps the rest of them, and returns the number of rows. */
size_t ss_extractor_process(ss_extractor *extractor, const float *samples, size_t sample_count, float *rows);

/* Drops the unfinished block and empties the longer windows, as after a gap in the audio. */
void ss_extractor_reset(ss_extractor *extractor);

#endif
