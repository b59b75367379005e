#include "model/network.h"

#include <string.h>

void ss_network_run(const ss_network *network, const float *input, float *output)
{
    float values[SS_NETWORK_MAX_WIDTH], sums[SS_NETWORK_MAX_WIDTH];
    const float *row = network->weights;
    for (int layer = 0; layer < network->layers; layer++) {
        int width = network->widths[layer + 1];
        memcpy(sums, row, (size_t)width * sizeof *sums);
        row += width;
        for (int from = 0; from < network->widths[layer]; from++, row += width) {
            float value = layer ? values[from] : input[from];
            for (int to = 0; to < width; to++)
                sums[to] += value * row[to];
        }
        for (int to = 0; to < width; to++)
            values[to] = sums[to] > 0 ? sums[to] : 0;
    }
    memcpy(output, sums, (size_t)network->widths[network->layers] * sizeof *sums);
}
