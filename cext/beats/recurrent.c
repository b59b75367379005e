#include "beats/recurrent.h"

#include "dsp/vector.h"

/* Weights are stored in panels of so many outputs, in the order in which they are read. */
enum { PANEL = 16, PANEL_VECTORS = PANEL / SS_LANES };

/* Far beyond any value in fitting: they keep a stream of months, or a bad input, from overflowing the state. */
static const float LARGEST_CELL = 50, LARGEST_ACTIVATION = 1000;

struct ss_recurrent {
    float joined[SS_RECURRENT_WIDEST]; /* the first layer's outputs, then the LSTM's */
    float cells[SS_RECURRENT_WIDEST / 4], outputs[SS_RECURRENT_WIDEST];
    const ss_layer_table *layers;
    _Alignas(64) float weights[];
};

ss_recurrent *ss_recurrent_new(const ss_layer_table layers[SS_RECURRENT_LAYERS])
{
    size_t count = 0;
    for (int index = 0; index < SS_RECURRENT_LAYERS; index++)
        count += (size_t)(layers[index].inputs * layers[index].outputs);
    ss_recurrent *self = ss_allocate(sizeof *self + count * sizeof(float));
    if (!self)
        return NULL;
    self->layers = layers;
    float *weight = self->weights;
    for (const ss_layer_table *layer = layers; layer < layers + SS_RECURRENT_LAYERS; layer++)
        for (int panel = 0; panel < layer->outputs; panel += PANEL)
            for (int input = 0; input < layer->inputs; input++)
                for (int output = panel; output < panel + PANEL; output++)
                    *weight++ = layer->scales[output] * layer->weights[output * layer->inputs + input];
    return self;
}

void ss_recurrent_forget(ss_recurrent *self)
{
    memset(self->joined, 0, sizeof self->joined);
    memset(self->cells, 0, sizeof self->cells);
}

/* Returns the next layer's weights. */
static const float *apply(const ss_layer_table *layer, const float *weights, const float *inputs, float *outputs)
{
    for (int panel = 0; panel < layer->outputs; panel += PANEL) {
        ss_vector even[PANEL_VECTORS] = {{0}}, odd[PANEL_VECTORS] = {{0}};
        for (int input = 0; input < layer->inputs; input += 2, weights += 2 * PANEL) {
            SS_UNROLL
            for (int part = 0; part < PANEL_VECTORS; part++) {
                even[part] += inputs[input] * ss_load(weights + part * SS_LANES);
                odd[part] += inputs[input + 1] * ss_load(weights + PANEL + part * SS_LANES);
            }
        }
        SS_UNROLL
        for (int part = 0; part < PANEL_VECTORS; part++) {
            const int at = panel + part * SS_LANES;
            ss_store(outputs + at, even[part] + odd[part] + ss_load(layer->biases + at));
        }
    }
    return weights;
}

const float *ss_recurrent_step(ss_recurrent *self, const float *inputs)
{
    const int width = self->layers[0].outputs, units = self->layers[1].outputs / 4;
    float gates[SS_RECURRENT_WIDEST], *restrict hidden = self->joined + width, *restrict cells = self->cells;
    const float *weights = apply(self->layers, self->weights, inputs, self->joined);
    for (int i = 0; i < width; i++)
        self->joined[i] = ss_clamp(self->joined[i], 0.0f, LARGEST_ACTIVATION);
    weights = apply(self->layers + 1, weights, self->joined, gates);

    /* tanh x = 2 logistic(2 x) - 1 */
    for (int i = 2 * units; i < 3 * units; i++)
        gates[i] *= 2.0f;
    for (int i = 0; i < 4 * units; i++)
        gates[i] = ss_logistic(gates[i]);
    for (int i = 0; i < units; i++) {
        const float cell = gates[units + i] * cells[i] + gates[i] * (2.0f * gates[2 * units + i] - 1.0f);
        cells[i] = ss_clamp(cell, -LARGEST_CELL, LARGEST_CELL);
        hidden[i] = gates[3 * units + i] * (2.0f * ss_logistic(2.0f * cells[i]) - 1.0f);
    }
    apply(self->layers + 2, weights, hidden, self->outputs);
    return self->outputs;
}
