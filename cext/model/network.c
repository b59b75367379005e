#include "api/network.h"

#include "dsp/maths.h"
#include "dsp/memory.h"
#include "dsp/vector.h"

/* Weights are stored in panels of so many columns, in the order in which they are read. */
enum { PANEL = 16, PANEL_VECTORS = PANEL / SS_LANES, GATES = 4 };

/* Far beyond any value in fitting: they keep a stream of months, or a bad input, from overflowing the state. */
static const float LARGEST_CELL = 50, LARGEST_ACTIVATION = 1000;

struct ss_network {
    int count;
    ss_layer layers[SS_NETWORK_MAX_LAYERS]; /* their matrices are the panels */
    _Alignas(64) float panels[];
};

static int outputs_of(const ss_layer *layer)
{
    return layer->kind == SS_LAYER_LSTM ? layer->columns / GATES : layer->columns;
}

static int inputs_of(const ss_layer *layer)
{
    return layer->rows - 1 - (layer->kind == SS_LAYER_LSTM ? outputs_of(layer) : 0);
}

static bool is_width(int width)
{
    return width >= 1 && width <= SS_NETWORK_MAX_WIDTH;
}

static bool layers_fit(const ss_layer *layers, int count)
{
    int recurrent = 0;
    for (int index = 0; index < count; index++) {
        const ss_layer *layer = layers + index;
        recurrent += layer->kind == SS_LAYER_LSTM;
        if (layer->kind != SS_LAYER_DENSE && (layer->kind != SS_LAYER_LSTM || layer->columns % GATES))
            return false;
        if (layer->rows < 1 || !is_width(outputs_of(layer)) || !is_width(inputs_of(layer)) ||
            (index && inputs_of(layer) != outputs_of(layer - 1)))
            return false;
    }
    return count >= 1 && count <= SS_NETWORK_MAX_LAYERS && recurrent <= 1;
}

ss_network *ss_network_new(const ss_layer *layers, int count)
{
    if (!layers_fit(layers, count))
        return NULL;
    size_t size = 0;
    for (int index = 0; index < count; index++)
        size += (size_t)(layers[index].rows * ((layers[index].columns + PANEL - 1) / PANEL * PANEL));
    ss_network *network = ss_allocate(sizeof *network + size * sizeof(float));
    if (!network)
        return NULL;
    network->count = count;
    float *weight = network->panels;
    for (int index = 0; index < count; index++) {
        const ss_layer *layer = layers + index;
        network->layers[index] = (ss_layer){layer->kind, layer->rows, layer->columns, weight};
        for (int panel = 0; panel < layer->columns; panel += PANEL)
            for (int row = 0; row < layer->rows; row++)
                for (int column = panel; column < panel + PANEL; column++)
                    *weight++ = column < layer->columns ? layer->matrix[row * layer->columns + column] : 0;
    }
    return network;
}

void ss_network_free(ss_network *network)
{
    ss_release(network);
}

int ss_network_inputs(const ss_network *network)
{
    return inputs_of(network->layers);
}

int ss_network_outputs(const ss_network *network)
{
    return outputs_of(network->layers + network->count - 1);
}

/* Writes whole panels. Even and odd rows have their own sums, so that none waits for its own last step. */
static void multiply(const ss_layer *layer, const float *inputs, float *sums)
{
    const int count = layer->rows - 1;
    for (int panel = 0; panel < layer->columns; panel += PANEL) {
        const float *biases = layer->matrix + panel * layer->rows, *weights = biases + PANEL;
        ss_vector even[PANEL_VECTORS] = {{0}}, odd[PANEL_VECTORS] = {{0}};
        for (int input = 0; input + 1 < count; input += 2, weights += 2 * PANEL) {
            const ss_vector first = ss_spread(inputs[input]), second = ss_spread(inputs[input + 1]);
            SS_UNROLL
            for (int part = 0; part < PANEL_VECTORS; part++) {
                even[part] = ss_add_products(even[part], first, ss_load(weights + part * SS_LANES));
                odd[part] = ss_add_products(odd[part], second, ss_load(weights + PANEL + part * SS_LANES));
            }
        }
        SS_UNROLL
        for (int part = 0; part < PANEL_VECTORS; part++) {
            if (count % 2)
                even[part] += inputs[count - 1] * ss_load(weights + part * SS_LANES);
            ss_store(sums + panel + part * SS_LANES, even[part] + odd[part] + ss_load(biases + part * SS_LANES));
        }
    }
}

static void remember(ss_network_state *restrict state, float *restrict gates, int units)
{
    /* tanh x = 2 logistic(2 x) - 1 */
    for (int i = 2 * units; i < 3 * units; i++)
        gates[i] *= 2.0f;
    for (int i = 0; i < GATES * units; i++)
        gates[i] = ss_logistic(gates[i]);
    for (int i = 0; i < units; i++) {
        const float cell = gates[units + i] * state->cells[i] + gates[i] * (2.0f * gates[2 * units + i] - 1.0f);
        state->cells[i] = ss_clamp(cell, -LARGEST_CELL, LARGEST_CELL);
        state->outputs[i] = gates[3 * units + i] * (2.0f * ss_logistic(2.0f * state->cells[i]) - 1.0f);
    }
}

void ss_network_run(const ss_network *network, ss_network_state *state, const float *inputs, float *outputs)
{
    float values[2 * SS_NETWORK_MAX_WIDTH], sums[GATES * SS_NETWORK_MAX_WIDTH];
    ss_network_state blank;
    for (int index = 0; index < network->count; index++) {
        const ss_layer *layer = network->layers + index;
        const int width = outputs_of(layer);
        if (layer->kind == SS_LAYER_LSTM) {
            state = state ? state : memset(&blank, 0, sizeof blank);
            memmove(values, inputs, (size_t)inputs_of(layer) * sizeof *values);
            memcpy(values + inputs_of(layer), state->outputs, (size_t)width * sizeof *values);
            multiply(layer, values, sums);
            remember(state, sums, width);
            inputs = state->outputs;
        } else {
            multiply(layer, inputs, sums);
            for (int i = 0; i < width; i++)
                values[i] = ss_clamp(sums[i], 0.0f, LARGEST_ACTIVATION);
            inputs = index + 1 < network->count ? values : sums;
        }
    }
    memcpy(outputs, inputs, (size_t)ss_network_outputs(network) * sizeof *outputs);
}
