// The CPU's versions of the fused kernels, in fp32.
#ifndef KERNELS_FUSED_CPU_H
#define KERNELS_FUSED_CPU_H

#include "kernels/fused/mlp.h"

// Calls an environment's own kernels on part of the batch, so it needs no copy for each.
typedef struct {
    FusedRollout fused;
    const Kernel *step, *observe, *restart;
    int32_t group; // environments that a team plays
} CpuRollout;

DECLARE_KERNEL(cpu_rollout, CpuRollout)
DECLARE_KERNEL(cpu_update, FusedUpdate)

#endif
