/* Notices when the sound stops and resumes, against the music's own level. */
#ifndef SS_SECTIONS_HUSH_H
#define SS_SECTIONS_HUSH_H

#include "api/music.h"

typedef enum {
    SS_HUSH_NO_NEWS,
    SS_HUSH_OPENED,     /* the stream's first sound, with no silence to speak of before it */
    SS_HUSH_STOPPING,   /* followed by STOPPED or MISTAKEN */
    SS_HUSH_STOPPED,
    SS_HUSH_RESUMING,   /* followed by RESUMED or MISTAKEN */
    SS_HUSH_RESUMED,
    SS_HUSH_MISTAKEN
} ss_hush_news;

/* Starts from all zeros. */
typedef struct {
    enum { SS_HUSH_UNOPENED, SS_HUSH_SOUND, SS_HUSH_SILENCE, SS_HUSH_TRIAL } state;
    int64_t blocks;
    int64_t turned_block; /* where the news lies */
    int64_t quiet_blocks; /* in a row */
    int64_t last_rest_block;
    bool is_stopping;
    float music_dbfs, floor_dbfs; /* before the quiet, and the least within it */
    float ceiling_dbfs;           /* no louder block is quiet, so that music may resume far softer than it ended */
} ss_hush;

ss_hush_news ss_hush_step(ss_hush *hush, const ss_music_frame *frame);

static inline bool ss_hush_is_silent(const ss_hush *hush)
{
    return hush->state == SS_HUSH_UNOPENED || hush->state == SS_HUSH_SILENCE;
}

#endif
