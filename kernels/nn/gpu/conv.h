// Runs convolutions on a GPU: through cuDNN where one of its engines passes a self-test, and
// otherwise as im2col and a GEMM.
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

// cuDNN takes the batch in equal pieces, each small enough for 32-bit indices. The few rows that
// are left over go through im2col.
typedef struct {
    // For wgrad, each piece writes its own partial gradient, and im2col writes its to `rest`.
    Convolution convolution;
    float *rest;
    int32_t pieces;
    CudnnPlan *plan; // for one piece, or NULL
    bool fused;      // the plan includes the epilogue
} ConvolutionStep;

static inline int32_t step_cudnn_rows(const ConvolutionStep *step) {
    return step->plan ? step->convolution.rows / step->pieces * step->pieces : 0;
}

// For convolutions over `rows` rows. `row_bytes` is the largest im2col_row_bytes among them.
void gpu_conv_plan(GpuConv *gpu_conv, int64_t row_bytes, int64_t rows, int64_t most_bytes,
                   bool tries_cudnn, Memory *memory);

// How many of a pass's convolutions got a cuDNN plan. It starts as zeros.
typedef struct {
    int steps, planned, unfused;
    Error why; // for the first step that has no plan
} GpuConvTally;

// Looks for a cuDNN plan and tests it. This overwrites the step's arrays and waits for the queue.
void gpu_conv_try(const GpuConv *gpu_conv, ConvolutionStep *step, const char *layer,
                  GpuConvTally *tally, Queue *queue);
// `library` is cuDNN's name.
void gpu_conv_describe(const GpuConvTally *tally, const char *library, char *text, size_t size);

void gpu_conv_run(const GpuConv *gpu_conv, const ConvolutionStep *step, Queue *queue);

#endif
