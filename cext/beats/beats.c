/* The pulse network estimates where in a beat each moment lies, and the lattice finds the grid that fits those
 * estimates. A clock follows that grid, or the operator's taps, and sends the beats. The bar network gets each beat. */
#include "api/beats.h"

#include "beats/bar_inputs.h"
#include "beats/bars.h"
#include "beats/count.h"
#include "beats/lattice.h"
#include "beats/presence.h"
#include "beats/pulse_inputs.h"
#include "beats/taps.h"
#include "beats/two_step.h"
#include "dsp/denormals.h"
#include "dsp/maths.h"
#include "dsp/memory.h"
#include "dsp/vector.h"

#define BLOCKS_PER_SECOND ((double)SS_SAMPLE_RATE / SS_BLOCK_SIZE)
#define HOP_SECONDS ((float)(SS_PULSE_HOP_BLOCKS / BLOCKS_PER_SECOND))
#define RENEWAL_SECONDS (SS_LATTICE_RENEWAL_HOPS * HOP_SECONDS)

/* A beat that a correction of the clock has skipped is still sent, as if it were this late, up to twice that. */
static const double LATEST_BLOCKS = 2;
/* After a longer gap the grid would be off by more than a listener forgives. */
static const double LONGEST_GAP_SECONDS = 4;

/* When the fit falls from the first to the second, the piece has probably changed. The network's memory of the old
 * tempo would then favour a related one, so it starts afresh. A higher second finds new tracks sooner, and trips on
 * fills. */
static const float FIRM_FIT = 3.0f;
static const float LOST_FIT = 1.5f;
/* A tapped grid yields after so long of silence, or of a sure pulse that it does not fit. */
static const float TAP_PATIENCE_SECONDS = 12.0f;
/* Three taps give the tempo no better than this. */
static const double TAPPED_TEMPO_TOLERANCE = 0.06;
/* The lattice's grid is the clock's, counted otherwise, if it is this near in tempo, and in phase in beats. */
static const float SAME_TEMPO = 0.03f;
static const float SAME_PHASE = 0.06f;
/* Grids at one tempo have the same beats if they are less than this far apart. */
static const double SAME_BEAT = 0.2;
/* The cap on the summed log-likelihood ratio of the present count over its rival, in nats times seconds. More outlasts
 * longer syncopation, and keeps the old count for longer when a new track happens to fit it. */
static const float MOST_TRUST = 100.0f;
/* A rival that leads by this many nats, or has a tempo other than double or half, is mostly a true change. Its evidence
 * weighs so many times more: higher follows sooner, and is led astray by triplets. */
static const float CLEAR_LEAD = 6.0f, CHANGE_WEIGHT = 10.0f;
/* Half the tempo is mostly the same music with a lazier feel. Less holds longer to a count that began too fast. */
static const float HALF_TEMPO_WEIGHT = 0.2f;
/* Music all but never moves by exactly half a beat at the same tempo, while hi-hats and bass lines often stress the
 * off-beat for minutes. So the lead over that rival has a sum of its own, with a higher cap. */
static const float MOST_TRUST_OVER_OFF_BEAT = 400.0f;
/* Above this sum the off-beat's evidence counts only in part. Below it the count may well have begun wrong. */
static const float SETTLED_TRUST = 50.0f, SETTLED_WEIGHT = 0.4f, UNSETTLED_WEIGHT = 2.0f;
/* An off-beat whose tempo has leapt by this share is another track. The usual tempo has a memory of about 10 s. */
static const float TEMPO_LEAP = 0.02f, USUAL_TEMPO_RATE = 0.0025f;
/* Silence is a level this low for longer than the pause between a slow metronome's clicks. */
static const float SILENT_DB = -50.0f;
static const double SILENT_SECONDS = 1.2;

struct ss_beats {
    ss_lattice lattice;
    ss_pulse_describer pulse_describer;
    ss_bar_describer bar_describer;
    const ss_network *pulse_network, *bar_network;
    ss_network_state pulse_state, bar_state;
    ss_bars bars;
    ss_count count;
    ss_two_step two_step;
    ss_presence presence;
    ss_taps taps;
    ss_beat_state state;
    int64_t now, last_sound;
    double beats, rate; /* the clock: beats so far, and per block */
    double heard_phase; /* the lattice's grid, moved on to now */
    double last_sent;
    float lead, trust;    /* of the clock's count over its rival: lately, and summed */
    float trust_over_off_beat;
    double usual_rate; /* while the lattice agreed with the clock */
    float tapped_seconds; /* the operator's grid holds while any are left */
    float first_beat_logits, open_hops; /* sums over the beat that is being heard */
    bool was_firm;
};

