// What a rollout step does differently where a trunk takes the views as they are.
#ifndef KERNELS_RL_COLLECT_PICTURES_H
#define KERNELS_RL_COLLECT_PICTURES_H

#include "kernels/rl/rollout.h"

// A pass through a trunk is dear, so the values that follow time-outs are put off until the end of
// the rollout. That needs environments which time out at most once in it.
typedef struct {
    float *views;   // [envs][view_stride]: the final ones
    int32_t *steps; // [envs]: one more than the step that timed out, or 0
} Timeouts;

typedef struct {
    Rollout rollout;
    Timeouts timeouts;
    int32_t pieces;           // of a frame
    const uint8_t **pictures; // [envs]
    const float *values;      // [envs]
    bool final;               // the pictures and values are of the time-outs' views
} PictureArgs;

enum { PICTURE_LANES = 128, PIECE_WORDS = 256 };

DECLARE_KERNEL(pictures_point, PictureArgs) // an item for each environment
DECLARE_KERNEL(pictures_store, PictureArgs) // a team for each piece of each newest frame
DECLARE_KERNEL(timeouts_keep, PictureArgs)  // a team for each environment; stores its outcome too
DECLARE_KERNEL(values_settle, PictureArgs)  // an item for each, after the last step

#endif
