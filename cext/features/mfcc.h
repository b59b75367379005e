/* The orthonormal DCT-II of a block's mel energies in dB, as in librosa. */
#ifndef SS_FEATURES_MFCC_H
#define SS_FEATURES_MFCC_H

#include "features/series.h"

typedef struct ss_mfcc ss_mfcc;

/* `count` is at most `mel_bands`, and that at most SS_MAX_MEL_BANDS. NULL when memory runs out. */
ss_mfcc *ss_mfcc_new(size_t mel_bands, size_t count);
void ss_mfcc_free(ss_mfcc *mfcc);

/* Takes a block's power spectrum. Values past the first `count` coefficients may be overwritten. */
void ss_mfcc_measure(ss_mfcc *mfcc, const float *power, float coefficients[SS_MAX_MEL_BANDS]);

#endif