ss_beats *ss_beats_new(const ss_models *models)
{
    ss_beats *self = ss_allocate(sizeof *self);
    if (!self)
        return NULL;
    self->pulse_network = models->networks[SS_MODEL_PULSE];
    self->bar_network = models->networks[SS_MODEL_BAR];
    ss_lattice_init(&self->lattice);
    ss_bars_forget(&self->bars);
    self->rate = self->lattice.pulse.rate;
    self->last_sent = -INFINITY;
    self->count = (ss_count){.fastest = INFINITY, .ratio = 1};
    return self;
}

void ss_beats_set_tempo_range(ss_beats *self, double slowest_bpm, double fastest_bpm)
{
    self->count.slowest = slowest_bpm / (60 * BLOCKS_PER_SECOND);
    self->count.fastest = fastest_bpm / (60 * BLOCKS_PER_SECOND);
}

void ss_beats_free(ss_beats *self)
{
    ss_release(self);
}

static void set_clock(ss_beats *self, const ss_pulse *pulse)
{
    self->beats += remainder(pulse->phase - self->beats, 1.0);
    self->rate = pulse->rate;
    self->state.confidence = pulse->confidence;
}

static bool hears_tempo(const ss_beats *self, double multiple)
{
    return fabs(multiple * self->rate / self->lattice.pulse.rate - 1) < 2 * SAME_TEMPO;
}

static bool is_on_heard_grid(const ss_beats *self)
{
    const double apart = self->beats - self->heard_phase;
    return hears_tempo(self, 1) && fabs(apart - rint(apart)) < SAME_BEAT;
}

static bool hears_off_beat(const ss_beats *self)
{
    return fabs(self->lattice.pulse.rate / self->usual_rate - 1) < TEMPO_LEAP &&
           fabs(remainder(self->beats + 0.5 - self->heard_phase, 1)) < SAME_BEAT / 2;
}

/* The bar network too, which would go on counting the old grid's bars. */
static void forget_bars(ss_beats *self)
{
    ss_bars_forget(&self->bars);
    self->bar_state = (ss_network_state){0};
}

static void follow_taps(ss_beats *self, bool is_sure, bool is_silent)
{
    ss_pulse tapped = {.phase = self->beats, .rate = self->rate, .confidence = 1.0f};
    if (is_sure && ss_pulse_align(&tapped, &self->lattice.pulse, TAPPED_TEMPO_TOLERANCE)) {
        set_clock(self, &tapped);
        self->tapped_seconds = TAP_PATIENCE_SECONDS;
    } else if (is_sure || is_silent) {
        self->tapped_seconds -= RENEWAL_SECONDS;
    }
    if (self->tapped_seconds <= 0)
        ss_bars_forget(&self->bars);
}

static void follow_lattice(ss_beats *self, const ss_frame *frame, bool is_silent)
{
    const ss_pulse *heard = &self->lattice.pulse;
    self->heard_phase = heard->phase;
    const bool is_sure = ss_presence_judge(&self->presence, frame, heard->confidence, RENEWAL_SECONDS);
    self->state.is_sure = is_sure || self->tapped_seconds > 0;
    if (self->presence.coasting_seconds == 0 || is_silent)
        self->trust = self->trust_over_off_beat = 0;
    if (self->tapped_seconds > 0) {
        follow_taps(self, is_sure, is_silent);
        return;
    }
    ss_pulse kept = {.phase = self->beats, .rate = self->rate, .confidence = heard->confidence};
    if (self->trust > 0 && ss_pulse_align(&kept, heard, SAME_TEMPO) && fabs(kept.phase - self->beats) < SAME_PHASE) {
        set_clock(self, &kept);
        return;
    }
    if (!is_on_heard_grid(self)) {
        forget_bars(self);
        self->trust = self->trust_over_off_beat = self->count.even_lead = 0;
        self->two_step = (ss_two_step){0};
    }
    set_clock(self, heard);
}

