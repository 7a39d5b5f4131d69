// The networks that the fused kernels take, and the kernels' arguments.
//
// Each tower has two hidden layers and FUSED_OUTPUTS outputs, padded with zeros. For continuous
// actions the second half of the policy's outputs are variances, which makes log_std one more
// linear map: a bias of sigma^2, or under gSDE a weight of sigma^2 on the squared hidden layer.
#ifndef KERNELS_FUSED_MLP_H
#define KERNELS_FUSED_MLP_H

#include "kernels/nn/layer.h"
#include "kernels/rl/rollout.h"
#include "train/ppo/kernels/loss.h"

enum {
    FUSED_HIDDEN = 128,
    FUSED_OUTPUTS = 16,
    FUSED_VARIANCES = 8, // the output where they start
    FUSED_TILE = 128     // samples that a block takes at a time in an update
};

typedef struct {
    const float *parameters;
    Layer layers[2][3]; // of the policy, then of the value
    int64_t log_std;
    bool relu, continuous, sde;
} FusedNetwork;

// Whether this output of a tower is a variance.
HL_FN bool fused_is_variance(const FusedNetwork *n, int32_t tower, int32_t output) {
    return tower == 0 && n->continuous && output >= FUSED_VARIANCES &&
           output < FUSED_VARIANCES + n->layers[0][2].outputs;
}

// Where the log_std behind a variance is. `input` is 0 without gSDE.
HL_FN int64_t fused_log_std(const FusedNetwork *n, int32_t output, int32_t input) {
    return n->log_std + (int64_t)input * n->layers[0][2].outputs + (output - FUSED_VARIANCES);
}

HL_FN float fused_sigma2(const FusedNetwork *n, int32_t output, int32_t input) {
    return hl_exp(2.0f * n->parameters[fused_log_std(n, output, input)]);
}

HL_FN float fused_weight(const FusedNetwork *n, int32_t tower, int32_t index, int32_t output,
                         int32_t input) {
    const Layer *layer = &n->layers[tower][index];
    if (input >= layer->inputs) return 0.0f;
    if (index == 2 && n->sde && fused_is_variance(n, tower, output))
        return fused_sigma2(n, output, input);
    int32_t at = (int32_t)layer->weights + output * layer->inputs + input;
    return output < layer->outputs ? n->parameters[at] : 0.0f;
}

HL_FN float fused_bias(const FusedNetwork *n, int32_t tower, int32_t index, int32_t output) {
    const Layer *layer = &n->layers[tower][index];
    if (index == 2 && fused_is_variance(n, tower, output))
        return n->sde ? SDE_VARIANCE_FLOOR : fused_sigma2(n, output, 0);
    return output < layer->outputs ? n->parameters[layer->biases + output] : 0.0f;
}

// The inverses: each stores the gradient of whatever parameter lies behind a weight or bias.
HL_FN void fused_store_weight(const FusedNetwork *n, int32_t tower, int32_t index, int32_t output,
                              int32_t input, float grad, float *gradient) {
    const Layer *layer = &n->layers[tower][index];
    if (input >= layer->inputs) return;
    if (output < layer->outputs)
        gradient[(int32_t)layer->weights + output * layer->inputs + input] = grad;
    else if (index == 2 && n->sde && fused_is_variance(n, tower, output))
        gradient[fused_log_std(n, output, input)] = 2.0f * grad * fused_sigma2(n, output, input);
}

HL_FN void fused_store_bias(const FusedNetwork *n, int32_t tower, int32_t index, int32_t output,
                            float grad, float *gradient) {
    const Layer *layer = &n->layers[tower][index];
    if (output < layer->outputs) gradient[layer->biases + output] = grad;
    else if (index == 2 && !n->sde && fused_is_variance(n, tower, output))
        gradient[fused_log_std(n, output, 0)] = 2.0f * grad * fused_sigma2(n, output, 0);
}

// One tower's loss for one sample, whose FUSED_OUTPUTS outputs become their gradients.
HL_FN void fused_loss(const PpoLoss *loss, const Minibatch *minibatch, int32_t tower, float *record,
                      float *outputs, float terms[TOWER_TERMS]) {
    Experience experience = record_experience(&loss->samples, record);
    Distribution d = {outputs, outputs + FUSED_VARIANCES, obs_mask(&loss->samples.obs, record)};
    if (tower == 1) ppo_value_loss(minibatch, experience.old, outputs, terms);
    else ppo_policy_loss(&loss->head, minibatch, experience, d, terms);
}

typedef struct {
    Rollout rollout;
    FusedNetwork network;
    int32_t warps; // of a block that play; the others only help to load the weights
} FusedRollout;

// A team computes one tower's part of one slice.
typedef struct {
    PpoLoss loss;
    FusedNetwork network;
    float *slices; // [count][stride]: a gradient, and from `terms` on its terms
    int32_t count, stride, terms;
} FusedUpdate;

#endif
