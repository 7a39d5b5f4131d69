// The general path's part of a minibatch: the kernels before and after the network's forward pass.
// Matrices always have batch_size rows; those that a short minibatch leaves over are zero.
#ifndef KERNELS_RL_PPO_MINIBATCH_H
#define KERNELS_RL_PPO_MINIBATCH_H

#include "kernels/rl/ppo_loss.h"

typedef struct {
    PpoLoss loss;
    Deal deal;
    int32_t *samples;                    // [rows], as in a Feed
    float *outputs, *variances, *values; // become their gradients
    float *terms;                        // [rows][ALL_TERMS]
} MinibatchArgs;

// Each takes an item for each row.
DECLARE_KERNEL(minibatch_pick, MinibatchArgs)
DECLARE_KERNEL(minibatch_loss, MinibatchArgs)

#endif
