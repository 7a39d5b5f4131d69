// The kernels of a rollout step on the general path, which connect environments and network.
#ifndef KERNELS_RL_COLLECT_H
#define KERNELS_RL_COLLECT_H

#include "kernels/rl/rollout.h"

typedef struct {
    Rollout rollout;
    int32_t columns; // of the matrix that the current cell kernel covers
    float *inputs;   // [envs][inputs]
    // The network's results, a row for each environment.
    float *outputs, *variances;
    const float *hidden, *values;
} CollectArgs;

DECLARE_KERNEL(collect_inputs, CollectArgs) // a cell for each input
// A cell for each word of the observation that a record stores.
DECLARE_KERNEL(collect_observations, CollectArgs)
DECLARE_KERNEL(collect_actions, CollectArgs) // an item for each environment
// An item for each environment. `values` are of the observations after the step.
DECLARE_KERNEL(collect_outcomes, CollectArgs)
// Both have a cell for each float of each RNN state. states_keep runs before a step and saves the
// state for the update; states_advance runs after the step.
DECLARE_KERNEL(states_keep, CollectArgs)
DECLARE_KERNEL(states_advance, CollectArgs)

typedef struct {
    int64_t *clock, steps;
} ClockArgs;

DECLARE_KERNEL(clock_advance, ClockArgs) // one item

#endif
