#include "merge/score.h"

#include <math.h>

static void start_tally(ss_tally *tally, const double *edges, double first)
{
    tally->edges = edges;
    tally->segment = 0;
    tally->segment_end = first;
    tally->ds = 0;
}

void ss_scoring_start(ss_scoring *scoring, const double *edges, int segments)
{
    scoring->segments = segments;
    scoring->first = scoring->position = edges[0];
    scoring->last = edges[segments];
    start_tally(&scoring->tested, edges, edges[0]);
    start_tally(&scoring->equal, NULL, edges[0]);
}

static double edge(const ss_scoring *scoring, const ss_tally *tally, int index)
{
    if (index == scoring->segments)
        return scoring->last;
    if (tally->edges)
        return tally->edges[index];
    return scoring->first + (scoring->last - scoring->first) * index / scoring->segments;
}

static void tally_until(const ss_scoring *scoring, ss_tally *tally, const ss_history *history, double until)
{
    for (double from = scoring->position; from < until;) {
        if (from >= tally->segment_end) {
            while (from >= tally->segment_end)
                tally->segment_end = edge(scoring, tally, ++tally->segment);
            ss_history_mean(history, from, tally->segment_end, tally->mean);
        }
        double to = fmin(until, tally->segment_end);
        tally->ds += ss_history_distance(history, from, to, tally->mean);
        from = to;
    }
}

static double difference_indicator(double ds, double ds_static)
{
    if (ds == ds_static)
        return 0;
    return ds < ds_static ? 1 - ds / ds_static : ds_static / ds - 1;
}

bool ss_scoring_advance(ss_scoring *scoring, const ss_history *history, int64_t frames, ss_score *score)
{
    double until = fmin(scoring->last, scoring->position + (double)frames);
    tally_until(scoring, &scoring->tested, history, until);
    tally_until(scoring, &scoring->equal, history, until);
    scoring->position = until;
    if (until < scoring->last)
        return false;
    double ds = scoring->tested.ds, ds_static = scoring->equal.ds;
    *score = (ss_score){ds, ds_static, difference_indicator(ds, ds_static)};
    return true;
}
