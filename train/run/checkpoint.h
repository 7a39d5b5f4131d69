// Every buffer that a trainer marked as persistent, in one file. It holds no times or paths, so
// equal training states are equal files, on any number of ranks. Only rank 0 uses the path.
#ifndef TRAIN_RUN_CHECKPOINT_H
#define TRAIN_RUN_CHECKPOINT_H

#include "train/run/trainer.h"

// What the run loop knows and the device does not.
typedef struct {
    double best_return, latest_return;          // of evaluations; NaN before the first
    StatisticTotal unlogged[HL_MAX_STATISTICS]; // since the log's last row
    // Set if the latest iteration's evaluation was interrupted, so that its log row, with these
    // metrics, is still to be written.
    bool postponed;
    double metrics[ALGORITHM_METRICS];
} LoopState;

bool checkpoint_save(Trainer *trainer, const LoopState *loop, const char *path, Error *error);
bool checkpoint_load(Trainer *trainer, LoopState *loop, const char *path, Error *error);

#endif
