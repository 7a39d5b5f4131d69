// Frame stacks of float observations, as Stable-Baselines3's VecFrameStack makes them: along the
// last axis, oldest first, with zeros from before the episode. A batch's observations hold the
// history.
#ifndef SIM_PREPROCESS_STACKING_H
#define SIM_PREPROCESS_STACKING_H

#include "sim/preprocess/wrapping.h"

typedef struct {
    int32_t depth;   // 0 where there is no stack
    int32_t columns; // of a frame's last axis
    ObsLayout frame; // the layout of one unstacked observation
} StackShape;

typedef struct {
    EnvBatch batch;
    StackShape shape;
    float *frames; // [count][obs_stride of a frame]
    int32_t call;  // the WrappingCall that wrote `frames`
} StackArgs;

// An item for each word of the frames.
DECLARE_KERNEL(stack_push, StackArgs)

#endif
