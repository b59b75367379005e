#include "engine/plain.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "engine/mixture.h"
#include "engine/outline.h"

/* In frames, whose length the preset sets. */
enum {
    HORIZON = 160,
    WORKING_SET = 48,
    SEGMENTS = 6, /* more offers smaller edges as candidates */
    BEFORE = 48,  /* what an edge is compared with */
    SHORTEST = 20,
    YOUNGEST = 14, /* younger is sooner, and takes more fills for sections */
    OLDEST = 32,
    PERSISTENCE = 4,
    SMOOTHING = 4,
    LETTERS = 26,
};

/* Blocks in a frame: 0.19 s, 0.56 s and 1.9 s. */
static const int POOLS[] = {[SS_DETECT_SECTIONS] = 16, [SS_DETECT_ITEMS] = 48, [SS_DETECT_TRACKS] = 160};
/* The step between the means over the variation on either side. Lower finds more, and more that is false. */
static const double THRESHOLDS[] = {[SS_DETECT_SECTIONS] = 1.25, [SS_DETECT_ITEMS] = 3.5, [SS_DETECT_TRACKS] = 2.0};
/* The least step in the default mixture. Features of a steady sound may drift as its phase slides past the blocks. */
static const double AUDIBLE_STEP = 0.3;
/* A section repeats an earlier one whose mean is this much nearer than the last one's. */
static const double REPEAT_SHARE = 0.4;

struct ss_plain {
    ss_outline feature, sound;
    double threshold;
    int64_t last, candidate; /* edges */
    int persisted;
    int label, labels_given;
    float *remembered; /* the mean of each letter's latest section */
    float *before, *after, *scratch;
};

ss_plain *ss_plain_new(ss_detect detect, int dimensions, ss_cost cost)
{
    ss_plain *plain = calloc(1, sizeof *plain);
    if (!plain)
        return NULL;
    plain->threshold = THRESHOLDS[detect];
    plain->labels_given = 1;
    plain->remembered = calloc((size_t)dimensions * (LETTERS + 3), sizeof(float));
    if (!plain->remembered ||
        !ss_outline_init(&plain->feature, dimensions, POOLS[detect], HORIZON, WORKING_SET, cost) ||
        !ss_outline_init(&plain->sound, SS_MIXTURE_DIMENSIONS, POOLS[detect], HORIZON, WORKING_SET, cost)) {
        ss_plain_free(plain);
        return NULL;
    }
    plain->before = plain->remembered + dimensions * LETTERS;
    plain->after = plain->before + dimensions;
    plain->scratch = plain->after + dimensions;
    return plain;
}

void ss_plain_free(ss_plain *plain)
{
    if (!plain)
        return;
    ss_outline_release(&plain->feature);
    ss_outline_release(&plain->sound);
    free(plain->remembered);
    free(plain);
}

static double distance(const float *a, const float *b, int dimensions)
{
    double squares = 0;
    for (int d = 0; d < dimensions; d++)
        squares += ((double)a[d] - b[d]) * ((double)a[d] - b[d]);
    return sqrt(squares);
}

/* The mean distance of short stretches from `mean`. They are smoothed, since a beat's own pulse is no variation. */
static double variation(ss_plain *plain, int64_t from, int64_t to, const float *mean)
{
    double total = 0;
    int count = 0;
    for (int64_t start = from; start + SMOOTHING <= to; start += SMOOTHING, count++) {
        ss_merge_mean(plain->feature.merge, (double)start, (double)(start + SMOOTHING), plain->scratch);
        total += distance(plain->scratch, mean, plain->feature.dimensions);
    }
    return total / count;
}

/* The costliest young edge of the best segments, or 0. One that is still too young holds back lesser ones before it,
 * which would otherwise take the credit for its change. */
static int64_t young_edge(ss_plain *plain, int64_t now)
{
    int64_t edges[SEGMENTS + 1], best = 0;
    double costs[SEGMENTS + 1], highest = 0;
    int count = ss_merge_best(plain->feature.merge, SEGMENTS, edges, costs);
    for (int i = 1; i < count; i++)
        if (now - edges[i] <= OLDEST && edges[i] >= plain->last + SHORTEST && costs[i] > highest)
            best = edges[i], highest = costs[i];
    return best;
}

/* Gives the section that begins a letter, and says whether it had that one before. */
static bool choose_label(ss_plain *plain, double step)
{
    const int dimensions = plain->feature.dimensions;
    memcpy(plain->remembered + plain->label * dimensions, plain->before, (size_t)dimensions * sizeof(float));
    int nearest = -1;
    double least = REPEAT_SHARE * step;
    for (int letter = 0; letter < LETTERS && letter < plain->labels_given; letter++) {
        double away = distance(plain->remembered + letter * dimensions, plain->after, dimensions);
        if (away < least)
            nearest = letter, least = away;
    }
    plain->label = nearest >= 0 ? nearest : plain->labels_given++ % LETTERS;
    return nearest >= 0;
}

static void judge(ss_plain *plain, int64_t edge, int64_t now, double threshold, ss_notices *notices)
{
    const int64_t from = edge - BEFORE > plain->last ? edge - BEFORE : plain->last;
    float sound_before[SS_MIXTURE_DIMENSIONS], sound_after[SS_MIXTURE_DIMENSIONS];
    ss_merge_mean(plain->sound.merge, (double)from, (double)edge, sound_before);
    ss_merge_mean(plain->sound.merge, (double)edge, (double)now, sound_after);
    ss_merge_mean(plain->feature.merge, (double)from, (double)edge, plain->before);
    ss_merge_mean(plain->feature.merge, (double)edge, (double)now, plain->after);
    const double step = distance(plain->before, plain->after, plain->feature.dimensions);
    const double own = (variation(plain, from, edge, plain->before) + variation(plain, edge, now, plain->after)) / 2;
    /* A short section has not yet shown all of its variation. */
    threshold *= sqrt(BEFORE / (double)(edge - from));
    if (step <= threshold * own || distance(sound_before, sound_after, SS_MIXTURE_DIMENSIONS) < AUDIBLE_STEP)
        return;

    const bool repeat = choose_label(plain, step);
    plain->last = edge;
    ss_notices_add(notices, (ss_notice){
                                .type = SS_NOTICE_BOUNDARY,
                                .block = (double)ss_outline_block(&plain->feature, edge),
                                .id = ss_notices_new_id(notices),
                                .strength = (float)(step / (step + 2 * own)),
                                .kind = ss_mixture_kind(sound_before, sound_after),
                                .label = plain->label,
                                .repeat = repeat,
                            });
}

void ss_plain_step(ss_plain *plain, int64_t block, const float *row, const float *sound, float sensitivity,
                   ss_notices *notices)
{
    ss_outline_push(&plain->sound, block, sound);
    if (!ss_outline_push(&plain->feature, block, row))
        return;
    const int64_t now = ss_merge_end(plain->feature.merge), edge = young_edge(plain, now);
    plain->persisted = edge == plain->candidate ? plain->persisted + 1 : 1;
    plain->candidate = edge;
    if (edge && now - edge >= YOUNGEST && plain->persisted >= PERSISTENCE)
        judge(plain, edge, now, plain->threshold * exp2(1 - 2 * sensitivity), notices);
}
