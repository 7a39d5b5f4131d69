// From the flat parameters to the copies that a GPU's convolutions read, and from their partial
// results to the flat gradient. Each kernel serves all layers in one launch.
#ifndef KERNELS_NN_GPU_PARAMETERS_H
#define KERNELS_NN_GPU_PARAMETERS_H

#include "kernels/nn/gpu/space_to_depth.h"

// copy = the first layer's space-to-depth weights, then the parameters from its biases on
typedef struct {
    SpaceToDepth s2d;
    void *copy;
    const float *weights, *others;
    int32_t first_vectors;
    bool bf16;
} ParameterCopy;
DECLARE_KERNEL(parameters_copy, ParameterCopy) // an item per 8 numbers

// gradient = the sum of cuDNN's partial gradients (`pieces`) and im2col's (`rest`)
typedef struct {
    float *gradient;
    const void *pieces; // bf16: [count][8 * vectors]
    const float *rest;  // or NULL
    int32_t count, vectors;
} WeightParts;

typedef struct {
    SpaceToDepth s2d;
    WeightParts layers[MAX_PLAIN_BLOCKS];
} WeightSums;
DECLARE_KERNEL(weights_sum, WeightSums) // an item per 8 weights, layer after layer

typedef struct {
    float *gradient;
    const float *parts; // [count][outputs]
    int32_t count, outputs;
} BiasParts;

typedef struct {
    BiasParts layers[MAX_PLAIN_BLOCKS];
} BiasSums;
enum { BIAS_LANES = 128 };
DECLARE_KERNEL(biases_sum, BiasSums) // a team for each output of each layer in turn

#endif
