// The market environment's part on the host.
#ifndef SIM_ENVS_MARKET_FAMILY_H
#define SIM_ENVS_MARKET_FAMILY_H

#include "sim/env_config.h"

extern const EnvHostHooks market_hooks;

#endif
