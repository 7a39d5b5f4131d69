// A convolution on a GPU as im2col and a GEMM, for as many rows at a time as fit the workspace.
#ifndef KERNELS_NN_GPU_IM2COL_H
#define KERNELS_NN_GPU_IM2COL_H

#include "kernels/device/blas.h"
#include "kernels/device/conv.h"

typedef struct {
    Convolution convolution;
    void *patches;   // [rows][out pixels][fan in]
    int32_t columns; // a row's results / 8
} Im2col;

DECLARE_KERNEL(im2col, Im2col) // patches = the windows of x
DECLARE_KERNEL(col2im, Im2col) // x = the sum of the patches that cover it

#if !HL_GPU
typedef struct {
    uint8_t *start; // on the device
    int64_t bytes;
} Workspace;

// The workspace that each row needs.
int64_t im2col_row_bytes(const Convolution *convolution);
// The convolution restricted to `count` rows from `first` on.
Convolution convolution_rows(const Convolution *convolution, int64_t first, int64_t count);

// For wgrad, the result is in fp32 even if the operands are bf16.
void im2col_convolve(const Convolution *convolution, const Blas *blas, Workspace workspace,
                     Queue *queue);
#endif

#endif
