// What the general path does between its matrix products.
#ifndef KERNELS_NN_OPS_ELEMENTWISE_H
#define KERNELS_NN_OPS_ELEMENTWISE_H

#include "kernels/device/kernel.h"
#include "kernels/nn/layer.h"

typedef struct {
    float *y;
    const float *x;
    int32_t columns; // for the kernels over cells
    Activation activation;
    float constant;
} Elementwise;

// Over cells; x has one row.
#if !HL_GPU
const Kernel *bias_kernel(Activation activation); // y = activation(y + x)
#endif
DECLARE_KERNEL(repeat_row, Elementwise) // y = x

// Over items.
DECLARE_KERNEL(fill, Elementwise)                // y = constant
DECLARE_KERNEL(add_constant, Elementwise)        // y += constant
DECLARE_KERNEL(add_items, Elementwise)           // y += x
DECLARE_KERNEL(square, Elementwise)              // y = x^2
DECLARE_KERNEL(activation_backward, Elementwise) // y *= gradient where the activation gave x
DECLARE_KERNEL(variance_forward, Elementwise)    // y = e^2x, where x is a log_std
DECLARE_KERNEL(variance_backward, Elementwise)   // y *= 2x, where x is that result

#endif
