/* A small recurrent network: a dense layer with ReLU, an LSTM, and a dense layer. */
#ifndef SS_BEATS_RECURRENT_H
#define SS_BEATS_RECURRENT_H

#include "dsp/maths.h"

enum { SS_RECURRENT_LAYERS = 3, SS_RECURRENT_WIDEST = 256 };

/* `outputs` is a multiple of 16 and `inputs` is even. Each output has a row of weights, a scale for them and a bias. */
typedef struct {
    int inputs, outputs;
    const int8_t *weights;
    const float *scales, *biases;
} ss_layer_table;

/* The LSTM's inputs are the first layer's outputs and then its own; its gates are input, forget, cell and output. */
extern const ss_layer_table ss_pulse_layers[SS_RECURRENT_LAYERS], ss_bar_layers[SS_RECURRENT_LAYERS];

typedef struct ss_recurrent ss_recurrent;

/* NULL when memory runs out. Release it with free(). */
ss_recurrent *ss_recurrent_new(const ss_layer_table layers[SS_RECURRENT_LAYERS]);

void ss_recurrent_forget(ss_recurrent *self);

/* Returns the outputs, which last until the next step. They are finite whatever the inputs. */
const float *ss_recurrent_step(ss_recurrent *self, const float *inputs);

#endif
