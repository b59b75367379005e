/* A new verse differs from the last one too, but it keeps the tempo, the key and the production, and some of it has
 * been heard before. So each view is compared at three scales, and searched for passages that recur. */
#include "dsp/maths.h"
#include "dsp/memory.h"
#include "dsp/vector.h"
#include "model/inputs.h"
#include "tracks/level.h"
#include "tracks/summary.h"

enum { VIEWS = SS_SUMMARY_VIEWS, SCALES = 3, WIDEST = SCALES - 1, PASSAGE = 3 };

/* In strides from the place: what is compared lies beyond `skipped`, and reaches `before` and `after`. */
typedef struct {
    int skipped, before, after;
} scale;

/* The widest `after` sets the delay, and a longer one tells tracks from verses better. */
static const scale CUT_SCALES[SCALES] = {{0, 3, 3}, {1, 9, 9}, {2, 64, 16}};
static const scale FADE_SCALES[SCALES] = {{2, 12, 12}, {8, 26, 26}, {14, 100, 48}};

typedef struct {
    int64_t from, to;
} span;

struct ss_contrast {
    const scale *scales;
    int capacity;
    int64_t strides;
    ss_summariser summariser;
    ss_summary *summaries; /* a ring */
    float *distances;       /* [stride in the ring][how many strides earlier the other is][view] */
};

ss_contrast *ss_contrast_new(bool long_fades)
{
    ss_contrast *contrast = ss_allocate(sizeof *contrast);
    if (!contrast)
        return NULL;
    contrast->scales = long_fades ? FADE_SCALES : CUT_SCALES;
    const size_t capacity = (size_t)(contrast->scales[WIDEST].before + contrast->scales[WIDEST].after);
    contrast->capacity = (int)capacity;
    contrast->summaries = ss_allocate(capacity * sizeof(ss_summary));
    contrast->distances = ss_allocate(capacity * capacity * VIEWS * sizeof(float));
    if (!contrast->summaries || !contrast->distances) {
        ss_contrast_free(contrast);
        return NULL;
    }
    return contrast;
}

void ss_contrast_free(ss_contrast *contrast)
{
    if (!contrast)
        return;
    ss_release(contrast->summaries);
    ss_release(contrast->distances);
    ss_release(contrast);
}

static ss_summary *summary(const ss_contrast *contrast, int64_t stride)
{
    return contrast->summaries + stride % contrast->capacity;
}

/* The distances from a stride to those before it, by lag. */
static float *row(const ss_contrast *contrast, int64_t stride)
{
    return contrast->distances + stride % contrast->capacity * contrast->capacity * VIEWS;
}

bool ss_contrast_push(ss_contrast *contrast, const ss_frame *frames, size_t count)
{
    bool completed = false;
    for (size_t i = 0; i < count; i++) {
        const int64_t now = contrast->strides;
        completed = ss_summariser_push(&contrast->summariser, frames + i, summary(contrast, now));
        if (!completed)
            continue;
        float *distances = row(contrast, now);
        for (int lag = 1; lag < contrast->capacity && lag <= now; lag++)
            ss_summary_distances(summary(contrast, now), summary(contrast, now - lag), distances + lag * VIEWS);
        contrast->strides++;
    }
    return completed;
}

int64_t ss_contrast_place(const ss_contrast *contrast)
{
    return contrast->strides - contrast->scales[WIDEST].after;
}

/* The mean over pairs of a stride in `later` and an earlier one in `earlier`. The two spans may be the same. */
static void mean_distance(const ss_contrast *contrast, span earlier, span later, float *mean)
{
    float total[VIEWS] = {0};
    int64_t pairs = 0;
    for (int64_t stride = later.from; stride < later.to; stride++) {
        const float *distances = row(contrast, stride);
        const int64_t shortest = stride < earlier.to ? 1 : stride - earlier.to + 1;
        for (int64_t lag = shortest; lag <= stride - earlier.from; lag++, pairs++)
            for (int view = 0; view < VIEWS; view++)
                total[view] += distances[lag * VIEWS + view];
    }
    for (int view = 0; view < VIEWS; view++)
        mean[view] = total[view] / (float)pairs;
}

