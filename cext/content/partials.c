#include "content/partials.h"

#include "dsp/maths.h"
#include "dsp/vector.h"
#include "model/inputs.h"

enum {
    RANGES = SS_PARTIAL_RANGES,
    WIDTH = SS_PARTIAL_RANGE_BINS,
    BINS = SS_PARTIAL_BINS,
    MARGIN = SS_PARTIAL_MARGIN, /* also the first bin */
    CLOSEST_PARTIALS = 4,       /* bins: pitches from 86 to 410 Hz */
    SPACINGS = 16,
};

static const unsigned LAG_HOPS[SS_PARTIAL_LAGS] = {1, 2, 4, 10};
/* 65 dB under the reference: lower would let a codec's holes make partials. */
static const float POWER_FLOOR = 3e-7f;
static const float TINY = 1e-7f;

static const float *ripple_ago(const ss_partials *self, unsigned hops)
{
    return self->ripples[(self->hops - hops) % SS_PARTIAL_RING] + MARGIN;
}

/* How well the two lower ranges repeat at any one spacing. */
static float harmonicity(const float *ripple, float energy)
{
    float best = 0;
    for (int spacing = CLOSEST_PARTIALS; spacing < CLOSEST_PARTIALS + SPACINGS; spacing += 4) {
        ss_vector sums[4] = {{0}};
        for (int bin = 0; bin < 2 * WIDTH; bin += SS_LANES) {
            SS_UNROLL
            for (int i = 0; i < 4; i++)
                sums[i] = ss_add_products(sums[i], ss_load(ripple + bin), ss_load(ripple + bin + spacing + i));
        }
        float products[4];
        ss_sum_four(sums[0], sums[1], sums[2], sums[3], products);
        best = ss_max(best, ss_max(ss_max(products[0], products[1]), ss_max(products[2], products[3])));
    }
    return ss_min(best / (energy + TINY), 1);
}

/* A glide stretches the spectrum, so it changes the ripple by its slope times the frequency. The glide of a range is
 * the correlation of the change with that. */
static void add_glides(ss_partials *self)
{
    const float *now = ripple_ago(self, 0), *before = ripple_ago(self, 1);
    float change[BINS], stretch[BINS], glides[RANGES];
    for (int bin = 0; bin < BINS; bin++) {
        change[bin] = now[bin] - before[bin];
        stretch[bin] = 0.25f * (float)(bin + MARGIN) * (now[bin + 1] + before[bin + 1] - now[bin - 1] - before[bin - 1]);
    }
    for (int range = 0; range < RANGES; range++) {
        const float *a = change + range * WIDTH, *b = stretch + range * WIDTH;
        const float product = ss_dot(a, b, WIDTH), changes = ss_dot(a, a, WIDTH) + TINY;
        const float stretches = ss_dot(b, b, WIDTH) + TINY;
        glides[range] = product / sqrtf(changes * stretches);
        self->slice.ranges[range].speed += fabsf(product) / stretches;
        self->slice.ranges[range].explained += product * product / stretches;
        self->slice.ranges[range].change += changes;
    }
    for (int range = 0; range < RANGES; range++) {
        self->slice.ranges[range].glide += fabsf(glides[range]);
        self->slice.ranges[range].lasting += glides[range] * self->glides[range];
        self->slice.ranges[range].together += glides[range] * glides[(range + 1) % RANGES];
    }
    memcpy(self->glides, glides, sizeof glides);
}

static void add_held(ss_partials *self)
{
    float *energies = self->energies[self->hops % SS_PARTIAL_RING];
    for (int range = 0; range < RANGES; range++) {
        const float *now = ripple_ago(self, 0) + range * WIDTH;
        self->slice.ranges[range].energy += energies[range] = ss_dot(now, now, WIDTH);
        for (int lag = 0; lag < SS_PARTIAL_LAGS; lag++) {
            const float earlier = self->energies[(self->hops - LAG_HOPS[lag]) % SS_PARTIAL_RING][range];
            self->slice.ranges[range].held[lag] += ss_dot(now, ripple_ago(self, LAG_HOPS[lag]) + range * WIDTH, WIDTH);
            self->slice.ranges[range].held_norm[lag] += 0.5f * (energies[range] + earlier);
        }
    }
    const float energy = energies[0] + energies[1], harmonic = harmonicity(ripple_ago(self, 0), energy);
    self->slice.harmonicity += harmonic;
    self->slice.highest_harmonicity = ss_max(self->slice.highest_harmonicity, harmonic);
    self->slice.weighted_harmonicity += harmonic * energy;
    self->slice.weight += energy;
}

void ss_partials_push(ss_partials *self, const float *spectrum, float scale)
{
    float roots[BINS + 2 * MARGIN];
    for (int bin = 0; bin < BINS + 2 * MARGIN; bin++)
        roots[bin] = sqrtf(sqrtf(spectrum[bin] * scale + POWER_FLOOR));
    const float *root = roots + MARGIN;
    float *ripple = self->ripples[++self->hops % SS_PARTIAL_RING] + MARGIN;
    if (self->slice.hops++ == 0)
        memcpy(self->slice.lowest, root, sizeof self->slice.lowest);
    for (int bin = 0; bin < BINS; bin++) {
        ripple[bin] = root[bin] - 0.25f * (root[bin - 3] + root[bin - 2] + root[bin + 2] + root[bin + 3]);
        self->slice.lowest[bin] = ss_min(self->slice.lowest[bin], root[bin]);
        self->slice.highest[bin] = ss_max(self->slice.highest[bin], root[bin]);
        self->slice.total[bin] += root[bin];
    }
    add_held(self);
    add_glides(self);
}

void ss_partials_describe(ss_partials *self, ss_inputs *inputs)
{
    const float hops = self->slice.hops;
    SS_INPUT_GROUP(inputs, "harmonicity");
    ss_append_input(inputs, "mean", self->slice.harmonicity / hops);
    ss_append_input(inputs, "highest", self->slice.highest_harmonicity);
    ss_append_input(inputs, "weighted_mean", self->slice.weighted_harmonicity / (self->slice.weight + TINY));
    for (int range = 0; range < RANGES; range++) {
        const float *lowest = self->slice.lowest + range * WIDTH, *highest = self->slice.highest + range * WIDTH;
        const float *total = self->slice.total + range * WIDTH, power = ss_dot(total, total, WIDTH) / hops;
        float held[SS_PARTIAL_LAGS];
        for (int lag = 0; lag < SS_PARTIAL_LAGS; lag++)
            held[lag] = self->slice.ranges[range].held[lag] / (self->slice.ranges[range].held_norm[lag] + TINY);
        SS_INPUT_GROUP(inputs, "partials_%d", range);
        ss_append_inputs(inputs, "held", held, SS_PARTIAL_LAGS);
        ss_append_input(inputs, "ripple", sqrtf(self->slice.ranges[range].energy / power));
        ss_append_input(inputs, "floor", ss_dot(lowest, total, WIDTH) / power);
        ss_append_input(inputs, "ceiling", ss_dot(highest, total, WIDTH) / power);
        ss_append_input(inputs, "glide", self->slice.ranges[range].glide / hops);
        ss_append_input(inputs, "glide_speed", sqrtf(self->slice.ranges[range].speed / hops));
        ss_append_input(inputs, "glide_lasting", self->slice.ranges[range].lasting / hops);
        ss_append_input(inputs, "glide_together", self->slice.ranges[range].together / hops);
        ss_append_input(inputs, "glide_share", sqrtf(self->slice.ranges[range].explained / self->slice.ranges[range].change));
    }
    memset(&self->slice, 0, sizeof self->slice);
}
