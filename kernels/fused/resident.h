// The arguments of the resident kernel, in which one block runs all of a rollout's minibatches.
#ifndef KERNELS_FUSED_RESIDENT_H
#define KERNELS_FUSED_RESIDENT_H

#include "kernels/fused/mlp.h"
#include "train/ppo/kernels/control.h"

typedef struct {
    FusedUpdate update; // with one slice, which is the gradient itself
    PpoControl control;
} FusedResident;

#endif
