// Scores a policy. Episode i is the first episode of environment i, however long it lasts, so
// short episodes are not favoured and no episode depends on how many are asked for.
#ifndef TRAIN_POLICY_EVALUATOR_H
#define TRAIN_POLICY_EVALUATOR_H

#include "train/policy/collector.h"

typedef struct {
    Collector collector;
    Episode *firsts; // [envs], on the device
} Evaluator;

// All three follow the trainer's purpose.
void evaluator_plan(Evaluator *evaluator, Trainer *trainer, const Policy *policy);
bool evaluator_open(Evaluator *evaluator, Trainer *trainer, Error *error);
bool evaluator_run(Evaluator *evaluator, Trainer *trainer, uint64_t seed, Episode *episodes,
                   const FrameSink *frame_sink, Error *error);

// For Algorithm.evaluate_once.
bool evaluator_run_once(Trainer *trainer, const Policy *policy, uint64_t seed, Episode *episodes,
                        int64_t count, Error *error);

#endif
