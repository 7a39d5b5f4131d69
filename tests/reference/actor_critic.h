// PPO's distributions and loss once more, in double precision and straight from their definitions.
#include "tests/reference/net.h"
#include "train/ppo/ppo.h"
#ifndef TESTS_REFERENCE_ACTOR_CRITIC_H
#define TESTS_REFERENCE_ACTOR_CRITIC_H

enum { REFERENCE_MAX_OUTPUTS = 320 };

typedef struct {
    const Policy *policy;
    const Rollout *rollout; // on the host
    ReferenceNet *net;      // has a row for each of its samples
} Reference;

// Runs the policy's network, with these parameters, on every sample.
Reference reference_of(Test *t, const Policy *policy, const Rollout *rollout,
                       const float *parameters);

typedef struct {
    double log_prob, entropy;
    double outputs[REFERENCE_MAX_OUTPUTS], variances[REFERENCE_MAX_OUTPUTS];
} ReferenceAction;

// Both are for a record of the rollout, and the first for the action in it.
ReferenceAction reference_policy(const Reference *reference, int64_t sample);
double reference_value(const Reference *reference, int64_t sample);
// It standardises the minibatch's advantages itself.
double reference_loss(const Reference *reference, const PpoOptions *options,
                      const MinibatchIndices *indices);

#endif