static void weigh_off_beat(ss_beats *self, float lead)
{
    const bool is_settled = self->trust_over_off_beat > SETTLED_TRUST;
    const float weight = lead > 0 ? 1.0f : is_settled ? SETTLED_WEIGHT : UNSETTLED_WEIGHT;
    self->trust_over_off_beat =
        ss_clamp(self->trust_over_off_beat + weight * lead * HOP_SECONDS, 0.0f, MOST_TRUST_OVER_OFF_BEAT);
    self->trust = ss_min(self->trust + ss_max(lead, 0) * HOP_SECONDS, ss_min(MOST_TRUST, self->trust_over_off_beat));
    if (is_on_heard_grid(self))
        self->usual_rate += (is_settled ? USUAL_TEMPO_RATE : 1) * (self->rate - self->usual_rate);
}

/* Within a piece the network is misled, onto the off-beat or another metrical level, far more often than the count
 * really changes. So the clock sums its count's lead over the best rival, and changes only when that sum is 0. */
static void weigh_count(ss_beats *self)
{
    const double rival = is_on_heard_grid(self) ? self->beats + 0.5 : self->heard_phase;
    const float lead = ss_lattice_fit(&self->lattice, self->beats) - ss_lattice_fit(&self->lattice, rival);
    self->lead += SS_BELIEF_RATE * (lead - self->lead);
    if (is_on_heard_grid(self) || hears_off_beat(self)) {
        weigh_off_beat(self, lead);
        return;
    }
    float weight = CHANGE_WEIGHT;
    if (hears_tempo(self, 0.5))
        weight = HALF_TEMPO_WEIGHT;
    else if (hears_tempo(self, 2) || (hears_tempo(self, 1) && self->lead > -CLEAR_LEAD))
        weight = 1.0f;
    self->trust = ss_clamp(self->trust + weight * lead * HOP_SECONDS, 0.0f, MOST_TRUST);
}

static void listen_afresh(ss_beats *self)
{
    self->pulse_state = (ss_network_state){0};
    ss_pulse_forget_repetition(&self->pulse_describer);
    self->was_firm = false;
}

static void hear_hop(ss_beats *self, const ss_frame *frame, const float *inputs)
{
    const bool is_silent = (double)(self->now - self->last_sound) > SILENT_SECONDS * BLOCKS_PER_SECOND;
    float outputs[SS_PULSE_OUTPUTS];
    ss_network_run(self->pulse_network, &self->pulse_state, inputs, outputs);
    static const float no_evidence[SS_PHASE_TERMS + SS_TEMPO_TERMS];
    const bool is_renewed = ss_lattice_push(&self->lattice, is_silent ? no_evidence : outputs);
    self->state.beat_salience = frame->level_db <= SILENT_DB ? 0.0f : ss_lattice_salience(&self->lattice);
    self->state.bar_salience = self->state.beat_salience * ss_logistic(outputs[SS_PULSE_FIRST_BEAT_LOGIT]);
    self->first_beat_logits += outputs[SS_PULSE_FIRST_BEAT_LOGIT];
    self->open_hops++;
    ss_two_step_hear(&self->two_step, frame, self->beats, self->rate);
    ss_count_hear(&self->count, self->beats, frame->level_db);
    const float music = is_silent ? 0.0f : ss_logistic(outputs[SS_PULSE_MUSIC_LOGIT]);
    ss_presence_hear(&self->presence, frame, music, ss_lattice_fit(&self->lattice, self->heard_phase));
    weigh_count(self);
    self->was_firm |= self->presence.fit > FIRM_FIT;
    if (self->was_firm && self->presence.fit < LOST_FIT)
        listen_afresh(self);
    if (!is_renewed)
        return;
    follow_lattice(self, frame, is_silent);
    const double natural = self->two_step.is_heard ? 2 : 1;
    if (self->tapped_seconds <= 0 && ss_count_choose(&self->count, self->beats, self->rate, natural))
        forget_bars(self);
}

/* The place in the bar is fixed when a beat falls, so that it agrees with the event until the operator says
 * otherwise. */
