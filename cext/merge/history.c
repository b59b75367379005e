#include "merge/history.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "api/merge.h"
#include "dsp/memory.h"
#include "dsp/vector.h"

#define TILE 32

bool ss_history_init(ss_history *history, int dimensions, int64_t capacity)
{
    int64_t tile_count = capacity / TILE + 2;
    *history = (ss_history){
        .dimensions = dimensions,
        .tile_count = tile_count,
        .tiles = ss_allocate((size_t)tile_count * (size_t)dimensions * TILE * sizeof(float)),
        .tile_sums = calloc((size_t)tile_count, (size_t)dimensions * sizeof(double)),
    };
    return history->tiles && history->tile_sums;
}

void ss_history_release(ss_history *history)
{
    ss_release(history->tiles);
    free(history->tile_sums);
}

static size_t tile_offset(const ss_history *history, int64_t frame)
{
    return (size_t)(frame / TILE % history->tile_count) * (size_t)history->dimensions;
}

void ss_history_push(ss_history *history, const float *frame)
{
    size_t offset = tile_offset(history, history->end);
    int place = (int)(history->end++ % TILE);
    float *column = history->tiles + offset * TILE + place;
    double *sum = history->tile_sums + offset;
    if (place == 0)
        memset(sum, 0, (size_t)history->dimensions * sizeof *sum);
    for (int d = 0; d < history->dimensions; d++) {
        float value = ss_history_clean(frame[d]);
        column[d * TILE] = value;
        sum[d] += value;
    }
}

static int64_t tile_start(double frame)
{
    return (int64_t)frame / TILE * TILE;
}

static bool covers_tile(double from, double to, int64_t start)
{
    return from <= (double)start && (double)(start + TILE) <= to;
}

/* The share of each of a tile's frames that lies between `from` and `to`. */
static void tile_shares(double from, double to, int64_t start, double *shares)
{
    from -= (double)start;
    to -= (double)start;
    for (int i = 0; i < TILE; i++) {
        double share = (to < i + 1 ? to : i + 1) - (from > i ? from : i);
        shares[i] = share > 0 ? share : 0;
    }
}

static inline double weighted_total(const float *values, const double *shares)
{
    double products[TILE];
    for (int i = 0; i < TILE; i++)
        products[i] = shares[i] * values[i];
    ss_sums total = {0};
    for (int i = 0; i < TILE; i += SS_SUM_LANES)
        total += *(ss_sums *)(products + i);
    return SS_SUMS_TOTAL(total);
}

static size_t next_offset(const ss_history *history, size_t offset)
{
    offset += (size_t)history->dimensions;
    return offset < (size_t)history->tile_count * (size_t)history->dimensions ? offset : 0;
}

void ss_history_sum(const ss_history *history, double from, double to, double *restrict sum)
{
    memset(sum, 0, (size_t)history->dimensions * sizeof *sum);
    size_t offset = tile_offset(history, tile_start(from));
    for (int64_t start = tile_start(from); (double)start < to; start += TILE, offset = next_offset(history, offset)) {
        if (covers_tile(from, to, start)) {
            for (int d = 0; d < history->dimensions; d++)
                sum[d] += history->tile_sums[offset + d];
        } else {
            double shares[TILE];
            tile_shares(from, to, start, shares);
            for (int d = 0; d < history->dimensions; d++)
                sum[d] += weighted_total(history->tiles + (offset + d) * TILE, shares);
        }
    }
}

void ss_history_mean(const ss_history *history, double from, double to, float *mean)
{
    double sum[SS_MERGE_MAX_DIMENSIONS];
    ss_history_sum(history, from, to, sum);
    for (int d = 0; d < history->dimensions; d++)
        mean[d] = (float)(sum[d] / (to - from));
}

static void tile_distances(const float *restrict tile, int dimensions, const float *restrict point,
                           float *restrict distances)
{
    ss_vector squares[TILE / SS_LANES] = {{0}};
    for (int d = 0; d < dimensions; d++, tile += TILE) {
        SS_UNROLL
        for (int i = 0; i < TILE / SS_LANES; i++) {
            const ss_vector difference = ss_load(tile + i * SS_LANES) - point[d];
            squares[i] = ss_add_products(squares[i], difference, difference);
        }
    }
    SS_UNROLL
    for (int i = 0; i < TILE / SS_LANES; i++)
        ss_store(distances + i * SS_LANES, squares[i]);
    for (int i = 0; i < TILE; i++)
        distances[i] = sqrtf(distances[i]);
}

double ss_history_distance(const ss_history *history, double from, double to, const float *point)
{
    double totals[TILE] = {0}, total = 0;
    size_t offset = tile_offset(history, tile_start(from));
    for (int64_t start = tile_start(from); (double)start < to; start += TILE, offset = next_offset(history, offset)) {
        float distances[TILE];
        tile_distances(history->tiles + offset * TILE, history->dimensions, point, distances);
        if (covers_tile(from, to, start)) {
            for (int i = 0; i < TILE; i++)
                totals[i] += distances[i];
        } else {
            double shares[TILE];
            tile_shares(from, to, start, shares);
            total += weighted_total(distances, shares);
        }
    }
    for (int i = 0; i < TILE; i++)
        total += totals[i];
    return total;
}
