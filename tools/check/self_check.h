// The checks of `hotloop doctor`: the environments', and then each algorithm's.
#ifndef TOOLS_CHECK_SELF_CHECK_H
#define TOOLS_CHECK_SELF_CHECK_H

#include "train/algorithm.h"

// NULL after the last.
const SelfCheck *self_check_at(int index);

#endif