static void report(ss_beats *self)
{
    ss_beat_state *state = &self->state;
    const double now = (double)self->now;
    const double beats = ss_count_beats(&self->count, self->beats), rate = self->count.ratio * self->rate;
    const bool has_passed = beats >= (double)(state->count + 1);
    if (has_passed)
        state->count = (int64_t)beats;
    state->period = 1 / rate;
    state->position = now - (beats - (double)state->count) * state->period;
    state->bpm = (float)(60 * BLOCKS_PER_SECOND * rate);
    state->is_tapped = self->tapped_seconds > 0;
    state->has_pulse = self->presence.coasting_seconds > 0 || state->is_tapped;
    state->is_beat = has_passed && state->has_pulse && now - state->position <= 2 * LATEST_BLOCKS &&
                     now - self->last_sent > 0.5 * state->period;
    if (state->is_beat)
        self->last_sent = state->position = fmax(state->position, now - LATEST_BLOCKS);
    if (has_passed || self->now == 1 || self->bars.beat < self->bars.pinned_until) {
        const ss_bar_place place = ss_bars_place(&self->bars, state->count);
        state->beat = place.beat;
        state->beats_per_bar = place.beats_per_bar;
        state->bar_confidence = place.confidence;
    }
}

void ss_beats_push(ss_beats *self, const ss_frame *frame, ss_beat_state *state)
{
    const ss_float_mode mode = ss_denormals_off();
    float values[SS_MAX_INPUTS];
    self->now++;
    self->beats += self->rate;
    self->heard_phase += self->lattice.pulse.rate;
    if (frame->level_db > SILENT_DB)
        self->last_sound = self->now;
    else /* A blend has no moment of silence, so what follows may be another track. */
        self->trust_over_off_beat = ss_min(self->trust_over_off_beat, SETTLED_TRUST);
    if (ss_pulse_describe(&self->pulse_describer, frame, &(ss_inputs){.values = values}))
        hear_hop(self, frame, values);
    const int64_t open_beat = self->bar_describer.open_beat;
    const double beats = ss_count_beats(&self->count, self->beats);
    if (ss_bar_describe(&self->bar_describer, frame, beats, &(ss_inputs){.values = values})) {
        float logits[SS_BAR_PLACES];
        ss_network_run(self->bar_network, &self->bar_state, values, logits);
        /* The pulse network knows only the bars of its own count. */
        const float first_beat = self->count.ratio == 1 ? self->first_beat_logits / ss_max(self->open_hops, 1) : 0;
        ss_bars_observe(&self->bars, open_beat, logits, first_beat);
        self->first_beat_logits = self->open_hops = 0;
    }
    report(self);
    *state = self->state;
    ss_denormals_restore(mode);
}

void ss_beats_process(ss_beats *self, const ss_frame *frames, size_t count, ss_beat_state *states)
{
    const ss_float_mode mode = ss_denormals_off();
    for (size_t block = 0; block < count; block++)
        ss_beats_push(self, frames + block, states + block);
    ss_denormals_restore(mode);
}

int ss_beats_blocks_to_next(const ss_beats *self, int most)
{
    if (!self->state.has_pulse && self->tapped_seconds <= 0)
        return most;
    int blocks = 1;
    const double next = (double)(self->state.count + 1);
    for (double beats = self->beats + self->rate; blocks < most && ss_count_beats(&self->count, beats) < next; blocks++)
        beats += self->rate;
    return blocks;
}

void ss_beats_gap(ss_beats *self, int64_t block_count)
{
    if (block_count <= 0)
        return;
    self->now += block_count;
    self->beats += (double)block_count * self->rate;
    if ((double)block_count <= LONGEST_GAP_SECONDS * BLOCKS_PER_SECOND) {
        self->heard_phase += (double)block_count * self->lattice.pulse.rate;
        ss_lattice_skip(&self->lattice, (int)block_count);
        return;
    }
    ss_lattice_forget(&self->lattice);
    forget_bars(self);
    listen_afresh(self);
    self->presence = (ss_presence){0};
    self->trust = self->trust_over_off_beat = self->tapped_seconds = 0;
}

void ss_beats_tap(ss_beats *self)
{
    ss_pulse tapped;
    if (!ss_taps_add(&self->taps, self->now, &tapped))
        return;
    ss_count_singly(&self->count, self->beats);
    set_clock(self, &tapped);
    self->tapped_seconds = TAP_PATIENCE_SECONDS;
}

void ss_beats_mark_downbeat(ss_beats *self)
{
    ss_bars_pin(&self->bars, llround(ss_count_beats(&self->count, self->beats)));
}
