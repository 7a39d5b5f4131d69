// The Atari environment's host hooks.
#ifndef SIM_ENVS_ATARI_HOOKS_H
#define SIM_ENVS_ATARI_HOOKS_H

#include "sim/env_config.h"

extern const EnvHostHooks atari_hooks;

json_t *atari_id_options(const char *id, ShortText *spelling);
json_t *atari_ids(void);

#endif
