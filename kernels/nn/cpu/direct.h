// Convolutions of small maps on a CPU, with a stride of 1 and channels in whole vectors. Each tap
// is one product over the pixels that have it, so padding costs nothing.
#ifndef KERNELS_NN_CPU_DIRECT_H
#define KERNELS_NN_CPU_DIRECT_H

#include "kernels/device/conv.h"
#include "kernels/device/device.h"

enum { CPU_MOST_PIXELS = 1024 };

typedef struct {
    Convolution convolution; // forward, its weights are [taps][in][out]
    int32_t depth;           // the channels of x beyond these are zero
    const uint8_t *idle;     // rows that forward may leave as they are, or NULL
} CpuConvolution;

void cpu_convolve(const CpuConvolution *convolution, Queue *queue);

#endif
