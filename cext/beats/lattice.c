/* Between renewals the cells stay in place and the evidence is shifted instead, so a hop is one product per cell. */
#include "beats/lattice.h"

#include "api/beats.h"
#include "api/beats_inputs.h"
#include "dsp/maths.h"
#include "dsp/vector.h"

enum {
    TEMPI = SS_LATTICE_TEMPI,
    PHASES = SS_LATTICE_PHASES,
    FINE = SS_LATTICE_FINE_PHASES,
    RENEWAL_BLOCKS = SS_LATTICE_RENEWAL_HOPS * SS_PULSE_HOP_BLOCKS,
    /* What counts as one grid: tempi within 4 % and phases within an eighth of a beat. */
    NEAR_TEMPI = 3,
    NEAR_PHASES = 6,
};

/* The network remembers, so its hops repeat each other and count only in part. More follows faster and errs more. */
static const float PHASE_WEIGHT = 0.06f;
static const float TEMPO_WEIGHT = 0.02f;
/* Per renewal, the chance of each neighbouring tempo: more follows a live band, less coasts more exactly. */
static const float DRIFT = 0.012f;
/* Per renewal, the chance of any other grid: more finds a new track sooner, less sits out syncopation. */
static const float JUMP = 1e-5f;
/* Another grid must be so many times as likely to replace the one that is followed. */
static const float LOYALTY = 3.0f;

/* A steady tempo between two rows settles on one of them, and the phase keeps slipping. All rows are tuned by this
 * share of each slip, up to half their spacing. More finds the exact tempo sooner, and makes it restless. */
static const float TUNING_RATE = 0.02f;
static const float WIDEST_TUNING = 0.008f;

static double rate_of(double row)
{
    const double bpm = SS_BEATS_MIN_BPM * pow((double)SS_BEATS_MAX_BPM / SS_BEATS_MIN_BPM, row / (TEMPI - 1));
    return bpm / 60 * SS_BLOCK_SIZE / SS_SAMPLE_RATE;
}

static double row_of(double rate)
{
    return (TEMPI - 1) * log(rate / rate_of(0)) / log((double)SS_BEATS_MAX_BPM / SS_BEATS_MIN_BPM);
}

static float within(float value, float limit)
{
    return ss_clamp(value, -limit, limit);
}

static float wave(int term, double turns)
{
    const double angle = 2 * SS_PI * (term / 2 + 1) * turns;
    return (float)(term % 2 ? sin(angle) : cos(angle));
}

void ss_lattice_init(ss_lattice *self)
{
    memset(self, 0, sizeof *self);
    /* The even fine phases come first, then the odd ones. */
    for (int term = 0; term < SS_PHASE_TERMS; term++)
        for (int fine = 0; fine < FINE; fine++)
            self->phase_waves[term * FINE + fine % 2 * PHASES + fine / 2] = wave(term, (double)fine / FINE);
    for (int row = 0; row < TEMPI; row++) {
        self->rates[row] = (float)rate_of(row);
        for (int term = 0; term < SS_TEMPO_TERMS; term++)
            self->tempo_waves[term * TEMPI + row] = wave(term, 0.5 * row / (TEMPI - 1));
        for (int hop = 0; hop < SS_LATTICE_RENEWAL_HOPS; hop++) {
            const int64_t fine = llround(rate_of(row) * (hop + 1) * SS_PULSE_HOP_BLOCKS * FINE) % FINE;
            self->offsets[hop][row] = (uint8_t)(fine % 2 * 2 * PHASES + fine / 2);
        }
    }
    self->pulse.rate = 2.0 * SS_BLOCK_SIZE / SS_SAMPLE_RATE;
    ss_lattice_forget(self);
}

void ss_lattice_forget(ss_lattice *self)
{
    for (int row = 0; row < TEMPI; row++)
        for (int cell = 0; cell < PHASES; cell++)
            self->cells[row][cell] = 1.0f / (TEMPI * PHASES);
}

