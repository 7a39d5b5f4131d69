// Alone in its file, so that the linker leaves it out of a program that has its own.
#include "sim/envs/builtin.h"

const Registration env_registry[] = {BUILTIN_ENVIRONMENTS, {0}};
