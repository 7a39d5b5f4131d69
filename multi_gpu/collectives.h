// Collectives between the ranks' devices: through NCCL on GPUs, and through the hosts' transport on
// CPUs. ranks.h has the rules for calling them.
#ifndef MULTI_GPU_COLLECTIVES_H
#define MULTI_GPU_COLLECTIVES_H

#include "multi_gpu/ranks.h"
#include "multi_gpu/traffic.h"

// device_open for a rank: each rank of a machine takes its own GPU, or its part of the cores.
bool ranks_open_device(const Ranks *ranks, Device *device, const char *request, int threads,
                       Error *error);

// Refuses ranks that share a GPU, or that have different kinds of device.
bool ranks_connect(Ranks *ranks, Device *device, Error *error);
// Call it after every graph with a collective is closed, and before the device is.
void ranks_disconnect(Ranks *ranks);
// "NCCL 2.28.9", "MPI" or "shared memory", once connected.
const char *ranks_transport(const Ranks *ranks);

// ranks_sum and ranks_gather only queue work, which a graph can hold. A failure sticks to the
// queue. ranks_sum is an all-reduce in place, and every rank gets the same bits.

// Every rank gets the same bits.
void ranks_sum(Ranks *ranks, Queue *queue, float *values, int64_t count, const char *what);

// `data` has `bytes` for each rank in turn, and every rank has filled its own. It may be empty.
typedef struct {
    void *data;
    size_t bytes;
} Gathered;

// An all-gather in place. Several parts cost one launch.
void ranks_gather(Ranks *ranks, Queue *queue, const Gathered *parts, int count, const char *what);

// Times the collectives that are queued or recorded from now on, with two small kernels each.
void ranks_time(Ranks *ranks, bool timed);
// The totals so far. The queue must have been waited for.
Traffic ranks_traffic(const Ranks *ranks);

// Runs both collectives on numbers whose results are known, directly and in a graph.
bool ranks_check(Ranks *ranks, Device *device, Error *error);

#endif
