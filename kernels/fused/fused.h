// The host's side of the fused path: whether it applies, and which kernel runs on what grid.
#ifndef KERNELS_FUSED_FUSED_H
#define KERNELS_FUSED_FUSED_H

#include "kernels/fused/resident.h"
#include "kernels/nn/actor_critic.h"
#include "kernels/rl/env_kernels.h"

// NULL where the fused path can be taken; otherwise the reason why not.
const char *fused_fallback_reason(const Device *device, const ActorCritic *network,
                                  const EnvKernels *kernels, ObsLayout obs);

// The rest is for networks with no obstacle.
// Whether several runs' iterations can be made in the same launches.
bool fused_can_multirun(const Device *device, const ActorCritic *network);

FusedNetwork fused_network(const ActorCritic *network);

// Leaves the rollout's clock where it was.
const Kernel *fused_rollout_kernel(const ActorCritic *network, const EnvKernels *kernels);
void fused_collect(Queue *queue, const ActorCritic *network, const EnvKernels *kernels,
                   const Rollout *rollout);

// How many slices a minibatch's gradient is computed in.
int32_t fused_slices(const Device *device, const ActorCritic *network, int32_t batch_size);
void fused_gradient(Queue *queue, const ActorCritic *network, const FusedUpdate *update);

// Whether one block can run all the minibatches of a rollout, the optimiser included.
bool fused_can_reside(const Device *device, const ActorCritic *network, int32_t batch_size);
void fused_reside(Queue *queue, const ActorCritic *network, const FusedResident *resident);

#endif
