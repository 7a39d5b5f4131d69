// The general path's part of a minibatch: the kernels before and after the network's forward pass.
// Matrices always have batch_size rows; those that a short minibatch leaves over are zero.
#ifndef TRAIN_PPO_KERNELS_MINIBATCH_H
#define TRAIN_PPO_KERNELS_MINIBATCH_H

#include "train/ppo/kernels/loss.h"

typedef struct {
    PpoLoss loss;
    MinibatchSampler sampler;
    int32_t *samples;                    // [rows], as in a MinibatchGather
    float *outputs, *variances, *values; // become their gradients
    float *terms;                        // [rows][ALL_TERMS]
} MinibatchArgs;

// Each takes an item for each row.
DECLARE_KERNEL(minibatch_pick, MinibatchArgs)
DECLARE_KERNEL(minibatch_loss, MinibatchArgs)

#endif
