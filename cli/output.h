// The files that commands are told to write.
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include "sim/env_config.h"

// An output may overwrite only a file of its own kind (one that starts with `signature`), and never
// one that belongs to a run or a sweep. `flag` is the flag that gave the path.
bool output_check(const char *flag, const char *path, const char *signature, Error *error);
// An output must not overwrite a file that the environment was read from.
bool output_check_env(const char *flag, const char *path, const EnvConfig *env_config,
                      Error *error);

#endif
