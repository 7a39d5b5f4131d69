// A layer's first weights. They are drawn on the host, so every device starts from the same bits.
#ifndef KERNELS_NN_INIT_H
#define KERNELS_NN_INIT_H

#include "kernels/nn/layer.h"

// Rows or columns, whichever are fewer, are orthogonal and of length `gain` (Saxe et al., 2014).
// Biases are left as they are. Each layer of a network needs its own `stream`, below 2^24.
void weights_orthogonal(float *parameters, const Layer *layer, float gain, uint64_t seed,
                        uint64_t stream);

// Weights and biases uniform within 1 / sqrt(inputs), as PyTorch starts them.
void weights_uniform(float *parameters, const Layer *layer, uint64_t seed, uint64_t stream);

// Weights normal with a deviation of 1 / sqrt(inputs), and drawn again beyond two deviations.
void weights_truncated(float *parameters, const Layer *layer, uint64_t seed, uint64_t stream);

// Uniform within `bound`.
void weights_within(float *values, int64_t rows, int64_t columns, float bound, uint64_t seed,
                    uint64_t stream);

#endif
