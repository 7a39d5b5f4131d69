// Median pruning: stops a trial that is behind the median of the earlier ones.
#ifndef TRAIN_SWEEP_PRUNER_H
#define TRAIN_SWEEP_PRUNER_H

#include "train/sweep/study.h"

typedef struct {
    double medians[SWEEP_MAX_STAGES]; // NaN where nothing is pruned
} Pruner;

// Fits to the complete trials among the first `count`, if there are at least five.
bool pruner_fit(Pruner *pruner, const Study *study, int32_t count, Error *error);

// The first number of stages after which the trial's best score was below the median, or 0.
int32_t pruner_stop_stage(const Pruner *pruner, const Study *study, const Trial *trial);

#endif
