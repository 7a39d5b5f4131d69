// A list of launches that are recorded instead of run, so that many runs' can be batched.
#ifndef KERNELS_DEVICE_MULTIRUN_LAUNCH_LIST_H
#define KERNELS_DEVICE_MULTIRUN_LAUNCH_LIST_H

#include "kernels/device/device.h"

enum { LAUNCH_LIST_LAUNCHES = 48, LAUNCH_LIST_SEGMENTS = 16, LAUNCH_LIST_BYTES = 24 << 10 };

typedef struct {
    const Kernel *kernel;
    Grid grid;
    size_t args; // offset of its arguments in LaunchList.args
} ListedLaunch;

// The launches from the previous segment's end up to `end`, which run `repeats` times.
typedef struct {
    int end;
    int64_t repeats;
} LaunchSegment;

// It starts as zeros. A queue appends to it for as long as Queue.launch_list is set.
struct LaunchList {
    Queue *queue; // that wrote the list. On a CPU, a crash fails this queue.
    ListedLaunch launches[LAUNCH_LIST_LAUNCHES];
    LaunchSegment segments[LAUNCH_LIST_SEGMENTS];
    int launch_count, segment_count;
    size_t bytes;
    _Alignas(16) uint8_t args[LAUNCH_LIST_BYTES];
};

// If the list is full, the queue fails.
void launch_list_add(Queue *queue, const Kernel *kernel, Grid grid, const void *args);
void launch_list_end_segment(Queue *queue, int64_t repeats);

static inline int segment_start(const LaunchList *launch_list, int segment) {
    return segment ? launch_list->segments[segment - 1].end : 0;
}

// Whether two lists differ only in their arguments. Kernels are compared by name, since each run
// loads its own copy of a user's file.
bool launch_lists_match(const LaunchList *a, const LaunchList *b);

#endif
