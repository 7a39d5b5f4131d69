// Which settings make a run the run that it is, and which may change when it goes on.
#ifndef TRAIN_RUN_IDENTITY_H
#define TRAIN_RUN_IDENTITY_H

#include "train/run/trainer.h"

// Each leaves out more keys than the one before it.
typedef enum { IDENTITY_CONTINUE, IDENTITY_RESUME, IDENTITY_CHECKPOINT } Identity;

// Removes the keys that may change, but for the budget.
void identity_loosen(json_t *config, Identity kind);

// A copy of the resolved configuration, with only the keys that must stay as they are.
json_t *identity_of(const Trainer *trainer, Identity kind);

// If the two differ, the message is "KEY is NOW, but was BEFORE".
bool identity_compare(const json_t *before, const json_t *now, Error *error);

#endif
