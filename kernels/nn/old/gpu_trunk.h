// A trunk on a GPU. Maps are [rows][height][width][channels], in bf16 unless that is turned off.
#ifndef KERNELS_NN_OLD_GPU_TRUNK_H
#define KERNELS_NN_OLD_GPU_TRUNK_H

#include "kernels/nn/gpu/conv.h"
#include "kernels/nn/gpu/space_to_depth.h"

typedef struct {
    int64_t workspace_bytes; // exceeded only if one row's patches need more
    int64_t tensor_elements; // that cuDNN is given at once
    bool cudnn;
} TrunkLimits;

// cuDNN's best engines index bytes with 32 bits.
#define TRUNK_LIMITS ((TrunkLimits){64 << 20, (1 << 30) - 1, true})

typedef struct {
    void *inputs;    // as the layer sees them: folded or rectified
    uint8_t *argmax; // of its pool; NULL without backward
    int32_t pieces;
    int32_t teams; // that sum for its biases
    // Offsets in the buffers of the same names.
    int64_t weight_pieces, weight_rests, bias_parts;
    ConvolutionStep steps[3]; // by ConvDirection
} GpuLayer;

typedef struct {
    GpuLayer layers[TRUNK_MAX_LAYERS];
    bool bf16, tries_cudnn;
    SpaceToDepth s2d;
    GpuConv gpu_conv;
    void *copy; // of the parameters
    // Layer i has spares[i % temp_count]: forward for its input ahead of the ReLU, if that skips
    // a block, and backward for the gradients of its input.
    void *temps[3];
    int32_t temp_count;
    void *unpooled;    // a convolution's results ahead of its pool, or their gradients
    void *dense_grads; // the features' gradients
    uint16_t *weight_pieces;
    float *weight_rests, *bias_parts;
} GpuTrunk;

// In gpu_plan.c.
void gpu_trunk_plan(TrunkPass *pass, const Device *device, bool bf16, TrunkLimits limits,
                    Memory *memory);
// The first part of opening: gives each step its shape and its arrays.
void gpu_trunk_connect(TrunkPass *pass);
void gpu_trunk_open(TrunkPass *pass, const Blas *blas, Queue *queue);
void gpu_trunk_close(TrunkPass *pass);
// Where a parameter is in the copy, for any but the first layer's weights.
int64_t gpu_copy_offset(const TrunkPass *pass, int64_t parameter);

static inline void *gpu_temp(const GpuTrunk *gpu, int32_t layer) {
    return gpu->temps[layer % gpu->temp_count];
}

void gpu_trunk_load(const TrunkPass *pass, Queue *queue);
void gpu_trunk_forward(const TrunkPass *pass, FrameStack images, Queue *queue);
void gpu_trunk_backward(const TrunkPass *pass, Queue *queue);

#endif
