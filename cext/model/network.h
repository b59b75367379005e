/* Evaluates a small fitted network: dense layers with ReLU between them. training/network.py writes the tables. */
#ifndef SS_MODEL_NETWORK_H
#define SS_MODEL_NETWORK_H

#define SS_NETWORK_MAX_LAYERS 4
#define SS_NETWORK_MAX_WIDTH 256

typedef struct {
    int layers;
    int widths[SS_NETWORK_MAX_LAYERS + 1]; /* of the input, then of each layer */
    const float *weights;                  /* layer by layer: the biases, then a row of weights for each input */
} ss_network;

/* The last layer's values, with no activation. */
void ss_network_run(const ss_network *network, const float *input, float *output);

#endif
