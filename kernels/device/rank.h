// A process's place among those that share a run, as kernels see it. Zeros mean that it is alone.
#ifndef KERNELS_DEVICE_RANK_H
#define KERNELS_DEVICE_RANK_H

#include "hotloop/core.h"

typedef struct {
    int32_t index, peers;
} Rank;

HL_FN int32_t rank_count(Rank rank) { return rank.peers + 1; }

#endif
