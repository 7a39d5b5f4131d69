// Plays a policy in a batch of environments and stores what happens, on either path.
#ifndef TRAIN_PPO_COLLECTOR_H
#define TRAIN_PPO_COLLECTOR_H

#include "kernels/device/graph.h"
#include "kernels/rl/collect_pictures.h"
#include "train/ppo/policy.h"

typedef struct {
    const Policy *policy;
    bool fused;
    Sim sim;
    Rollout rollout;
    Rank rank;
    uint64_t *faults;     // [ranks], of which the rollout's is one
    ActorCriticPass pass; // general path
    Graph graph;          // the whole rollout, or on the general path one step
    // With a trunk, the last values may wait until the end of the rollout, or not be needed.
    bool values_each_step;
    Timeouts timeouts;
    Graph settle;
} Collector;

// With `trains`, its environments are one rank's share of a run's, and go into checkpoints.
void collector_plan(Collector *collector, Trainer *trainer, const Policy *policy, int64_t envs,
                    int32_t steps, bool trains);
bool collector_open(Collector *collector, Trainer *trainer, Error *error);
void collector_close(Collector *collector, Queue *queue);

// Starts environments first, first + 1, ... of a seed afresh.
void collector_start(Collector *collector, Queue *queue, uint64_t seed, int64_t first);
// Makes the rollouts after this start replay a graph.
void collector_record(Collector *collector, Queue *queue);
void collector_run(const Collector *collector, Queue *queue);

// Puts a rollout of the same shape, whose buffers are on the host, in place of playing one.
bool collector_load(const Collector *collector, Queue *queue, const Rollout *rollout, Error *error);

// Always false: it fills the error from a fault's code. `when` is a clause about the rollout.
bool collector_explain(const Collector *collector, uint64_t code, const char *when, Error *error);

// The rollout that a collector or a library has of this policy, without its buffers.
Rollout collector_layout(const Policy *policy, int32_t steps);

// The first half of a step on the general path: from the batch's views to its actions.
void collector_act(const Rollout *rollout, const ActorCriticPass *pass, Queue *queue);

#endif
