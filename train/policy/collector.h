// Plays a policy in a batch of environments and stores what happens, on either path.
#ifndef TRAIN_POLICY_COLLECTOR_H
#define TRAIN_POLICY_COLLECTOR_H

#include "kernels/device/graph.h"
#include "kernels/rl/collect_images.h"
#include "kernels/rl/episodes.h"
#include "train/policy/policy.h"
#include "train/run/trainer.h"

typedef struct {
    const Policy *policy;
    bool fused;
    VecEnv vec_env;
    Rollout rollout;
    Rank rank;
    uint64_t *faults;     // [ranks], of which the rollout's is one
    ActorCriticPass pass; // general path
    Graph graph;          // the whole rollout, or on the general path one step
    // With a trunk, the last values may wait until the end of the rollout, or not be needed.
    bool values_each_step;
    Timeouts timeouts;
    Graph bootstrap;
    bool multirun; // its launches, with other runs
} Collector;

// Except for scores, its environments are one rank's share of a run's, and go into checkpoints.
typedef enum {
    COLLECT_SCORES,
    COLLECT_ROLLOUTS, // with the values that follow time-outs and the last step
    COLLECT_UNROLLS   // without those
} CollectorRole;

typedef struct {
    int64_t envs;
    int32_t steps;
    CollectorRole role;
    int32_t period; // steps between the recurrent states that are kept
} CollectorShape;

void collector_plan(Collector *collector, Trainer *trainer, const Policy *policy,
                    CollectorShape shape);
// It is then run on this queue alone.
bool collector_open(Collector *collector, const Blas *blas, Queue *queue, Error *error);
void collector_close(Collector *collector, Queue *queue);

// Starts environments first, first + 1, ... of a seed afresh.
void collector_start(Collector *collector, Queue *queue, uint64_t seed, int64_t first);
// Makes the rollouts after this start replay a graph.
void collector_record(Collector *collector, Queue *queue);
void collector_run(const Collector *collector, Queue *queue);

// After a rollout: moves the window on, and gathers what every rank has to report, `more` included.
void collector_gather_episodes(const Collector *collector, const EpisodeWindow *window,
                               const Statistics *statistics, Gathered more, Ranks *ranks,
                               Queue *queue);

// Puts a rollout of the same shape, whose buffers are on the host, in place of playing one.
bool collector_load(const Collector *collector, Queue *queue, const Rollout *rollout, Error *error);

// Always false: it fills the error from a fault's code. `when` is a clause about the rollout.
bool collector_describe_fault(const Collector *collector, uint64_t code, const char *when,
                              Error *error);

// The rollout that a collector or a library has of this policy, without its buffers.
Rollout collector_layout(const Policy *policy, int32_t steps);

// The first half of a step on the general path: from the batch's observations to its actions.
void collector_act(const Rollout *rollout, const ActorCriticPass *pass, Queue *queue);
// Its last part: from the batch's outcomes and actions to the recurrent states of the next.
void collector_advance_states(const Rollout *rollout, Queue *queue);

#endif
