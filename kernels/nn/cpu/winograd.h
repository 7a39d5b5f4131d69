// Padded 3 x 3 convolutions on a CPU by Winograd's minimal filtering (Lavin and Gray, 2016), in
// tiles of three or four cells a side. On an 8 x 8 board it takes 144 products in place of 484.
#ifndef KERNELS_NN_CPU_WINOGRAD_H
#define KERNELS_NN_CPU_WINOGRAD_H

#include "kernels/device/conv.h"
#include "kernels/device/device.h"

// The floats of a convolution's transformed weights, or 0 if it is not one that gains.
int64_t winograd_weights(const Convolution *convolution);

// Both take the direction forward or towards x, with weights as cpu_convolve does.
void winograd_load(const Convolution *convolution, float *transformed, Queue *queue);
// `idle` marks rows that may be left as they are, or is NULL.
void winograd_convolve(const Convolution *convolution, const float *transformed,
                       const uint8_t *idle, Queue *queue);

#endif
