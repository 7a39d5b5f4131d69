// From what a user typed to the configuration that it stands for.
#ifndef TRAIN_CONFIG_SETTINGS_H
#define TRAIN_CONFIG_SETTINGS_H

#include <jansson.h>

#include "base/error.h"

typedef struct {
    const char *const *items; // each is KEY=VALUE
    int count;
} Assignments;

// `source` is a file, a built-in sample or an environment's id, tried in that order; NULL starts
// from nothing. From an RL Zoo file it takes the entry that an `env=` assignment names.
json_t *settings_load(const char *source, Assignments assignments, Error *error);

json_t *settings_sample(const char *name, Error *error);
bool settings_assign(json_t *config, Assignments assignments, Error *error);

// Finds errors that would otherwise get a less helpful message: an environment that we lack, and a
// key that belongs inside another.
bool settings_check_outline(const json_t *config, Error *error);

#endif
