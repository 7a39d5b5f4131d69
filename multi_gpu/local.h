// Ranks that one process forked, which talk through memory that they inherit.
#ifndef MULTI_GPU_LOCAL_H
#define MULTI_GPU_LOCAL_H

#include "multi_gpu/group.h"

enum { LOCAL_MAX_RANKS = 256, LOCAL_SLOT_FLOATS = 1 << 15 };

typedef struct {
    // 1 + the first rank to end without closing, or 0; and its status from waitpid.
    atomic_int lost;
    int lost_status;
    Error passed_error; // from ranks_pass_to_parent, for the parent
    atomic_bool closed[LOCAL_MAX_RANKS];
    atomic_ullong arrivals[LOCAL_MAX_RANKS + 1];   // barrier counters, one for each size of group
    _Alignas(64) float slots[][LOCAL_SLOT_FLOATS]; // one for each rank
} SharedSegment;

// Ranks.channel is the SharedSegment.
extern const Transport local_transport;

#endif
