#include "content/level.h"

#include <stdlib.h>

#include "content/texture.h"
#include "content/tracker.h"
#include "dsp/maths.h"
#include "dsp/memory.h"
#include "level/kind.h"
#include "level/slices.h"
#include "model/inputs.h"

/* In slices: how far from the tracker's estimate an edge is sought, what is compared across it, and how long the
 * network takes to hear a change. */
enum { EDGE_REACH = 6, KIND_SPAN = 11, NETWORK_LAG = 2 };

/* Below the first nothing counts as on air, and below the second hiss does not. */
static const float SILENCE_DBFS = -60, HISS_DBFS = -50;
/* So far below the loud parts, the front end's floor hides what a sound is. */
static const float PAUSE_DB = -42;
/* A silence ends only with sound this far above it. Less would take the flutter of a rumble for a start. */
static const float RESUME_DB = 10;

static const float SURE_SILENCE[SS_CONTENTS] = {[SS_CONTENT_SILENCE] = 1};

typedef struct {
    const ss_network *network;
    ss_network_state memory;
    ss_texture *texture;
    float loudest_db; /* in this slice, against the reference */
    float pause_dbfs; /* the loudest block of the latest slice that was a pause */
    /* The other levels follow `relative`, which no gain changes. The events follow `absolute`, which also knows what is
     * too quiet to count as on air. */
    ss_content_tracker relative, absolute;
    int64_t sent_edge;
} content_level;

static void destroy(void *state)
{
    content_level *self = state;
    ss_release(self->texture);
    free(self);
}

static void *create(const ss_level_settings *settings)
{
    content_level *self = calloc(1, sizeof *self);
    if (!self || !(self->texture = ss_texture_new())) {
        free(self);
        return NULL;
    }
    self->network = settings->models->networks[SS_MODEL_CONTENT];
    self->loudest_db = -SS_FRAME_RANGE_DB;
    return self;
}

static void classify(content_level *self, const float *inputs, float *probabilities)
{
    static const ss_content CONTENTS[SS_SOUND_COUNT] = {[SS_SOUND_SPEECH] = SS_CONTENT_SPEECH,
                                                        [SS_SOUND_MUSIC] = SS_CONTENT_MUSIC,
                                                        [SS_SOUND_NOISE] = SS_CONTENT_NOISE,
                                                        [SS_SOUND_APPLAUSE] = SS_CONTENT_APPLAUSE};
    float logits[SS_SOUND_COUNT];
    ss_network_run(self->network, &self->memory, inputs, logits);
    for (int sound = 0; sound < SS_SOUND_COUNT; sound++) {
        float odds = 0;
        for (int other = 0; other < SS_SOUND_COUNT; other++)
            odds += ss_exp(logits[other] - logits[sound]);
        probabilities[CONTENTS[sound]] = 1 / odds;
    }
}

static int64_t newest_slice(const ss_context *context)
{
    return ss_merge_end(context->slices->merge) - 1;
}

/* Where the tracker's new content began. A silence is known by its level, at once. */
static int64_t edge_of(const ss_context *context, const ss_content_tracker *tracker, ss_content previous)
{
    const int lag = tracker->current == SS_CONTENT_SILENCE || previous == SS_CONTENT_SILENCE ? 0 : NETWORK_LAG;
    return ss_slices_edge_near(context->slices, tracker->since[tracker->current] - lag, EDGE_REACH);
}

static void inform_levels(content_level *self, ss_context *context, const float *probabilities)
{
    const ss_content_state before = context->content;
    ss_content_state *state = &context->content;
    const bool is_new = ss_content_follow(&self->relative, newest_slice(context), probabilities);
    state->is_known = self->relative.is_known;
    state->current = self->relative.current;
    state->is_in_doubt = ss_content_in_doubt(&self->relative);
    if (!is_new || !before.is_known)
        return;
    state->change_slice = edge_of(context, &self->relative, before.current);
    const ss_kind kind =
        ss_kind_between_pieces(ss_slices_level_change_db(context->slices, state->change_slice, KIND_SPAN));
    const bool was_silent = before.current == SS_CONTENT_SILENCE;
    /* Hiss that only swells a little does not end a silence. */
    state->has_changed = !(was_silent && state->current == SS_CONTENT_NOISE && kind != SS_KIND_START);
    state->change_kind = state->current == SS_CONTENT_SILENCE ? SS_KIND_SILENCE : was_silent ? SS_KIND_START : kind;
}

static void send_content(content_level *self, const ss_context *context, const float *probabilities, ss_notices *out)
{
    const ss_content_tracker before = self->absolute;
    if (!ss_content_follow(&self->absolute, newest_slice(context), probabilities))
        return;
    int64_t edge = ss_merge_first(context->slices->merge);
    if (before.is_known) {
        edge = edge_of(context, &self->absolute, before.current);
        edge = edge > self->sent_edge ? edge : self->sent_edge + 1;
    }
    self->sent_edge = edge;
    ss_notices_add(out, (ss_notice){
                            .type = SS_NOTICE_CONTENT,
                            .block = (double)ss_pooled_merge_block(context->slices, edge),
                            .content = self->absolute.current,
                        });
}

static void push(void *state, ss_context *context, ss_notices *out)
{
    content_level *self = state;
    context->content.has_changed = false;
    self->loudest_db = ss_max(self->loudest_db, context->frame.level_db);
    float inputs[SS_MAX_INPUTS];
    if (!ss_texture_push(self->texture, &context->frame, context->fast_spectrum, &(ss_inputs){.values = inputs}))
        return;
    float probabilities[SS_CONTENTS] = {0};
    classify(self, inputs, probabilities);

    const float loudest_dbfs = self->loudest_db + context->frame.reference_dbfs;
    const bool is_pause = self->loudest_db < PAUSE_DB;
    if (is_pause)
        self->pause_dbfs = loudest_dbfs;
    /* The reference sinks in a long silence, down to whatever hum is in it. That is no start. */
    const bool stays_silent =
        self->relative.current == SS_CONTENT_SILENCE && loudest_dbfs < self->pause_dbfs + RESUME_DB;
    inform_levels(self, context, is_pause || stays_silent ? SURE_SILENCE : probabilities);

    const bool is_hiss = is_pause || probabilities[SS_CONTENT_NOISE] > 0.5f;
    const bool is_off = self->loudest_db <= -SS_FRAME_RANGE_DB || loudest_dbfs < (is_hiss ? HISS_DBFS : SILENCE_DBFS);
    send_content(self, context, is_off ? SURE_SILENCE : probabilities, out);
    self->loudest_db = -SS_FRAME_RANGE_DB;
}

const ss_level_type ss_content_level = {.uses_slices = true, .create = create, .destroy = destroy, .push = push};
