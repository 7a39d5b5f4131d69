// Generalised advantage estimation (Schulman et al., 2016). An item for each environment.
#ifndef KERNELS_RL_GAE_H
#define KERNELS_RL_GAE_H

#include "kernels/rl/samples.h"

// Arrays are [steps][envs].
typedef struct {
    Samples samples; // gives values and receives advantages
    const float *rewards;
    const uint8_t *dones;
    const float *next_values;   // read at truncations, and at the last step unless it terminated
    const float *reward_scales; // [steps]; null leaves rewards raw
    float *advantages, *returns;
    int64_t envs;
    int32_t steps;
    float gamma, lambda, reward_clip;
} GaeArgs;

DECLARE_KERNEL(gae, GaeArgs)

#endif
