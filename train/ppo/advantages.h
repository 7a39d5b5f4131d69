// From a rollout's rewards to its advantages and returns, and the statistics of both over all
// ranks.
#ifndef TRAIN_PPO_ADVANTAGES_H
#define TRAIN_PPO_ADVANTAGES_H

#include "kernels/rl/gae.h"
#include "train/policy/collector.h"
#include "train/ppo/options.h"

typedef struct {
    RewardArgs rewards;     // with norm_reward
    MomentsArgs discounted; // of its returns at each step
    GaeArgs gae;
    MomentsArgs minibatches; // of each minibatch's advantages, with normalize_advantage
    MomentsArgs fit;         // of all advantages, and of all returns
} Advantages;

// The moments' results, for gathering from all ranks. Empty if they are not planned.
static inline Gathered moments_rows(const MomentsArgs *moments) {
    return (Gathered){moments->results, sizeof(Moments) * (size_t)moments->groups};
}

// `sampler` need not have its pointer yet when planning.
void advantages_plan(Advantages *advantages, const PpoOptions *options,
                     const MinibatchSampler *sampler, Memory *memory);
void advantages_open(Advantages *advantages, const PpoOptions *options, const Collector *collector,
                     const MinibatchSampler *sampler);
void advantages_estimate(const Advantages *advantages, Ranks *ranks, Queue *queue);

#endif
