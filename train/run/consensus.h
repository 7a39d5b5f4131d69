// Makes sure that all ranks are about to train the same run. A rank that differs from rank 0 fails
// as bad input, which the others learn at their next exchange.
#ifndef TRAIN_RUN_CONSENSUS_H
#define TRAIN_RUN_CONSENSUS_H

#include "train/run/trainer.h"

// A new copy of rank 0's tree, or NULL. The others' `tree` is not read.
json_t *consensus_broadcast(Ranks *ranks, const json_t *tree, const char *what, Error *error);

bool consensus_on_settings(Ranks *ranks, const Trainer *trainer, Error *error);
// Unequal devices may choose different paths.
bool consensus_on_plan(const Trainer *trainer, Error *error);

#endif
