#include "sections/hush.h"

#include "sections/numbers.h"

#define BLOCKS(seconds) ((int64_t)((seconds) * SS_SAMPLE_RATE / SS_BLOCK_SIZE))

/* Quiet lies this far below the music: less would take a soft passage for silence, more would miss a noisy line. */
#define QUIET_DB 45.0f
/* Sound resumes this near to the music before, or this far above the silence, whose depth counts up to DEPTH_DB. */
#define RESUME_DB 38.0f
#define RISE_DB 25.0f
#define DEPTH_DB 80.0f
#define CEILING_RISE_DB_PER_BLOCK 0.01f
/* Quiet is cued after the first and is a silence after the second; shorter is a rest. */
#define CUE_BLOCKS BLOCKS(0.33)
#define SILENCE_BLOCKS BLOCKS(2)
/* After a rest, as in speech or sparse music, the next is not cued for this long. */
#define REST_MEMORY_BLOCKS BLOCKS(8)
/* Resumed sound must last this long, which also gives enough of it to label. */
#define TRIAL_BLOCKS BLOCKS(3)

static ss_hush_news await_sound(ss_hush *hush, float level_dbfs)
{
    bool is_first = hush->state == SS_HUSH_UNOPENED;
    hush->floor_dbfs = ss_max(ss_min(hush->floor_dbfs, level_dbfs), hush->music_dbfs - DEPTH_DB);
    float threshold = ss_min(hush->music_dbfs - RESUME_DB, hush->floor_dbfs + RISE_DB);
    if (level_dbfs <= (is_first ? 1 - SS_MUSIC_SILENCE_DB : threshold))
        return SS_HUSH_NO_NEWS;
    hush->turned_block = hush->last_rest_block = hush->blocks - 1;
    hush->quiet_blocks = 0;
    hush->ceiling_dbfs = is_first ? SS_MUSIC_SILENCE_DB : threshold - (QUIET_DB - RESUME_DB);
    hush->state = is_first && hush->blocks < SILENCE_BLOCKS ? SS_HUSH_SOUND : SS_HUSH_TRIAL;
    return hush->state == SS_HUSH_SOUND ? SS_HUSH_OPENED : SS_HUSH_RESUMING;
}

static ss_hush_news hear_sound(ss_hush *hush)
{
    bool was_stopping = hush->is_stopping;
    if (hush->quiet_blocks >= CUE_BLOCKS / 2)
        hush->last_rest_block = hush->blocks;
    hush->quiet_blocks = 0;
    hush->is_stopping = false;
    if (hush->state == SS_HUSH_TRIAL && hush->blocks - hush->turned_block >= TRIAL_BLOCKS) {
        hush->state = SS_HUSH_SOUND;
        return SS_HUSH_RESUMED;
    }
    return was_stopping ? SS_HUSH_MISTAKEN : SS_HUSH_NO_NEWS;
}

static ss_hush_news hear_quiet(ss_hush *hush, float level_dbfs)
{
    bool is_trial = hush->state == SS_HUSH_TRIAL;
    if (++hush->quiet_blocks == 1 && !is_trial)
        hush->turned_block = hush->blocks - 1;
    if (hush->quiet_blocks == SILENCE_BLOCKS) {
        hush->state = SS_HUSH_SILENCE;
        hush->floor_dbfs = level_dbfs;
        hush->is_stopping = false;
        return is_trial ? SS_HUSH_MISTAKEN : SS_HUSH_STOPPED;
    }
    if (hush->quiet_blocks != CUE_BLOCKS || is_trial || hush->turned_block - hush->last_rest_block < REST_MEMORY_BLOCKS)
        return SS_HUSH_NO_NEWS;
    hush->is_stopping = true;
    return SS_HUSH_STOPPING;
}

ss_hush_news ss_hush_step(ss_hush *hush, const ss_music_frame *frame)
{
    float level_dbfs = ss_clamp(frame->level_dbfs, -SS_MUSIC_SILENCE_DB, SS_MUSIC_SILENCE_DB);
    hush->blocks++;
    if (ss_hush_is_silent(hush))
        return await_sound(hush, level_dbfs);
    if (!hush->quiet_blocks)
        hush->music_dbfs = ss_clamp(frame->reference_dbfs, QUIET_DB + 1 - SS_MUSIC_SILENCE_DB, SS_MUSIC_SILENCE_DB);
    hush->ceiling_dbfs = ss_min(hush->ceiling_dbfs + CEILING_RISE_DB_PER_BLOCK, SS_MUSIC_SILENCE_DB);
    bool is_quiet = level_dbfs < ss_min(hush->music_dbfs - QUIET_DB, hush->ceiling_dbfs);
    return is_quiet ? hear_quiet(hush, level_dbfs) : hear_sound(hush);
}
