// The market environment's part on the host.
#ifndef SIM_MARKET_FAMILY_H
#define SIM_MARKET_FAMILY_H

#include "sim/task.h"

extern const Family market_family;

#endif
