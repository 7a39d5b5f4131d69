// Every buffer that a trainer marked as persistent, in one file. It holds no times or paths, so
// equal training states are equal files, on any number of ranks. Only rank 0 uses the path.
#ifndef TRAIN_CHECKPOINT_H
#define TRAIN_CHECKPOINT_H

#include "train/trainer.h"

// What the run loop knows and the device does not. Both are NaN before the first evaluation.
typedef struct {
    double best_return, latest_return;
} Evaluations;

bool checkpoint_save(Trainer *trainer, const Evaluations *evaluations, const char *path,
                     Error *error);
bool checkpoint_load(Trainer *trainer, Evaluations *evaluations, const char *path, Error *error);

#endif
