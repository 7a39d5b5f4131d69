// Runs the launch lists of many runs at once. On a GPU the lists must match, and one launch serves
// all runs: blockIdx.y picks a run's arguments from a table. On a CPU a thread takes a whole list.
#ifndef KERNELS_DEVICE_MULTIRUN_BATCHED_LAUNCH_H
#define KERNELS_DEVICE_MULTIRUN_BATCHED_LAUNCH_H

#include "kernels/device/graph.h"
#include "kernels/device/memory.h"
#include "kernels/device/multirun/launch_list.h"

// It starts as zeros, must not move, and can be closed at any stage.
typedef struct BatchedLaunch {
    Queue queue;
    const LaunchList *const *launch_lists;
    int32_t count;
    Memory memory;
    uint8_t *table; // for each launch, every run's arguments
    struct SegmentGraph {
        const struct BatchedLaunch *batched_launch;
        int segment;
        Graph graph;
    } graphs[LAUNCH_LIST_SEGMENTS];
} BatchedLaunch;

// The launch lists must outlive the BatchedLaunch.
bool batched_launch_open(BatchedLaunch *batched_launch, Device *device, bool graphs,
                         const LaunchList *const *launch_lists, int32_t count, Error *error);
// Queues one pass through every launch list.
void batched_launch_run(BatchedLaunch *batched_launch);
void batched_launch_close(BatchedLaunch *batched_launch);

#endif
