/* Gathers the content network's inputs over each slice. */
#ifndef SS_CONTENT_TEXTURE_H
#define SS_CONTENT_TEXTURE_H

#include "api/content.h"

typedef struct ss_texture ss_texture;

/* NULL when memory runs out. Release it with ss_release(). */
ss_texture *ss_texture_new(void);

/* Takes a block's frame and ss_frontend_fast_spectrum. Where they complete a slice, it describes that and returns true. */
bool ss_texture_push(ss_texture *texture, const ss_frame *frame, const float *spectrum, ss_inputs *inputs);

#endif
