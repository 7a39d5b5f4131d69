// A process's rank in a multi-process run, as kernels see it. Zeros mean a single process.
#ifndef KERNELS_DEVICE_RANK_H
#define KERNELS_DEVICE_RANK_H

#include "hotloop/core.h"

typedef struct {
    int32_t index, peers;
} Rank;

HL_FN int32_t rank_count(Rank rank) { return rank.peers + 1; }

#endif
