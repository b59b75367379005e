#include "known/prints.h"

#include "api/frontend.h"
#include "dsp/maths.h"
#include "dsp/memory.h"
#include "dsp/vector.h"
#include "frontend/harmony.h"

enum {
    BINS = SS_HARMONY_SIZE / 2,
    NEIGHBOUR_SEMITONES = 4, /* on each side, for the local mean */
    REACH = SS_THIRDS * NEIGHBOUR_SEMITONES,
};

/* A stored print spans 58 Hz to 2.2 kHz, which a telephone, a codec and a room all leave some of. */
static const double LOWEST_HZ = 58.27;
/* Of the mean amplitude. Valleys deeper than this are filled by any noise, and so say nothing. */
static const float FLOOR_SHARE = 0.1f;
/* Share of the way per step. Faster would leave only onsets, which other instruments play differently. */
static const float USUAL_RATE = 0.08f;
/* A mean amplitude 70 dB under the reference is silence. */
static const float SILENCE = 3e-4f;
/* A print shorter than this, as of a steady tone, is not scaled up to full length. */
static const float LEAST_LENGTH = 0.5f;
/* Loud peaks outlast a blend, so loudness counts toward salience by this much. */
static const float LOUDNESS_SHARE = 0.3f;

bool ss_printer_init(ss_printer *printer)
{
    float *weights = ss_allocate(sizeof(float) * SS_PITCHES * BINS);
    if (!weights)
        return false;
    const double bin_hz = SS_HARMONY_RATE / SS_HARMONY_SIZE;
    for (int pitch = 0; pitch < SS_PITCHES; pitch++) {
        const double centre = LOWEST_HZ * exp2(((double)pitch / SS_THIRDS - SS_MARGIN_SEMITONES) / 12) / bin_hz;
        const double width = fmax(centre * (exp2(1.0 / 12) - 1), 1);
        for (int bin = (int)ceil(centre - width); bin < centre + width && bin < BINS; bin++)
            weights[pitch * BINS + bin] = (float)(1 - fabs(bin - centre) / width);
    }
    printer->bank = ss_bank_new(weights, SS_PITCHES, BINS);
    ss_release(weights);
    return printer->bank != NULL;
}

void ss_printer_release(ss_printer *printer)
{
    ss_bank_free(printer->bank);
}

void ss_printer_forget(ss_printer *printer)
{
    memset(printer->history, 0, sizeof printer->history);
}

void ss_printer_push(ss_printer *printer, const float *power, float reference_dbfs)
{
    ss_wide_print *print = &printer->history[printer->steps++ % SS_HISTORY_STEPS];
    float amplitudes[SS_PITCHES], padded[SS_PITCHES + 2 * REACH], *logs = padded + REACH, news[SS_PITCHES];
    ss_bank_apply(printer->bank, power, amplitudes);
    const float scale = ss_exp(-reference_dbfs / SS_DECIBELS_PER_LOG);
    float mean = 0;
    for (int pitch = 0; pitch < SS_PITCHES; pitch++)
        amplitudes[pitch] = sqrtf(amplitudes[pitch] * scale);
    for (int pitch = 0; pitch < SS_PITCHES; pitch++)
        mean += amplitudes[pitch] * (1.0f / SS_PITCHES);
    if (!(mean > SILENCE && mean < INFINITY)) {
        memset(print, 0, sizeof *print);
        memset(printer->salience, 0, sizeof printer->salience);
        for (int pitch = 0; pitch < SS_PITCHES; pitch++)
            printer->usual[pitch] *= 1 - USUAL_RATE;
        return;
    }
    for (int pitch = 0; pitch < SS_PITCHES; pitch++)
        logs[pitch] = ss_log(amplitudes[pitch] / mean + FLOOR_SHARE);
    for (int i = 1; i <= REACH; i++)
        logs[-i] = logs[0], logs[SS_PITCHES - 1 + i] = logs[SS_PITCHES - 1];
    for (int pitch = 0; pitch < SS_PITCHES; pitch++) {
        float around = 0;
        SS_UNROLL for (int step = -REACH; step <= REACH; step += SS_THIRDS)
            around += logs[pitch + step];
        news[pitch] = logs[pitch] - around * (1.0f / (2 * NEIGHBOUR_SEMITONES + 1)) - printer->usual[pitch];
        printer->usual[pitch] += USUAL_RATE * news[pitch];
        printer->salience[pitch] = news[pitch] + LOUDNESS_SHARE * logs[pitch];
    }
    const float *inner = news + SS_THIRDS * SS_MARGIN_SEMITONES;
    const float length = sqrtf(ss_dot(inner, inner, SS_THIRDS * SS_PRINT_SEMITONES) / SS_THIRDS);
    const float gain = SS_WIDE_LENGTH / ss_max(length, LEAST_LENGTH);
    for (int third = 0; third < SS_THIRDS; third++)
        for (int semitone = 0; semitone < SS_WIDE_SEMITONES; semitone++)
            print->semitones[third][semitone] =
                (int16_t)ss_clamp(gain * news[SS_THIRDS * semitone + third], -SS_WIDE_LENGTH, SS_WIDE_LENGTH);
}

static unsigned nibble_of(int16_t value)
{
    return (unsigned)lrintf(ss_clamp((float)value * SS_PRINT_LENGTH / SS_WIDE_LENGTH, -8, 7)) & 15;
}

ss_print ss_printer_store(const ss_printer *printer)
{
    const int16_t *heard = ss_printer_heard(printer, 0, 0);
    ss_print print;
    for (int i = 0; i < SS_PRINT_BYTES; i++)
        print.semitones[i] = (uint8_t)(nibble_of(heard[i]) | nibble_of(heard[SS_PRINT_BYTES + i]) << 4);
    return print;
}

float ss_stored_similarity(const ss_print *a, const ss_print *b)
{
    int16_t unpacked[SS_PRINT_SEMITONES];
    for (int i = 0; i < SS_PRINT_BYTES; i++) {
        unpacked[i] = (int16_t)(((b->semitones[i] & 15) ^ 8) - 8);
        unpacked[SS_PRINT_BYTES + i] = (int16_t)(((b->semitones[i] >> 4) ^ 8) - 8);
    }
    return ss_similarity(a, unpacked) * SS_WIDE_LENGTH / SS_PRINT_LENGTH;
}

bool ss_print_is_silent(const ss_print *print)
{
    static const ss_print silent;
    return !memcmp(print, &silent, sizeof silent);
}
