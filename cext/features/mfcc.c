#include "features/mfcc.h"

#include "dsp/bank.h"
#include "dsp/memory.h"

/* -100 dB, librosa's floor: under the noise of 16-bit audio. */
#define FLOOR_ENERGY 1e-10f

struct ss_mfcc {
    ss_bank *bank;
    size_t padded_bands, count;
    ss_vector logs[SS_MAX_MEL_BANDS / SS_LANES];
    ss_vector cosines[]; /* four coefficients side by side, in the order of their use */
};

ss_mfcc *ss_mfcc_new(size_t mel_bands, size_t count)
{
    const size_t vectors = (mel_bands + SS_LANES - 1) / SS_LANES;
    ss_mfcc *mfcc = ss_allocate(sizeof *mfcc + (count + 3) * vectors * sizeof(ss_vector));
    if (!mfcc || !(mfcc->bank = ss_mel_bank_new(SS_BLOCK_SIZE, mel_bands, 0, SS_SAMPLE_RATE / 2, SS_MEL_UNIT_AREA))) {
        ss_release(mfcc);
        return NULL;
    }
    mfcc->padded_bands = vectors * SS_LANES;
    mfcc->count = count;
    for (size_t k = 0; k < count; k++)
        for (size_t band = 0; band < mel_bands; band++) {
            const double scale = SS_DECIBELS_PER_LOG * sqrt((k ? 2.0 : 1.0) / (double)mel_bands);
            const double angle = SS_PI * (double)k * ((double)band + 0.5) / (double)mel_bands;
            const size_t vector = (k / 4 * vectors + band / SS_LANES) * 4 + k % 4;
            mfcc->cosines[vector][band % SS_LANES] = (float)(scale * cos(angle));
        }
    return mfcc;
}

void ss_mfcc_free(ss_mfcc *mfcc)
{
    if (mfcc)
        ss_bank_free(mfcc->bank);
    ss_release(mfcc);
}

void ss_mfcc_measure(ss_mfcc *mfcc, const float *power, float coefficients[SS_MAX_MEL_BANDS])
{
    const size_t bands = mfcc->padded_bands, count = mfcc->count;
    float *logs = (float *)mfcc->logs;
    ss_bank_apply(mfcc->bank, power, logs);
    for (size_t band = 0; band < bands; band++)
        logs[band] = ss_log(ss_max(logs[band], FLOOR_ENERGY));
    const ss_vector *cosines = mfcc->cosines;
    for (size_t first = 0; first < count; first += 4) {
        ss_vector sums[4] = {{0}};
        for (size_t band = 0; band < bands; band += SS_LANES, cosines += 4)
            SS_UNROLL for (size_t k = 0; k < 4; k++)
                sums[k] = ss_add_products(sums[k], cosines[k], ss_load(logs + band));
        ss_sum_four(sums[0], sums[1], sums[2], sums[3], coefficients + first);
    }
}
