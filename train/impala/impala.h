// IMPALA (Espeholt et al., 2018), as scalable_agent defines it, on a deterministic schedule.
#ifndef TRAIN_IMPALA_IMPALA_H
#define TRAIN_IMPALA_IMPALA_H

#include "train/impala/actors.h"
#include "train/impala/learner.h"
#include "train/policy/evaluator.h"

// Trainer.state.
typedef struct {
    ImpalaOptions options;
    Policy policy;
    Evaluator evaluator;

    Actors actors;
    ImpalaLearner learner;
    EpisodeWindow window;
    int64_t rounds; // that have been queued
    Report *report;
    const Statistics *statistics;
    Graph update, conclude;
    char episode_metrics[2][128];
} Impala;

extern const Algorithm impala_algorithm;

void impala_conclude(void *context, Queue *queue); // takes an Impala
void impala_iterate(Trainer *trainer);
bool impala_restore(Trainer *trainer, StartKind from, Error *error);

#endif
