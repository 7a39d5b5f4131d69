// A dense layer's place in a flat buffer of parameters, and the activations.
#ifndef KERNELS_NN_LAYER_H
#define KERNELS_NN_LAYER_H

#include "hotloop/maths.h"

typedef struct {
    int32_t inputs, outputs;
    int64_t weights; // offset of [outputs][inputs], as in PyTorch
    int64_t biases;  // offset of [outputs]
} Layer;

typedef enum {
    ACTIVATION_TANH,
    ACTIVATION_RELU,
    ACTIVATION_LEAKY_RELU,
    ACTIVATION_ELU,
    ACTIVATION_NONE
} Activation;

// NaN stays NaN.
HL_FN float activate(Activation activation, float x) {
    if (activation == ACTIVATION_TANH) return hl_tanh(x);
    if (activation == ACTIVATION_ELU) return x < 0.0f ? hl_exp(x) - 1.0f : x;
    if (activation == ACTIVATION_RELU) return x < 0.0f ? 0.0f : x;
    return activation == ACTIVATION_LEAKY_RELU && x < 0.0f ? 0.01f * x : x;
}

// The derivative, from the activation's result.
HL_FN float activation_grad(Activation activation, float y) {
    if (activation == ACTIVATION_TANH) return fmaf(-y, y, 1.0f);
    if (activation == ACTIVATION_ELU) return y > 0.0f ? 1.0f : y + 1.0f;
    return y > 0.0f ? 1.0f : activation == ACTIVATION_LEAKY_RELU ? 0.01f : 0.0f;
}

#endif
