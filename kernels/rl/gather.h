// From stored experience to the inputs of a backward pass, whose rows are [steps][sequences].
#ifndef KERNELS_RL_GATHER_H
#define KERNELS_RL_GATHER_H

#include "kernels/device/numbers.h"
#include "kernels/rl/rollout.h"

typedef struct {
    Rollout rollout;
    int32_t *samples; // [rows]: which of the rollout's each is, or -1 for a row of zeros
    int32_t sequences;
    int32_t columns; // of the launch at hand
    // The pass's.
    NumberRows inputs;
    const uint8_t **frames;
    float *states, *feedback;
    uint8_t *starts;
} MinibatchGather;

DECLARE_KERNEL(gather_inputs, MinibatchGather) // a cell for each lane that shares a row
DECLARE_KERNEL(gather_rows, MinibatchGather) // an item for each row: its frames, start and feedback
DECLARE_KERNEL(gather_states, MinibatchGather) // a cell for each float of each sequence's state

#if !HL_GPU
#include "kernels/nn/pass.h"

// After the pass is open. The rollout's `batch` needs only its count.
void gather_open(MinibatchGather *gather, const Rollout *rollout, const NetPass *pass);
// Once `samples` is filled.
void gather_pass(const MinibatchGather *gather, const NetPass *pass, Queue *queue);
#endif

#endif
