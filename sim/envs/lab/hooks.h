// The first-person levels' host hooks.
#ifndef SIM_ENVS_LAB_HOOKS_H
#define SIM_ENVS_LAB_HOOKS_H

#include "sim/env_config.h"

#define LAB_ARENA_ID "seekavoid_arena_01"
#define LAB_PUZZLE_ID "rooms_keys_doors_puzzle"

extern const EnvHostHooks lab_hooks;

#endif
