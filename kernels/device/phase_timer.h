// The record of a queue's phases, which a kernel writes and the host reads.
#ifndef KERNELS_DEVICE_PHASE_TIMER_H
#define KERNELS_DEVICE_PHASE_TIMER_H

#include <stdint.h>

// What a queue's work is for.
typedef enum {
    PHASE_IDLE,
    PHASE_WAITING, // for another queue
    PHASE_FIRST_BUSY,
    PHASE_SIMULATION = PHASE_FIRST_BUSY,
    PHASE_DRAWING,
    PHASE_PREPROCESSING,
    PHASE_INFERENCE,
    PHASE_FUSED, // the four phases above, in one kernel
    PHASE_SEARCH,
    PHASE_LEARNING,
    PHASE_COLLECTIVES,
    PHASES
} Phase;

enum { TIMER_MARKS = 1 << 16 };

typedef struct {
    uint64_t nanoseconds;
    int64_t phase; // that began at that time
} PhaseMark;

// On the device. It starts as zeros.
typedef struct {
    int64_t count; // of marks so far
    PhaseMark latest;
    uint64_t totals[PHASES];      // nanoseconds, up to the latest mark
    PhaseMark marks[TIMER_MARKS]; // the first TIMER_MARKS; later ones are dropped
} PhaseTimer;

#endif
