// Where a queue's time goes. A kernel of one thread reads the device's clock at each change of
// phase. Unlike an event, it can be replayed in a graph many times before the host looks.
#ifndef KERNELS_DEVICE_PHASE_H
#define KERNELS_DEVICE_PHASE_H

#include "kernels/device/kernel.h"

enum { TRACK_MARKS = 1 << 16 };

typedef struct {
    uint64_t nanoseconds;
    int64_t phase; // that began then
} Mark;

// On the device. It starts as zeros.
struct Track {
    int64_t count; // of marks so far
    Mark latest;
    uint64_t totals[PHASES]; // nanoseconds, up to the latest mark
    Mark marks[TRACK_MARKS]; // the first ones
};

typedef struct {
    Track *track;
    int32_t phase;
} PhaseChange;

DECLARE_KERNEL(phase_change, PhaseChange) // one item

#endif
