// From the flat parameters to the copies that a GPU's convolutions read, and from their partial
// results to the flat gradient. Each kernel serves all layers in one launch.
#ifndef KERNELS_NN_GPU_PARAMETERS_H
#define KERNELS_NN_GPU_PARAMETERS_H

#include "kernels/nn/gpu/space_to_depth.h"

// copy = the first layer's folded weights, and then the parameters from its biases on
typedef struct {
    SpaceToDepth s2d;
    void *copy;
    const float *weights, *others;
    int32_t first_vectors;
    bool bf16;
} ParameterCopy;
DECLARE_KERNEL(parameters_copy, ParameterCopy) // an item for each eight

// gradient = the sum of a convolution's pieces and its rest
typedef struct {
    float *gradient;
    const void *pieces; // bf16: [count][8 eights]
    const float *rest;  // or NULL
    int32_t count, vectors;
} WeightParts;

typedef struct {
    SpaceToDepth s2d;
    WeightParts layers[TRUNK_MAX_LAYERS];
} WeightSums;
DECLARE_KERNEL(weights_sum, WeightSums) // an item for each eight of each layer in turn

typedef struct {
    float *gradient;
    const float *parts; // [count][outputs]
    int32_t count, outputs;
} BiasParts;

typedef struct {
    BiasParts layers[TRUNK_MAX_LAYERS];
} BiasSums;
enum { BIAS_LANES = 128 };
DECLARE_KERNEL(biases_sum, BiasSums) // a team for each output of each layer in turn

#endif
