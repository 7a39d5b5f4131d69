#include "kernels/nn/ops/elementwise.h"

// A kernel for each activation: with the choice inside, a CPU's loop would not vectorise.
#define BIAS_KERNEL(name, activation)                                                              \
    HL_FN void name(const Elementwise *a, int64_t row, int32_t column) {                           \
        float *y = a->y + row * a->columns + column;                                               \
        *y = activate(activation, *y + a->x[column]);                                              \
    }                                                                                              \
    CELL_KERNEL(name, Elementwise)

BIAS_KERNEL(bias_tanh, ACTIVATION_TANH)
BIAS_KERNEL(bias_relu, ACTIVATION_RELU)
BIAS_KERNEL(bias_leaky_relu, ACTIVATION_LEAKY_RELU)
BIAS_KERNEL(bias_elu, ACTIVATION_ELU)
BIAS_KERNEL(bias_only, ACTIVATION_NONE)

#if !HL_GPU
const Kernel *bias_kernel(Activation activation) {
    static const Kernel *const kernels[] = {&bias_tanh_kernel, &bias_relu_kernel,
                                            &bias_leaky_relu_kernel, &bias_elu_kernel,
                                            &bias_only_kernel};
    return kernels[activation];
}
#endif

HL_FN void repeat_row(const Elementwise *a, int64_t row, int32_t column) {
    a->y[row * a->columns + column] = a->x[column];
}
CELL_KERNEL(repeat_row, Elementwise)

HL_FN void fill(const Elementwise *a, int64_t i) { a->y[i] = a->constant; }
ITEM_KERNEL(fill, Elementwise)

HL_FN void add_constant(const Elementwise *a, int64_t i) { a->y[i] += a->constant; }
ITEM_KERNEL(add_constant, Elementwise)

HL_FN void add_items(const Elementwise *a, int64_t i) { a->y[i] += a->x[i]; }
ITEM_KERNEL(add_items, Elementwise)

HL_FN void square(const Elementwise *a, int64_t i) { a->y[i] = a->x[i] * a->x[i]; }
ITEM_KERNEL(square, Elementwise)

HL_FN void activation_backward(const Elementwise *a, int64_t i) {
    a->y[i] *= activation_grad(a->activation, a->x[i]);
}
ITEM_KERNEL(activation_backward, Elementwise)

HL_FN void variance_forward(const Elementwise *a, int64_t i) { a->y[i] = hl_exp(2.0f * a->x[i]); }
ITEM_KERNEL(variance_forward, Elementwise)

HL_FN void variance_backward(const Elementwise *a, int64_t i) { a->y[i] *= 2.0f * a->x[i]; }
ITEM_KERNEL(variance_backward, Elementwise)
