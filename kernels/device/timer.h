// global_nanoseconds for a CPU's kernels. The GPU's version is in intrinsics.cuh.
#ifndef KERNELS_DEVICE_TIMER_H
#define KERNELS_DEVICE_TIMER_H

#include "kernels/device/kernel.h"

#if !HL_GPU
#include "base/clock.h"

static inline uint64_t global_nanoseconds(void) { return (uint64_t)(clock_seconds() * 1e9); }
#endif

#endif
