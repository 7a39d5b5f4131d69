// The general path's part of a minibatch: the kernels before and after the network's forward pass.
// Matrices always have batch_size rows; those past the end of a short minibatch are zero.
#ifndef KERNELS_RL_PPO_MINIBATCH_H
#define KERNELS_RL_PPO_MINIBATCH_H

#include "kernels/rl/film.h"
#include "kernels/rl/ppo_loss.h"

typedef struct {
    PpoLoss loss;
    int32_t rows, columns; // of `inputs`
    float *inputs;
    float *outputs, *variances, *values; // become their gradients
    float *terms;                        // [rows][ALL_TERMS]
} MinibatchArgs;

// In place of gathering, where a trunk reads the film itself.
typedef struct {
    const Minibatch *minibatch;
    Film film;
    const uint8_t *ends; // [steps][envs]
    int64_t envs;
    const uint8_t **frames; // [rows][depth]
} MinibatchFrames;

DECLARE_KERNEL(minibatch_point, MinibatchFrames) // an item for each row
DECLARE_KERNEL(minibatch_gather, MinibatchArgs)  // a cell for each input
DECLARE_KERNEL(minibatch_loss, MinibatchArgs)    // an item for each row

#endif
