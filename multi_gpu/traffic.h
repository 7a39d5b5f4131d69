// A device's own record of its collectives, in memory that the host can read at any time. The host
// cannot otherwise tell where a graph is stuck, or where its time goes.
#ifndef MULTI_GPU_TRAFFIC_H
#define MULTI_GPU_TRAFFIC_H

#include "kernels/device/kernel.h"

typedef struct {
    int32_t operation; // the latest that was reached
    // Only while timed.
    int64_t bytes;        // that this rank put in
    uint64_t nanoseconds; // waiting for slower ranks included
} Traffic;

typedef struct {
    Traffic *traffic;
    int32_t operation;
    int32_t edge; // -1 before a timed collective, 1 after it, and otherwise 0
    int64_t bytes;
} Stamp;

DECLARE_KERNEL(traffic_stamp, Stamp) // one item

#endif
