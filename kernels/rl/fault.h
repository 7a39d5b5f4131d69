// Where a NaN or an infinity first arose. Any thread may record a fault, and the earliest is kept.
#ifndef KERNELS_RL_FAULT_H
#define KERNELS_RL_FAULT_H

#include "kernels/device/kernel.h"

// In the order in which they can happen within one step.
typedef enum {
    FAULT_OBSERVATION,
    FAULT_MASK,
    FAULT_POLICY,
    FAULT_VALUE,
    FAULT_REWARD,
    FAULT_LOSS,
    FAULT_GRADIENT,
    FAULT_KINDS
} FaultKind;

typedef struct {
    int64_t step; // of the rollout; the update counts as the step after its last observation
    FaultKind kind;
    int64_t env;
} Fault;

HL_FN uint64_t fault_encode(int64_t envs, int64_t step, FaultKind kind, int64_t env) {
    return ~(uint64_t)((step * FAULT_KINDS + kind) * envs + env);
}

// *code is 0 until something is noted.
HL_FN void fault_note(uint64_t *code, int64_t envs, int64_t step, FaultKind kind, int64_t env) {
    atomic_raise(code, fault_encode(envs, step, kind, env));
}

HL_FN Fault fault_decode(uint64_t code, int64_t envs) {
    int64_t order = (int64_t)~code;
    Fault fault = {order / envs / FAULT_KINDS, (FaultKind)(order / envs % FAULT_KINDS),
                   order % envs};
    return fault;
}

// Merges the codes of ranks with `envs` environments each into the earliest, over global indices.
HL_FN uint64_t fault_unite(const uint64_t *codes, int32_t ranks, int64_t envs) {
    uint64_t earliest = 0;
    for (int32_t rank = 0; rank < ranks; rank++) {
        if (!codes[rank]) continue;
        Fault fault = fault_decode(codes[rank], envs);
        uint64_t code = fault_encode(ranks * envs, fault.step, fault.kind, rank * envs + fault.env);
        earliest = MAX(earliest, code);
    }
    return earliest;
}

#endif
