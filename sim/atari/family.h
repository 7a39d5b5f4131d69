// The Atari environment's part on the host.
#ifndef SIM_ATARI_FAMILY_H
#define SIM_ATARI_FAMILY_H

#include "sim/task.h"

extern const Family atari_family;

json_t *atari_id_options(const char *id, ShortText *spelling);
json_t *atari_ids(void);

#endif
