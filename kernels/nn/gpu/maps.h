// GPU kernels on feature maps, between convolutions. A thread takes eight channels of a pixel.
#ifndef KERNELS_NN_GPU_MAPS_H
#define KERNELS_NN_GPU_MAPS_H

#include "kernels/device/numbers.h"
#include "kernels/nn/conv/block.h"
#include "kernels/nn/gpu/channel_group.h"

// out = relu(sums + skip + biases), where all but the sums are optional
typedef struct {
    void *out;
    const void *sums, *skip, *biases;
    int32_t columns; // channels / 8
    bool relu, bf16, bf16_sums;
} Epilogue;
DECLARE_KERNEL(map_epilogue, Epilogue) // over [pixels][columns]

typedef struct {
    void *in, *out;  // backward: the gradients of each
    void *relu;      // relu(out). Forward, this or `out` may be NULL.
    uint8_t *argmax; // which of its window's taps each output is, or NULL
    Extent in_extent, out_extent;
    int32_t top, left;
    int32_t columns; // channel groups in a row's outputs; backward, in its 2 x 2 input squares
    bool bf16;
} Pooling;
DECLARE_KERNEL(map_pool_forward, Pooling)  // over [rows][columns]
DECLARE_KERNEL(map_pool_backward, Pooling) // over [rows][columns]

HL_FN Extent pooling_squares(const Pooling *a) {
    Extent squares = {DIVIDE_UP(a->in_extent.height + a->top, POOL_STRIDE),
                      DIVIDE_UP(a->in_extent.width + a->left, POOL_STRIDE), a->in_extent.channels};
    return squares;
}

// gradients = (the gradients where `relu` is positive) + skip, where either may be NULL. Each team
// also sums its own results, for the gradient of the biases that went into this map.
typedef struct {
    void *grads;
    const void *relu, *skip;
    float *sums; // [teams][channels]
    int64_t vectors;
    int32_t channels, teams;
    bool bf16;
} ReluBackward;
enum { RELU_LANES = 256, RELU_TEAMS_PER_PROCESSOR = 4, RELU_SCRATCH = RELU_LANES * sizeof(Float8) };
DECLARE_KERNEL(map_relu_backward, ReluBackward) // its lanes are a multiple of channels / 8

// ReLU backward for a dense layer: fp32, any width. Band b is every bands-th row from b on.
typedef struct {
    void *dense_grads;
    const float *grads, *features;
    float *sums; // [bands][columns]
    int32_t rows, columns, bands;
    bool bf16;
} DenseReluBackward;
DECLARE_KERNEL(dense_relu_backward, DenseReluBackward) // over [bands][columns]

#endif