/* Sums a Fourier series at 96 points, whose waves lie in a row. */
static void sum_series(const float *waves, const float *terms, int count, float *out)
{
    _Static_assert((int)TEMPI == (int)FINE, "tempi and phases share this function");
    ss_vector sums[FINE / SS_LANES] = {{0}};
    for (int term = 0; term < count; term++) {
        SS_UNROLL
        for (int part = 0; part < FINE / SS_LANES; part++)
            sums[part] =
                ss_add_products(sums[part], ss_spread(terms[term]), ss_load(waves + term * FINE + part * SS_LANES));
    }
    memcpy(out, sums, sizeof sums);
}

/* Bounded, so that the product over a renewal's hops stays a normal number. */
static void exponentiate(float *values, float weight)
{
    for (int i = 0; i < FINE; i++)
        values[i] = ss_exp(within(weight * values[i], 4.0f));
}

float ss_lattice_fit(const ss_lattice *self, double phase)
{
    return self->evidence[(int64_t)((phase + 1) * PHASES + 0.5) % PHASES];
}

float ss_lattice_salience(const ss_lattice *self)
{
    float likelihoods[PHASES];
    for (int cell = 0; cell < PHASES; cell++)
        likelihoods[cell] = ss_exp(ss_min(self->evidence[cell], 50.0f));
    ss_vector all = {0};
    for (int cell = 0; cell < PHASES; cell += SS_LANES)
        all += ss_load(likelihoods + cell);
    float early = 0.0f;
    for (int cell = 0; cell < PHASES / 4; cell++)
        early += likelihoods[cell];
    return ss_min(early / ss_sum(all), 1.0f);
}

static void weigh(ss_lattice *self, const float *terms)
{
    float fine[FINE], twice[2 * FINE];
    sum_series(self->phase_waves, terms, SS_PHASE_TERMS, self->evidence);
    memcpy(fine, self->evidence, sizeof fine);
    exponentiate(fine, PHASE_WEIGHT);
    for (int part = 0; part < 4; part++)
        memcpy(twice + part * PHASES, fine + part / 2 * PHASES, PHASES * sizeof(float));
    for (int row = 0; row < TEMPI; row++) {
        const float *shifted = twice + self->offsets[self->hops][row];
        SS_UNROLL
        for (int cell = 0; cell < PHASES; cell += SS_LANES)
            ss_store(self->cells[row] + cell, ss_load(self->cells[row] + cell) * ss_load(shifted + cell));
    }
    for (int term = 0; term < SS_TEMPO_TERMS; term++)
        self->tempo_terms[term] += terms[SS_PHASE_TERMS + term];
}

/* Moves each row on by its tempo into `moved`, and returns the sum of all. A quadratic spline spreads the phase by the
 * same amount whatever the fraction of the shift, so that it favours no tempo. */
static float advance(ss_lattice *self, int blocks, int *best_row)
{
    float weights[TEMPI], total = 0.0f, most = 0.0f;
    sum_series(self->tempo_waves, self->tempo_terms, SS_TEMPO_TERMS, weights);
    exponentiate(weights, TEMPO_WEIGHT);
    memset(self->tempo_terms, 0, sizeof self->tempo_terms);
    for (int row = 0; row < TEMPI; row++) {
        const float shift = self->rates[row] * (1 + self->tuning) * (float)(blocks * PHASES);
        const int whole = (int)(shift + 0.5f);
        const float rest = shift - (float)whole;
        const float further = 0.5f * (0.5f + rest) * (0.5f + rest), nearer = 0.5f * (0.5f - rest) * (0.5f - rest);
        float twice[2 * PHASES + 1];
        memcpy(twice, self->cells[row], sizeof self->cells[row]);
        memcpy(twice + PHASES, self->cells[row], sizeof self->cells[row]);
        twice[2 * PHASES] = twice[0];
        ss_vector sum = {0};
        SS_UNROLL
        for (int cell = 0; cell < PHASES; cell += SS_LANES) {
            const float *from = twice + PHASES - whole % PHASES + cell;
            ss_vector moved = (1.0f - further - nearer) * ss_load(from);
            moved = ss_add_products(moved, ss_spread(further), ss_load(from - 1));
            moved = weights[row] * ss_add_products(moved, ss_spread(nearer), ss_load(from + 1));
            ss_store(self->moved[row + 1] + cell, moved);
            sum += moved;
        }
        const float mass = ss_sum(sum);
        total += mass;
        if (mass > most)
            most = mass, *best_row = row;
    }
    return total;
}

