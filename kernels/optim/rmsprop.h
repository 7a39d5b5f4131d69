// RMSProp as TensorFlow computes it: the mean square starts at 1, and epsilon is inside the root.
#ifndef KERNELS_OPTIM_RMSPROP_H
#define KERNELS_OPTIM_RMSPROP_H

#include "kernels/optim/adam.h"

// It is decided on the device, so that a recording freezes none of it.
typedef struct {
    bool apply;
    float learning_rate;
} RmsPropStep;

typedef struct {
    float *parameters, *squares; // [size]
    float *velocities;           // NULL without momentum
    const float *gradient;
    int64_t size; // whole chunks
    RmsPropStep *step;
    float decay, momentum, epsilon;
} RmsProp;

DECLARE_KERNEL(rmsprop_apply, RmsProp) // a team of GRADIENT_CHUNK lanes for each chunk

#endif
