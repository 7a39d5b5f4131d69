// The general path's part of a rollout step: the kernels between environments and network.
#ifndef KERNELS_RL_COLLECT_H
#define KERNELS_RL_COLLECT_H

#include "kernels/rl/rollout.h"

typedef struct {
    Rollout rollout;
    int32_t columns; // of the launch at hand, where it is over a matrix
    float *inputs;   // [envs][inputs]
    // The network's results, a row for each environment.
    float *outputs, *variances;
    const float *hidden, *values;
} CollectArgs;

DECLARE_KERNEL(collect_inputs, CollectArgs) // a cell for each input
DECLARE_KERNEL(collect_observations,
               CollectArgs) // a cell for each word that a record keeps of an observation
DECLARE_KERNEL(collect_actions, CollectArgs) // an item for each environment
DECLARE_KERNEL(collect_outcomes,
               CollectArgs) // the same; `values` are of the observations after the step
// Each takes a cell for each float of each recurrent state: before a step, and after it.
DECLARE_KERNEL(states_keep, CollectArgs)
DECLARE_KERNEL(states_advance, CollectArgs)

typedef struct {
    int64_t *clock, steps;
} ClockArgs;

DECLARE_KERNEL(clock_advance, ClockArgs) // one item

#endif
