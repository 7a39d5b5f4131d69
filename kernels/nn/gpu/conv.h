// Runs convolutions on a GPU: through cuDNN where it offers an engine that proves right, and
// otherwise as patches.
#ifndef KERNELS_NN_GPU_CONV_H
#define KERNELS_NN_GPU_CONV_H

#include "kernels/device/cudnn.h"
#include "kernels/nn/gpu/im2col.h"

// What the convolutions of a pass share.
typedef struct {
    const Blas *blas;
    Cudnn *cudnn; // or NULL
    Workspace workspace;
    uint64_t *fingerprints; // two, on the device
} GpuConv;

// cuDNN takes the rows in equal pieces, whose tensors 32 bits can index. The few that are left
// over go as patches.
typedef struct {
    // Towards w, each piece has its own result there, and the patches have theirs in `rest`.
    Convolution convolution;
    float *rest;
    int32_t pieces;
    CudnnPlan *plan; // for one piece, or NULL
    bool fused;      // the plan also does what follows the product
} ConvolutionStep;

static inline int32_t step_cudnn_rows(const ConvolutionStep *step) {
    return step->plan ? step->convolution.rows / step->pieces * step->pieces : 0;
}

// For convolutions of so many rows, of which the largest has patches of `row_bytes` for each.
void gpu_conv_plan(GpuConv *gpu_conv, int64_t row_bytes, int64_t rows, int64_t most_bytes,
                   bool tries_cudnn, Memory *memory);

// How the steps of a pass have fared with cuDNN. It starts as zeros.
typedef struct {
    int steps, planned, unfused;
    Error why; // of the first that has no plan
} GpuConvTally;

// Looks for a plan and tries it out, which spoils the step's arrays and waits for the queue.
void gpu_conv_try(const GpuConv *gpu_conv, ConvolutionStep *step, const char *layer,
                  GpuConvTally *tally, Queue *queue);
// `library` is cuDNN's name.
void gpu_conv_describe(const GpuConvTally *tally, const char *library, char *text, size_t size);

void gpu_conv_run(const GpuConv *gpu_conv, const ConvolutionStep *step, Queue *queue);

#endif
