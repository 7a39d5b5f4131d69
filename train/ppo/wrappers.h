// RL Zoo's env_wrapper and frame_stack, which become env_kwargs.preprocess.
#ifndef TRAIN_PPO_WRAPPERS_H
#define TRAIN_PPO_WRAPPERS_H

#include <jansson.h>

#include "base/error.h"

// Removes both keys. What env_kwargs.preprocess says itself comes before them.
bool wrappers_translate(json_t *given, Error *error);
// So that one of the two, when it is typed, replaces what a file says there.
void wrappers_before_override(json_t *config, const char *key);

#endif
