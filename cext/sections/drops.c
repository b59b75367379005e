#include "sections/drops.h"

#include "level/time.h"
#include "sections/numbers.h"

/* From the place to its judgement: one more would miss 0.1 s where the grid is a little late. */
enum { HEARD_BLOCKS = 7, HEAD_BLOCKS = HEARD_BLOCKS - SS_BASS_LAG_BLOCKS };
/* The head must stand out by the first from the mean of four bars, and by the second from every kick in three. */
static const float OVER_MEAN_DB = 9, OVER_LOUDEST_DB = 6;
/* Without a sure downbeat to vouch for it, as after a long break, it must stand out so far from both, and the
 * piece must have had such a bass before. A first entry is too often a fill. */
static const float UNVOUCHED_DB = 16;
static const float SURE_CONFIDENCE = 0.9f;
/* It must also come this near to the loud parts' level. */
static const float AUDIBLE_DB = -9;
/* A step of the first size has a strength of 0.7, and each further one of the second takes it half way to 1. */
static const float STRONG_DB = 10.5f, HALVING_DB = 9;
/* A block with so many times the usual power may begin a return. */
static const float ONSET_RATIO = 12, USUAL_RATE = 0.01f;

static bool is_sure(const ss_grid *grid)
{
    return grid->state.has_pulse && grid->state.confidence >= SURE_CONFIDENCE;
}

/* The bass often leads into a drop by a beat, and the lights are to wait for the downbeat. */
static bool is_pick_up(const ss_grid *grid, double block)
{
    const ss_beat_state *state = &grid->state;
    const double beats = state->beat - 1 + (block - state->position) / state->period;
    return is_sure(grid) && beats > state->beats_per_bar - 1.2;
}

static float judge(const ss_drop_watch *watch, const ss_bass *bass, const ss_grid *grid, float reference_dbfs)
{
    const double beat = grid->state.has_pulse ? grid->state.period : SS_BLOCKS(0.5);
    const int64_t start = watch->due - HEARD_BLOCKS;
    const float head_db = ss_bass_mean_db(bass, start + SS_BASS_LAG_BLOCKS, watch->due);
    if (start - llround(7.5 * beat) < bass->first || head_db < reference_dbfs + AUDIBLE_DB)
        return 0;
    const int64_t end = start - (watch->is_downbeat ? llround(1.1 * beat) : 1);
    const float over_mean = head_db - ss_bass_mean_db(bass, start - llround(16 * beat), end);
    if (over_mean < OVER_MEAN_DB)
        return 0;
    const float over_loudest = head_db - ss_bass_loudest_db(bass, start - llround(12 * beat), end, HEAD_BLOCKS);
    const float step_db = ss_min(over_mean, over_loudest);
    const bool is_return = head_db < watch->heaviest_db + OVER_LOUDEST_DB;
    if (watch->is_downbeat ? step_db < OVER_LOUDEST_DB : step_db < UNVOUCHED_DB || !is_return)
        return 0;
    return 1 - 0.3f * (float)exp2((STRONG_DB - step_db) / HALVING_DB);
}

static void remember_heaviest(ss_drop_watch *watch, const ss_bass *bass)
{
    const int64_t now = bass->blocks;
    if (now % SS_STRIDE_BLOCKS)
        return;
    const float stride_db = ss_bass_loudest_db(bass, now - 2 * SS_STRIDE_BLOCKS, now - SS_STRIDE_BLOCKS, HEAD_BLOCKS);
    const bool is_new_piece = now - bass->first < SS_BLOCKS(4);
    watch->heaviest_db = is_new_piece ? stride_db : ss_max(watch->heaviest_db, stride_db);
}

static void await(ss_drop_watch *watch, double block, bool is_downbeat)
{
    watch->block = block;
    watch->due = llround(block) + HEARD_BLOCKS;
    watch->is_downbeat = is_downbeat;
}

float ss_drop_watch_push(ss_drop_watch *watch, const ss_bass *bass, const ss_grid *grid, float reference_dbfs)
{
    const float power = bass->powers[(bass->blocks - 1) % SS_BASS_BLOCKS];
    const bool is_onset = power > ONSET_RATIO * watch->usual_power;
    /* Bounded, so that one huge sample does not deafen it for long. */
    watch->usual_power += USUAL_RATE * (ss_min(power, 100 * watch->usual_power + 1e-30f) - watch->usual_power);
    remember_heaviest(watch, bass);
    if (bass->blocks == watch->due)
        return judge(watch, bass, grid, reference_dbfs);
    const double onset_block = (double)(bass->blocks - SS_BASS_LAG_BLOCKS);
    if (grid->state.is_beat && grid->state.beat == 1 && is_sure(grid))
        await(watch, grid->state.position, true);
    else if (is_onset && bass->blocks > watch->due && !is_pick_up(grid, onset_block))
        await(watch, onset_block, false);
    return 0;
}