/* The mean distance from each short passage of `later` to the most alike one that lies before it in `earlier`. */
static void recurrence(const ss_contrast *contrast, span earlier, span later, float *mean, float *least)
{
    int passages = 0;
    for (int view = 0; view < VIEWS; view++)
        mean[view] = 0, least[view] = INFINITY;
    for (int64_t stride = later.from; stride + PASSAGE <= later.to; stride++, passages++) {
        const float *first = row(contrast, stride), *second = row(contrast, stride + 1);
        const float *third = row(contrast, stride + 2);
        float nearest[VIEWS];
        for (int view = 0; view < VIEWS; view++)
            nearest[view] = INFINITY;
        const int64_t shortest = PASSAGE + (stride < earlier.to ? 0 : stride - earlier.to);
        for (int64_t lag = shortest; lag <= stride - earlier.from; lag++)
            for (int64_t view = 0, at = lag * VIEWS; view < VIEWS; view++, at++)
                nearest[view] = ss_min(nearest[view], first[at] + second[at] + third[at]);
        for (int view = 0; view < VIEWS; view++) {
            mean[view] += nearest[view];
            least[view] = ss_min(least[view], nearest[view]);
        }
    }
    for (int view = 0; view < VIEWS; view++)
        mean[view] /= (float)passages;
}

/* Distances span decades. The floor keeps a perfectly steady sound within what the network has seen. */
static void append_views(ss_inputs *inputs, const float *distances)
{
    for (int view = 0; view < VIEWS; view++)
        ss_append_input(inputs, ss_summary_view_names[view], ss_log(ss_max(distances[view], 0) + 0.03f));
}

static float level_db(const ss_contrast *contrast, span strides)
{
    float total = 0;
    for (int64_t stride = strides.from; stride < strides.to; stride++)
        total += summary(contrast, stride)->level_db;
    return total / (float)(strides.to - strides.from);
}

static float compressed_db(float db)
{
    return (float)asinh(ss_clamp(db, -40, 40) / 3);
}

bool ss_contrast_describe(const ss_contrast *contrast, int64_t first, ss_inputs *inputs)
{
    const int64_t place = ss_contrast_place(contrast);
    if (first < 0 || first > place - contrast->scales[WIDEST].skipped - 4 * PASSAGE)
        return false;
    span before[SCALES], after[SCALES];
    for (int i = 0; i < SCALES; i++) {
        const scale reach = contrast->scales[i];
        before[i] = (span){place - reach.before > first ? place - reach.before : first, place - reach.skipped};
        after[i] = (span){place + reach.skipped, place + reach.after};
        float within_before[VIEWS], within_after[VIEWS], between[VIEWS];
        mean_distance(contrast, before[i], before[i], within_before);
        mean_distance(contrast, after[i], after[i], within_after);
        mean_distance(contrast, before[i], after[i], between);
        for (int view = 0; view < VIEWS; view++) /* leaves the squared distance of the means */
            between[view] -= (within_before[view] + within_after[view]) / 2;
        SS_INPUT_GROUP(inputs, "within_%d_before", reach.before);
        append_views(inputs, within_before);
        SS_INPUT_GROUP(inputs, "within_%d_after", reach.after);
        append_views(inputs, within_after);
        SS_INPUT_GROUP(inputs, "between_%d_and_%d", reach.before, reach.after);
        append_views(inputs, between);
    }

    const span wide = before[WIDEST], later_half = {(wide.from + wide.to) / 2, wide.to};
    float mean[VIEWS], least[VIEWS];
    recurrence(contrast, wide, after[WIDEST], mean, least);
    SS_INPUT_GROUP(inputs, "mean_recurrence");
    append_views(inputs, mean);
    SS_INPUT_GROUP(inputs, "best_recurrence");
    append_views(inputs, least);
    recurrence(contrast, wide, later_half, mean, least);
    SS_INPUT_GROUP(inputs, "earlier_recurrence");
    append_views(inputs, mean);

    const float usual_db = level_db(contrast, wide);
    float lowest_db = INFINITY;
    for (int64_t stride = place - 2; stride < place + 2; stride++)
        lowest_db = ss_min(lowest_db, summary(contrast, stride)->lowest_db);
    SS_INPUT_GROUP(inputs, "place");
    ss_append_input(inputs, "lowest_level", compressed_db(lowest_db - usual_db));
    for (int i = 0; i < SCALES; i++) {
        SS_INPUT_GROUP(inputs, "scale_%d", i);
        ss_append_input(inputs, "level_after", compressed_db(level_db(contrast, after[i]) - usual_db));
        if (i < WIDEST)
            ss_append_input(inputs, "level_before", compressed_db(level_db(contrast, before[i]) - usual_db));
    }
    SS_INPUT_GROUP(inputs, "place");
    ss_append_input(inputs, "length_heard", ss_log((float)(place - wide.from)));
    return true;
}

bool ss_contrast_name_inputs(ss_model model, ss_input_names *names)
{
    ss_contrast *contrast = ss_contrast_new(model == SS_MODEL_TRACK);
    if (!contrast)
        return false;
    contrast->strides = contrast->capacity;
    ss_contrast_describe(contrast, 0, &(ss_inputs){.values = (float[SS_MAX_INPUTS]){0}, .names = names});
    ss_contrast_free(contrast);
    return true;
}
