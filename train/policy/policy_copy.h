// A policy on the host, as the tensors of Stable-Baselines3's state_dict.
#ifndef TRAIN_POLICY_COPY_H
#define TRAIN_POLICY_COPY_H

#include "train/policy/policy.h"

enum {
    COPY_MAX_TENSORS =
        2 * (TOWERS * (MLP_MAX_HIDDEN + 1) + 3 * TRUNK_MAX_LAYERS + 6 * CORE_MAX_DEPTH + 3) + 3
};

// Tensors that are one under several names have the same data.
typedef struct {
    float *parameters; // in PyTorch's order within each tensor
    RunningMeanStd *observations;
    double *means, *variances;
    RunningMeanStd returns;
    Tensor tensors[COPY_MAX_TENSORS];
    int count;
} Copy;

// It can be closed after a failure too.
bool copy_open(Copy *copy, const Policy *policy, Queue *queue, Error *error);
void copy_close(Copy *copy);

// Both have the layout of the flat buffer, as a gradient has too.
bool parameters_to_torch(const ActorCritic *network, float *values, Error *error);
bool parameters_from_torch(const ActorCritic *network, float *values, Error *error);

#endif
