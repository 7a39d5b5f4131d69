// RL Zoo's files: those with an entry for each environment, and those that it saves with an agent.
#ifndef TRAIN_CONFIG_ZOO_H
#define TRAIN_CONFIG_ZOO_H

#include <jansson.h>

#include "base/error.h"

// Whether each key is an environment, and each value its settings.
bool zoo_has_entries(json_t *file);

// `typed` has the command line's settings, and `faults` is what config_read_entries left.
// Gives a new reference to the chosen entry, with its `env`, or NULL.
json_t *zoo_choose_entry(json_t *file, const json_t *faults, const json_t *typed, const char *path,
                         Error *error);

// An agent's config.yml names no environment or algorithm. This adds what the args.yml beside it
// says. It leaves any other file as it is.
bool zoo_complete_saved(json_t *config, const json_t *typed, const char *path, Error *error);

#endif
