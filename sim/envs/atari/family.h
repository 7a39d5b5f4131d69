// The Atari environment's part on the host.
#ifndef SIM_ENVS_ATARI_FAMILY_H
#define SIM_ENVS_ATARI_FAMILY_H

#include "sim/env_config.h"

extern const EnvHostHooks atari_hooks;

json_t *atari_id_options(const char *id, ShortText *spelling);
json_t *atari_ids(void);

#endif
