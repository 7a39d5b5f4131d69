// Batch normalisation (Ioffe and Szegedy, 2015) in training, with the skip, ReLU and dropout that
// follow it. Each way takes sums over bands of pixels, their totals, and one pass to apply those.
#ifndef KERNELS_NN_CONV_BATCH_NORM_H
#define KERNELS_NN_CONV_BATCH_NORM_H

#include "kernels/device/numbers.h"

// As in PyTorch.
#define NORM_EPSILON 1e-5f
#define NORM_MOMENTUM 0.1f

enum { NORM_BAND = 32, NORM_LANES = 256, NORM_FACTORS = 4 };

typedef struct {
    float *biases, *scales, *shifts, *means, *variances; // [channels]
} BatchNormVectors;

// Maps are [pixels][channels].
typedef struct {
    void *sums;  // the product's, without biases, which cancel. Backward leaves their gradients.
    void *out;   // relu(normalised sums + skip), after dropout
    void *grads; // of that. Backward leaves those ahead of the ReLU.
    const void *skip; // forward a map, and backward more gradients; or NULL
    int64_t pixels;
    int32_t columns; // channels / 8
    bool bf16;
    float *parts;   // [bands][2][channels]
    float *factors; // [NORM_FACTORS][channels], from forward to backward
    BatchNormVectors parameters;
    BatchNormVectors gradient; // in place of the running statistics' it has this minibatch's
    float dropout;
    uint64_t seed;
    int64_t first;          // the random stream of its first eight
    const int64_t *updates; // so far
} BatchNorm;

HL_FN int64_t norm_bands(const BatchNorm *norm) { return DIVIDE_UP(norm->pixels, NORM_BAND); }

DECLARE_KERNEL(bn_partial_sums, BatchNorm)          // over [bands][columns]
DECLARE_KERNEL(bn_finalize, BatchNorm)              // a team for each channel
DECLARE_KERNEL(bn_apply, BatchNorm)                 // over [pixels][columns]
DECLARE_KERNEL(bn_partial_sums_backward, BatchNorm) // the same three
DECLARE_KERNEL(bn_finalize_backward, BatchNorm)
DECLARE_KERNEL(bn_apply_backward, BatchNorm)

// A team for each column.
typedef struct {
    float *sums;
    const float *matrix;
    int32_t rows, columns;
} ColumnSums;

DECLARE_KERNEL(columns_sum, ColumnSums)

#endif
