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

// A pass's copy of the weights, over its rows and columns. With scales, normalisation by the
// running statistics is folded into the weights and biases.
typedef struct {
    void *weights, *biases;
    const float *from; // [outputs][inputs]
    BatchNormVectors vectors;
    int32_t inputs, columns;
    bool transposes, bf16, bf16_biases;
} BatchNormFolding;

DECLARE_KERNEL(weights_fold, BatchNormFolding)

// An item for each eight, from fp32 to bf16.
typedef struct {
    void *to;
    const float *from;
} Conversion;

DECLARE_KERNEL(numbers_to_bf16, Conversion)

// A team for each column.
typedef struct {
    float *sums;
    const float *matrix;
    int32_t rows, columns;
} ColumnSums;

DECLARE_KERNEL(columns_sum, ColumnSums)

#if !HL_GPU
void batch_norm_run(const BatchNorm *norm, bool backward, Queue *queue);

static inline void sum_columns(const ColumnSums *sums, Queue *queue) {
    columns_sum_launch(queue, grid_teams(sums->columns, NORM_LANES, TEAM_SUM_SCRATCH, sums->rows),
                       sums);
}
#endif

#endif
