// Runs and policies that earlier releases saved. Version 2 of the checkpoint changed the window of
// episodes, and added the statistics that are not yet logged and one float per environment.
#ifndef TRAIN_RUN_UPGRADE_H
#define TRAIN_RUN_UPGRADE_H

#include "train/run/trainer.h"

// Adds the keys that a saved configuration lacks, with the values that its run in effect used.
void upgrade_settings(json_t *saved);

// Where a default has changed since `saved` began, the run keeps the old one. This copies those
// saved values into `kept` that `given` does not set.
void upgrade_keep_choices(json_t *kept, const json_t *given, const json_t *saved);

// In place of safetensors_read, for a checkpoint of version 1.
bool upgrade_read_tensor(const Safetensors *file, const Tensor *wanted, const EnvConfig *env_config,
                         Error *error);

#endif
