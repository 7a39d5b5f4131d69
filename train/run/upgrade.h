// Runs and policies that earlier releases saved. Version 2 of the checkpoint has another window of
// episodes, the statistics that await a row of the log, and one more float in each environment.
#ifndef TRAIN_RUN_UPGRADE_H
#define TRAIN_RUN_UPGRADE_H

#include "train/run/trainer.h"

// Gives a saved configuration the keys that it lacks, with the values that its run behaved by.
void upgrade_settings(json_t *saved);

// Where a default has changed, `given` stands for what it did when `saved` began. This adds those
// of the saved values to `kept` that `given` leaves open.
void upgrade_keep_choices(json_t *kept, const json_t *given, const json_t *saved);

// In place of safetensors_read, for a checkpoint of version 1.
bool upgrade_read_tensor(const Safetensors *file, const Tensor *wanted, const EnvConfig *env_config,
                         Error *error);

#endif
