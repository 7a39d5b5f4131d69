// The market environment's host hooks.
#ifndef SIM_ENVS_MARKET_HOOKS_H
#define SIM_ENVS_MARKET_HOOKS_H

#include "sim/env_config.h"

extern const EnvHostHooks market_hooks;

#endif
