// What an algorithm says of its network. It starts as zeros.
#ifndef TRAIN_POLICY_DESIGN_H
#define TRAIN_POLICY_DESIGN_H

#include <jansson.h>

#include "kernels/nn/actor_critic.h"

typedef enum {
    WEIGHTS_ORTHOGONAL, // Stable-Baselines3's, with PyTorch's in the core
    WEIGHTS_UNIFORM,    // PyTorch's
    WEIGHTS_TRUNCATED   // Sonnet's, with Glorot's in the core
} WeightsKind;

typedef struct {
    bool norm_obs, norm_reward;
    float clip_obs, clip_reward;
    double gamma, epsilon;
} NormalizeOptions;

typedef struct {
    TrunkKind trunk;
    int32_t features;      // of the trunk or the encoder
    int32_t encoder_depth; // dense layers with ReLU, in place of a trunk
    bool separate_trunks;

    int32_t core_depth;
    LstmKind core; // with any number of feedbacks but 0, it takes the last reward and action
    CriticKind critic;

    Activation activation;
    int32_t depths[TOWERS], widths[TOWERS][MLP_MAX_HIDDEN];
    bool use_sde;
    int32_t sde_period, sde_frequency; // as in an Exploration
    float log_std_init;
    WeightsKind weights;
    NormalizeOptions normalize;
    bool raw_bytes; // they are not divided by 255

    const char *hint_for_nan;

    // For the policy's file.
    json_t *(*describe)(const json_t *config); // the settings that its network follows from
    const char *hint;                          // if they differ
    bool repeats_trunks; // under the three names that they have in Stable-Baselines3
} PolicyDesign;

#endif
