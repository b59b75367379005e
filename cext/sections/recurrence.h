/* How far the sound at each recent mark lies from the sound at every lag of the last three minutes.
 *
 * Lags are in time and not in beats, so a repetition is found even where the beat tracker has slipped. */
#ifndef SS_SECTIONS_RECURRENCE_H
#define SS_SECTIONS_RECURRENCE_H

#include "sections/timeline.h"

#define SS_HISTORY_STEPS 4096
/* A mark is known by its head: the two spans that follow it. */
#define SS_HEAD_STEPS (2 * SS_SPAN_STEPS)
/* Each lag keeps the better of two steps, which forgives a drifting tempo. */
#define SS_LAG_STEPS 2
#define SS_LAGS ((SS_HISTORY_STEPS - 32) / SS_LAG_STEPS)
#define SS_RECURRENCE_ROWS 128
/* Distances are kept in whole parts of a unit, so that sums over marks stay exact for ever. */
#define SS_DISTANCE_PARTS 48
#define SS_KEY_LANES 32

/* Starts from all zeros. */
typedef struct {
    int64_t steps, rows;
    float keys[SS_HISTORY_STEPS / SS_KEY_LANES][SS_COMPARED_SIZE][SS_KEY_LANES]; /* spans, the newest first */
    float squares[2][2 * SS_HISTORY_STEPS];                                      /* scratch */
    uint16_t totals[SS_RECURRENCE_ROWS][SS_COMPARED][SS_LAGS];                    /* over all rows before, wrapping */
} ss_recurrence;

/* The mean distance of some marks from the sound at each lag. */
typedef struct {
    int lags;    /* those that do not reach back before the stream */
    float scale; /* turns a sum into a distance */
    uint16_t sums[SS_LAGS];
} ss_profile;

typedef struct {
    int lag;
    float distance;
} ss_match;

/* Takes each step's span. */
void ss_recurrence_push(ss_recurrence *recurrence, const ss_descriptor *span);

/* Adds a row for the mark whose head has just ended. */
void ss_recurrence_add_row(ss_recurrence *recurrence, const ss_timeline *timeline);

/* The profile of the rows from `first` up to `end`, of which the first lies at `first_step`. An aspect of SS_COMPARED
 * gives the mean of both. Of more than 32 rows, the last 32 count. */
void ss_recurrence_profile(const ss_recurrence *recurrence, int64_t first, int64_t end, int64_t first_step, int aspect,
                           ss_profile *profile);

static inline int ss_lag_of(int64_t steps) { return (int)(steps / SS_LAG_STEPS); }

/* All three hold their lags within the profile. The distance at a lag is the least of it and its two neighbours. */
float ss_profile_at(const ss_profile *profile, int lag);
ss_match ss_profile_best(const ss_profile *profile, int from_lag, int to_lag);
float ss_profile_mean(const ss_profile *profile, int from_lag, int to_lag);

/* From -1 to 1: whether both repeat at the same lags. */
float ss_profile_correlation(const ss_profile *one, const ss_profile *other, int from_lag, int to_lag);

#endif
