// Times a queue's phases. A one-thread kernel reads the device's clock at each change of phase.
// Unlike an event, it can be replayed in a graph many times before the host reads the result.
#ifndef KERNELS_DEVICE_PHASE_H
#define KERNELS_DEVICE_PHASE_H

#include "kernels/device/kernel.h"
#include "kernels/device/phase_timer.h"

typedef struct {
    PhaseTimer *timer;
    int32_t phase;
} PhaseChange;

DECLARE_KERNEL(phase_change, PhaseChange) // one item

#endif
