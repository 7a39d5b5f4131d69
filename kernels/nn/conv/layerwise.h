// A stack that takes all rows through one block at a time. Maps are
// [rows][height][width][channels], in bf16 where the pass is. layerwise_plan.c has its buffers, and
// layerwise.c its launches.
#ifndef KERNELS_NN_CONV_LAYERWISE_H
#define KERNELS_NN_CONV_LAYERWISE_H

#include "kernels/nn/conv/batch_norm.h"
#include "kernels/nn/conv/stack.h"
#include "kernels/nn/gpu/conv.h"
#include "kernels/nn/gpu/space_to_depth.h"

typedef struct {
    void *inputs;
    ConvolutionStep steps[3]; // by ConvDirection
    bool borrows_plan[3];     // from an earlier step of the same shape
    float *winograd[2];       // on a CPU: the first two steps' transformed weights, or NULL
    // The rest is for training.
    BatchNorm norm;
    uint8_t *argmax;         // of its pool
    uint16_t *weight_pieces; // cuDNN's results
    int32_t bias_teams;      // that each sum a part of its biases' gradient
    float *bias_parts;
} BlockPass;

typedef struct {
    ConvStack stack;
    BlockPass *own; // for each block
    SpaceToDepth s2d;
    GpuConv conv;
    void *copy;         // of the parameters
    float *last_biases; // in fp32, with batch normalisation
    // Block i has temps[i % temp_count]. Backward, it holds the gradient of the block's input.
    // Forward, it holds that input ahead of its ReLU if a skip needs it, or with batch
    // normalisation folded in, the input itself.
    void *temps[3];
    int32_t temp_count;
    void *unpooled;     // a convolution's results ahead of its pool, or their gradient
    void *last_grads;   // the gradient by the last block's sums
    float *first_wgrad; // of the first block's weights as space-to-depth arranges them
    float *norm_parts;
} Layerwise;

void layerwise_plan(Step *step, Memory *memory);
// The first part of opening: gives each convolution its shape and its arrays.
void layerwise_connect(Step *step);
void layerwise_open(Step *step, Queue *queue);
void layerwise_close(Step *step);

// Where a parameter is in the copy, for any but the first block's weights.
int64_t layerwise_copy_offset(const Layerwise *w, int64_t parameter);

static inline void *layerwise_temp(const Layerwise *w, int32_t block) {
    return w->temps[block % w->temp_count];
}

static inline BatchNormVectors block_vectors(const ConvBlock *b, const float *parameters) {
    float *at = (float *)parameters;
    return (BatchNormVectors){at + b->layer.biases, at + b->gains, at + b->shifts,
                              at + b->statistics, at + b->statistics + b->layer.outputs};
}

#endif
