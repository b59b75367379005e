/* The default feature: loudness, timbre, harmony and rhythm, scaled to weigh about alike in music.
 * A constant gain shifts the two levels by a constant and changes nothing else. */
#ifndef SS_ENGINE_MIXTURE_H
#define SS_ENGINE_MIXTURE_H

#include "api/engine.h"

enum {
    SS_MIXTURE_LEVEL,
    SS_MIXTURE_BASS,
    SS_MIXTURE_TIMBRE,
    SS_MIXTURE_HARMONY = SS_MIXTURE_TIMBRE + 6,
    SS_MIXTURE_RHYTHM = SS_MIXTURE_HARMONY + 6,
};

typedef struct {
    float timbre[SS_MIXTURE_HARMONY - SS_MIXTURE_TIMBRE][SS_MUSIC_BANDS];
    float harmony[SS_MIXTURE_RHYTHM - SS_MIXTURE_HARMONY][SS_MUSIC_PITCH_CLASSES];
    float row[SS_MIXTURE_DIMENSIONS];
} ss_mixture;

void ss_mixture_init(ss_mixture *mixture);

/* Updates `row`. */
void ss_mixture_step(ss_mixture *mixture, const ss_music_frame *frame);

/* The kind of a change between two mean rows. */
ss_kind ss_mixture_kind(const float *before, const float *after);

#endif
