// Launches that were written down and not made, so that those of many runs can be made together.
#ifndef KERNELS_DEVICE_MULTIRUN_LAUNCH_LIST_H
#define KERNELS_DEVICE_MULTIRUN_LAUNCH_LIST_H

#include "kernels/device/device.h"

enum { LAUNCH_LIST_LAUNCHES = 48, LAUNCH_LIST_SEGMENTS = 16, LAUNCH_LIST_BYTES = 24 << 10 };

typedef struct {
    const Kernel *kernel;
    Grid grid;
    size_t args; // their offset in the tape
} ListedLaunch;

// The launches from the end of the passage before, made so many times over.
typedef struct {
    int end;
    int64_t repeats;
} LaunchSegment;

// It starts as zeros. A queue writes to it for as long as Queue.tape is set.
struct LaunchList {
    Queue *queue; // that wrote it. On a CPU, a crash is that one's failure.
    ListedLaunch launches[LAUNCH_LIST_LAUNCHES];
    LaunchSegment segments[LAUNCH_LIST_SEGMENTS];
    int launch_count, segment_count;
    size_t bytes;
    _Alignas(16) uint8_t args[LAUNCH_LIST_BYTES];
};

// If there is no room, the queue fails.
void launch_list_add(Queue *queue, const Kernel *kernel, Grid grid, const void *args);
void launch_list_end_segment(Queue *queue, int64_t repeats);

static inline int segment_start(const LaunchList *launch_list, int segment) {
    return segment ? launch_list->segments[segment - 1].end : 0;
}

// Whether they differ only in their arguments. Kernels go by name, since each run loads its own
// copy of a user's file.
bool launch_lists_match(const LaunchList *a, const LaunchList *b);

#endif
