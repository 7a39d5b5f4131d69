// Activations by the GPU's approximate instructions, whose errors are well below bf16's.
#ifndef KERNELS_NN_ACTIVATION_CUH
#define KERNELS_NN_ACTIVATION_CUH

#include "kernels/device/kernel.h"
#include "kernels/nn/ops/table.h"

HL_FN float sigmoid_approx(float x) { return fmaf(tanh_approx(0.5f * x), 0.5f, 0.5f); }

HL_FN float elu_approx(float x) { return x < 0.0f ? exp2_approx(1.44269504f * x) - 1.0f : x; }

// Of ReLU, LeakyReLU or the identity.
HL_FN float negative_slope(OpKind activation) {
    return activation == OP_RELU ? 0.0f : activation == OP_LEAKY_RELU ? 0.01f : 1.0f;
}

HL_FN float silu_derivative_approx(float x) {
    const float s = sigmoid_approx(x);
    return s * fmaf(x, 1.0f - s, 1.0f);
}

#endif
