#include "engine/mixture.h"

#include "dsp/maths.h"
#include "dsp/vector.h"

enum { TIMBRES = SS_MIXTURE_HARMONY - SS_MIXTURE_TIMBRE, HARMONIES = SS_MIXTURE_RHYTHM - SS_MIXTURE_HARMONY };

/* What counts as one unit. Smaller gives that group more say in the merge. */
static const float LEVEL_UNIT_DB = 7, BASS_UNIT_DB = 14, TIMBRE_UNIT_DB = 5, HARMONY_UNIT = 1.6f, ONSET_UNIT_DB = 0.5f;
/* Onsets are smoothed over 0.4 s into a density. Longer is steadier, and puts edges later. */
static const float ONSET_RATE = 0.03f;
/* Stands in for the reference until the first sound, so that opening silence is no deeper than any other. */
static const float LOWEST_REFERENCE_DBFS = -90;
/* Smaller steps would call a quiet passage silence, and a thinner bass line a break. */
static const float SILENCE_STEP_DB = 35, BASS_STEP_DB = 8, LEVEL_STEP_DB = 1.5f;

void ss_mixture_init(ss_mixture *mixture)
{
    *mixture = (ss_mixture){0};
    for (int order = 0; order < TIMBRES; order++)
        for (int band = 0; band < SS_MUSIC_BANDS; band++)
            mixture->timbre[order][band] = (float)(cos(SS_PI * (order + 1) * (band + 0.5) / SS_MUSIC_BANDS) *
                                                   sqrt(2) / SS_MUSIC_BANDS / TIMBRE_UNIT_DB);
    /* The circles of fifths, minor thirds and major thirds, on which related chords lie close together. */
    static const int turns[HARMONIES / 2] = {7, 3, 4};
    for (int axis = 0; axis < HARMONIES; axis++)
        for (int pitch = 0; pitch < SS_MUSIC_PITCH_CLASSES; pitch++) {
            double angle = 2 * SS_PI * turns[axis / 2] * pitch / SS_MUSIC_PITCH_CLASSES;
            mixture->harmony[axis][pitch] = (float)((axis % 2 ? sin(angle) : cos(angle)) / HARMONY_UNIT);
        }
}

void ss_mixture_step(ss_mixture *mixture, const ss_music_frame *frame)
{
    float *row = mixture->row;
    const float *bands = frame->bands_db, reference = ss_max(frame->reference_dbfs, LOWEST_REFERENCE_DBFS);
    row[SS_MIXTURE_LEVEL] = (frame->level_db + reference) / LEVEL_UNIT_DB;
    row[SS_MIXTURE_BASS] = (ss_max(ss_max(bands[0], bands[1]), ss_max(bands[2], bands[3])) + reference) / BASS_UNIT_DB;
    for (int order = 0; order < TIMBRES; order++)
        row[SS_MIXTURE_TIMBRE + order] = ss_dot(mixture->timbre[order], bands, SS_MUSIC_BANDS);
    for (int axis = 0; axis < HARMONIES; axis++)
        row[SS_MIXTURE_HARMONY + axis] = ss_dot(mixture->harmony[axis], frame->chroma, SS_MUSIC_PITCH_CLASSES);
    for (int half = 0; half < 2; half++) {
        float onset = (frame->onset[2 * half] + frame->onset[2 * half + 1]) / (2 * ONSET_UNIT_DB);
        row[SS_MIXTURE_RHYTHM + half] += ONSET_RATE * (onset - row[SS_MIXTURE_RHYTHM + half]);
    }
}

void ss_mixture_process(const float *previous_row, const ss_music_frame *frames, size_t count, float *rows)
{
    ss_mixture mixture;
    ss_mixture_init(&mixture);
    if (previous_row)
        memcpy(mixture.row, previous_row, sizeof mixture.row);
    for (size_t block = 0; block < count; block++) {
        ss_mixture_step(&mixture, frames + block);
        memcpy(rows + block * SS_MIXTURE_DIMENSIONS, mixture.row, sizeof mixture.row);
    }
}

ss_kind ss_mixture_kind(const float *before, const float *after)
{
    float level_db = (after[SS_MIXTURE_LEVEL] - before[SS_MIXTURE_LEVEL]) * LEVEL_UNIT_DB;
    float bass_db = (after[SS_MIXTURE_BASS] - before[SS_MIXTURE_BASS]) * BASS_UNIT_DB;
    if (fabsf(level_db) > SILENCE_STEP_DB)
        return level_db > 0 ? SS_KIND_START : SS_KIND_SILENCE;
    if (bass_db > BASS_STEP_DB && level_db > LEVEL_STEP_DB)
        return SS_KIND_DROP;
    return bass_db < -BASS_STEP_DB && level_db < -LEVEL_STEP_DB ? SS_KIND_BREAK : SS_KIND_CHANGE;
}
