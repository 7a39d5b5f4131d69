// A pass's own copy of the weights, in the form that its products take.
#ifndef KERNELS_NN_CONV_FOLD_H
#define KERNELS_NN_CONV_FOLD_H

#include "kernels/nn/conv/batch_norm.h"

// Over the rows and columns of the copy. With scales, normalisation by the running statistics is
// folded into the weights and biases.
typedef struct {
    void *weights, *biases;
    const float *from; // [outputs][inputs]
    BatchNormVectors vectors;
    int32_t inputs, columns;
    bool transposes, bf16, bf16_biases;
} BatchNormFolding;

DECLARE_KERNEL(weights_fold, BatchNormFolding)

// An item for each eight, from fp32 to bf16 or back.
typedef struct {
    void *to;
    const void *from;
    bool to_bf16;
} Conversion;

DECLARE_KERNEL(numbers_convert, Conversion)

#endif
