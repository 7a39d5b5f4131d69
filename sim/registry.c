// Alone in its file, so that the linker leaves it out of a program that has its own.
#include "sim/builtin.h"

const Registration sim_registry[] = {BUILTIN_ENVIRONMENTS, {0}};
