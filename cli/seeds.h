// `train --seeds N`.
#ifndef CLI_SEEDS_H
#define CLI_SEEDS_H

#include "cli/cli.h"

// Both give the exit status.
int train_seeds(const Arguments *arguments, const json_t *given, Error *error);
int resume_seeds(const Arguments *arguments, const char *folder, Error *error);

#endif