static void drift(ss_lattice *self, float total)
{
    memcpy(self->moved[0], self->moved[1], sizeof self->moved[0]);
    memcpy(self->moved[TEMPI + 1], self->moved[TEMPI], sizeof self->moved[0]);
    const float stay = (1.0f - 2 * DRIFT) / total, move = DRIFT / total;
    for (int row = 0; row < TEMPI; row++)
        for (int cell = 0; cell < PHASES; cell++)
            self->cells[row][cell] = stay * self->moved[row + 1][cell] +
                                     move * (self->moved[row][cell] + self->moved[row + 2][cell]) +
                                     JUMP / (TEMPI * PHASES);
}

/* The mean of the cells around one. */
static ss_pulse pulse_near(const ss_lattice *self, int row, int cell)
{
    float mass = 0.0f, rate = 0.0f, offset = 0.0f;
    for (int near = row > NEAR_TEMPI ? row - NEAR_TEMPI : 0; near <= row + NEAR_TEMPI && near < TEMPI; near++) {
        float row_mass = 0.0f, row_offset = 0.0f;
        for (int away = -NEAR_PHASES; away <= NEAR_PHASES; away++) {
            const float value = self->cells[near][(unsigned)(cell + away + PHASES) % PHASES];
            row_mass += value;
            row_offset += value * (float)away;
        }
        mass += row_mass, offset += row_offset, rate += row_mass * self->rates[near];
    }
    const double phase = (cell + offset / mass) / PHASES;
    rate *= (1 + self->tuning) / mass;
    return (ss_pulse){.phase = phase - floor(phase), .rate = rate, .confidence = ss_min(mass, 1.0f)};
}

static void renew(ss_lattice *self, int blocks)
{
    int best_row = 0, best_cell = 0;
    drift(self, advance(self, blocks, &best_row));
    const double phase = self->pulse.phase + self->pulse.rate * blocks;
    const int row = (int)(row_of(self->pulse.rate / (1 + self->tuning)) + 0.5);
    self->pulse = pulse_near(self, row, (int)(phase * PHASES + 0.5) % PHASES);
    const float slip = (float)(remainder(self->pulse.phase - phase, 1.0) / (self->pulse.rate * RENEWAL_BLOCKS));
    self->tuning = within(self->tuning + TUNING_RATE * within(slip, 2 * WIDEST_TUNING), WIDEST_TUNING);
    if (self->pulse.confidence * LOYALTY >= 1.0f)
        return;
    for (int cell = 1; cell < PHASES; cell++)
        if (self->cells[best_row][cell] > self->cells[best_row][best_cell])
            best_cell = cell;
    const ss_pulse rival = pulse_near(self, best_row, best_cell);
    if (rival.confidence > LOYALTY * self->pulse.confidence)
        self->pulse = rival;
}

bool ss_lattice_push(ss_lattice *self, const float *terms)
{
    weigh(self, terms);
    self->hops = (self->hops + 1) % SS_LATTICE_RENEWAL_HOPS;
    if (self->hops == 0)
        renew(self, RENEWAL_BLOCKS);
    return self->hops == 0;
}

void ss_lattice_skip(ss_lattice *self, int blocks)
{
    renew(self, blocks);
}
