// Takes the place of sim/registry.c in the test programs.
#include "sim/envs/builtin.h"

extern const Environment probe_environment, pixels_environment, snow_environment;

const Registration env_registry[] = {
    BUILTIN_ENVIRONMENTS,
    {"probe", &probe_environment, 0, .summary = "Whatever a test needs"},
    {"pixels", &pixels_environment, 0, .summary = "Teams, phases and bytes"},
    {"snow", &snow_environment, 0, .summary = "Random images of any shape"},
    {0}};
