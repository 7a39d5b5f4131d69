// What a GPU does to maps between convolutions. A thread takes eight channels of a pixel.
#ifndef KERNELS_IMAGE_GPU_MAPS_H
#define KERNELS_IMAGE_GPU_MAPS_H

#include "kernels/device/numbers.h"
#include "kernels/image/spot.h"
#include "kernels/image/trunk_layout.h"

// out = relu(sums + skip + biases), where all but the sums are optional
typedef struct {
    void *out;
    const void *sums, *skip, *biases;
    int32_t columns; // channels / 8
    bool relu, narrow, narrow_sums;
} Finishing;
DECLARE_KERNEL(map_finish, Finishing) // over [pixels][columns]

typedef struct {
    void *in, *out;   // backward: the slopes of each
    void *rectified;  // relu(out). Forward, this or `out` may be NULL.
    uint8_t *winners; // which of its window's taps each output is, or NULL
    Extent in_extent, out_extent;
    int32_t top, left;
    int32_t columns; // spots of a row's outputs, or backward of its squares
    bool narrow;
} Pooling;
DECLARE_KERNEL(map_pool_forward, Pooling)  // over [rows][columns]
DECLARE_KERNEL(map_pool_backward, Pooling) // the same

HL_FN Extent pooling_squares(const Pooling *a) {
    Extent squares = {DIVIDE_UP(a->in_extent.height + a->top, POOL_STRIDE),
                      DIVIDE_UP(a->in_extent.width + a->left, POOL_STRIDE), a->in_extent.channels};
    return squares;
}

// slopes = (the slopes where `rectified` is positive) + skip, where either may be NULL. Each team
// also sums its share of the results, for the gradient of the biases that went into this map.
typedef struct {
    void *slopes;
    const void *rectified, *skip;
    float *sums; // [teams][channels]
    int64_t eights;
    int32_t channels, teams;
    bool narrow;
} Gating;
enum { GATE_LANES = 256, GATE_TEAMS_PER_PROCESSOR = 4, GATE_SCRATCH = GATE_LANES * sizeof(Eight) };
DECLARE_KERNEL(map_gate, Gating) // its lanes are a multiple of channels / 8

// The same for features, which are fp32 and of any number. Band b is every bands-th row from b on.
typedef struct {
    void *gated;
    const float *slopes, *features;
    float *sums; // [bands][columns]
    int32_t rows, columns, bands;
    bool narrow;
} FeatureGating;
DECLARE_KERNEL(features_gate, FeatureGating) // over [bands][columns]

#endif
