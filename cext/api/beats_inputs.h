/* What the beat tracker's two networks are given, for the script that fits them. */
#ifndef SS_API_BEATS_INPUTS_H
#define SS_API_BEATS_INPUTS_H

#include "api/music.h"

/* The pulse network takes one step for so many blocks. */
#define SS_PULSE_STEP_BLOCKS 2
#define SS_PULSE_INPUTS 112
#define SS_BAR_INPUTS 96

/* Writes a row of SS_PULSE_INPUTS for each whole step. */
void ss_pulse_inputs(const ss_music_frame *frames, size_t count, float *rows);

/* `beats` counts the beats up to each block's end, with their fractions, and starts between 0 and 1.
 * Writes a row of SS_BAR_INPUTS for each beat from number 0 on, at most `count`, and returns how many. */
size_t ss_bar_inputs(const ss_music_frame *frames, const double *beats, size_t count, float *rows);

#endif
