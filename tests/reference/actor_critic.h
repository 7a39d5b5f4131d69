// PPO's network and loss once more, in double precision and straight from their definitions.
#ifndef TESTS_REFERENCE_ACTOR_CRITIC_H
#define TESTS_REFERENCE_ACTOR_CRITIC_H

#include "train/ppo/ppo.h"

enum { REFERENCE_WIDTH = 320 }; // of any layer

typedef struct {
    const ActorCritic *network;
    const Rollout *rollout; // on the host
    const double *parameters;
    const double *frozen; // what gSDE's variance takes its hidden layer from: it has no gradient
} Reference;

typedef struct {
    double log_prob, entropy;
    double outputs[REFERENCE_WIDTH], variances[REFERENCE_WIDTH];
} Verdict;

// Both are for a record of the rollout, and the first for the action in it.
Verdict reference_policy(const Reference *reference, int64_t sample);
double reference_value(const Reference *reference, int64_t sample);

// One tower's part of the loss. It standardises the minibatch's advantages itself.
double reference_loss(const Reference *reference, const PpoOptions *options,
                      const MinibatchIndices *indices, int tower);

#endif
