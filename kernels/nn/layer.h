// Where a dense or convolutional layer's parameters are in a network's flat buffer.
#ifndef KERNELS_NN_LAYER_H
#define KERNELS_NN_LAYER_H

#include "hotloop/maths.h"

typedef struct {
    int32_t inputs, outputs;
    int64_t weights; // offset of [outputs][inputs], as in PyTorch
    int64_t biases;  // offset of [outputs]
} Layer;

#endif
