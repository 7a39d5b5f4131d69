// Files, algorithms and keys of other programs. Each check fails if it knows the name as one of
// those, with a message that says what it is and what to do.
#ifndef TRAIN_CONFIG_FOREIGN_H
#define TRAIN_CONFIG_FOREIGN_H

#include "base/error.h"

bool foreign_check_settings(const char *path, Error *error);
bool foreign_check_policy(const char *path, Error *error);
// `name` is an algorithm's, or a file's that has one as a word. The settings are in `path`.
bool foreign_check_algorithm(const char *name, const char *path, Error *error);
bool foreign_check_key(const char *key, Error *error);

#endif
