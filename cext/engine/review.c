#include "engine/review.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "engine/outline.h"
#include "merge/online.h"
#include "merge/score.h"

/* Up to this horizon there is a review each second; beyond it the interval grows in proportion, and the working
 * set with the root. */
static const double USUAL_HORIZON_SECONDS = 120;
/* The reduction and the scoring each take this many blocks per second of the interval. More makes the result later. */
static const double SPREAD_BLOCKS = 4;

struct ss_review {
    ss_outline outline;
    int segments;
    int64_t interval_samples, due_sample;
    int merges_per_block, frames_per_block;

    enum { IDLE, REDUCING, SCORING } phase;
    int size; /* of the copy under review */
    int64_t end;
    double edges[SS_ENGINE_MAX_SEGMENTS + 1];
    int64_t blocks[SS_ENGINE_MAX_SEGMENTS + 1];
    ss_scoring scoring;
};

ss_review *ss_review_new(const ss_engine_settings *settings, int dimensions)
{
    ss_review *review = calloc(1, sizeof *review);
    if (!review)
        return NULL;
    const double stretch = fmax(settings->horizon_seconds / USUAL_HORIZON_SECONDS, 1);
    const int horizon = (int)(settings->horizon_seconds * SS_SAMPLE_RATE / SS_BLOCK_SIZE);
    const int working_set = (int)(SS_ENGINE_WORKING_SET * sqrt(stretch));
    review->segments = settings->segments;
    review->due_sample = review->interval_samples = llround(stretch * SS_SAMPLE_RATE);
    review->merges_per_block = (int)ceil(working_set / (SPREAD_BLOCKS * stretch));
    review->frames_per_block = (int)ceil(horizon / (SPREAD_BLOCKS * stretch));
    if (!ss_outline_init(&review->outline, dimensions, 1, horizon, working_set, settings->cost)) {
        ss_review_free(review);
        return NULL;
    }
    return review;
}

void ss_review_free(ss_review *review)
{
    if (review)
        ss_outline_release(&review->outline);
    free(review);
}

static void begin(ss_review *review)
{
    review->size = ss_merge_copy(review->outline.merge);
    review->end = ss_merge_end(review->outline.merge);
    review->phase = REDUCING;
}

static void reduce(ss_review *review)
{
    const int target = review->size - review->merges_per_block;
    review->size = target > review->segments ? target : review->segments;
    ss_merge_reduce(review->outline.merge, review->size);
    if (review->size > review->segments)
        return;
    int64_t edges[SS_ENGINE_MAX_SEGMENTS + 1];
    review->size = ss_merge_edges(review->outline.merge, edges, NULL);
    for (int i = 0; i <= review->size; i++) {
        review->edges[i] = (double)edges[i];
        review->blocks[i] = ss_outline_block(&review->outline, edges[i]);
    }
    ss_scoring_start(&review->scoring, review->edges, review->size);
    review->phase = SCORING;
}

static void score(ss_review *review, ss_report *report)
{
    const ss_history *history = ss_merge_history(review->outline.merge);
    if (!ss_scoring_advance(&review->scoring, history, review->frames_per_block, &report->score))
        return;
    report->segments = review->size;
    memcpy(report->edges, review->blocks, (size_t)(review->size + 1) * sizeof *report->edges);
    ss_notices_add(&report->notices,
                   (ss_notice){.type = SS_NOTICE_SEGMENTS, .block = (double)review->blocks[review->size]});
    review->phase = IDLE;
}

static void advance(ss_review *review, ss_report *report)
{
    if (review->phase == REDUCING)
        reduce(review);
    else if (review->phase == SCORING)
        score(review, report);
}

static void complete(ss_review *review, ss_report *report)
{
    while (review->phase != IDLE)
        advance(review, report);
}

void ss_review_step(ss_review *review, int64_t block, const float *row, ss_report *report)
{
    ss_outline *outline = &review->outline;
    ss_outline_push(outline, block, row);
    /* Lost time counts towards the horizon. */
    ss_merge_forget(outline->merge, ss_outline_edge(outline, block + 1 - outline->horizon));
    const int64_t now = (block + 1) * SS_BLOCK_SIZE;
    if (review->phase == IDLE && now >= review->due_sample) {
        review->due_sample = (now / review->interval_samples + 1) * review->interval_samples;
        begin(review);
    } else {
        advance(review, report);
    }
}

void ss_review_gap(ss_review *review, ss_report *report)
{
    complete(review, report);
}

void ss_review_finish(ss_review *review, ss_report *report)
{
    if (review->end < ss_merge_end(review->outline.merge))
        begin(review);
    complete(review, report);
}
