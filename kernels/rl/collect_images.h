// What a rollout step does differently where a trunk takes the observations as they are.
#ifndef KERNELS_RL_COLLECT_IMAGES_H
#define KERNELS_RL_COLLECT_IMAGES_H

#include "kernels/rl/rollout.h"

// A pass through a trunk is dear, so the values that follow time-outs are put off until the end of
// the rollout. That needs environments which time out at most once in it.
typedef struct {
    float *observations; // [envs][obs_stride]: the final ones
    int32_t *steps;      // [envs]: one more than the step that timed out, or 0
} Timeouts;

typedef struct {
    Rollout rollout;
    Timeouts timeouts;
    int32_t pieces;         // of a frame
    const uint8_t **images; // [envs]
    const float *values;    // [envs]
    bool final;             // the images and values are of the time-outs' observations
} ImageArgs;

enum { IMAGE_LANES = 128, PIECE_WORDS = 256 };

DECLARE_KERNEL(images_point, ImageArgs)     // an item for each environment
DECLARE_KERNEL(images_store, ImageArgs)     // a team for each piece of each newest frame
DECLARE_KERNEL(timeouts_keep, ImageArgs)    // a team for each environment; stores its outcome too
DECLARE_KERNEL(values_bootstrap, ImageArgs) // an item for each, after the last step

#endif
