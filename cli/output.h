// The files that commands are told to write.
#ifndef CLI_OUTPUT_H
#define CLI_OUTPUT_H

#include "sim/env_config.h"

// An output may replace only a file of its own kind, which starts with `signature`, and none of a
// run's or a sweep's own. `flag` named it.
bool output_check(const char *flag, const char *path, const char *signature, Error *error);
// Nor may it replace a file that the task was read from.
bool output_check_env(const char *flag, const char *path, const EnvConfig *env_config,
                      Error *error);

#endif
