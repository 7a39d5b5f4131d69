// The built-in environments. Alone in this file, so that a program can link its own registry.
#include "sim/envs/builtin.h"

const Registration env_registry[] = {BUILTIN_ENVIRONMENTS, {0}};
