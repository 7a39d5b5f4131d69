// The rollout kernels for image observations, which a trunk reads in place.
#ifndef KERNELS_RL_COLLECT_IMAGES_H
#define KERNELS_RL_COLLECT_IMAGES_H

#include "kernels/rl/rollout.h"

// A forward pass through a trunk is expensive, so the bootstrap values of truncated episodes wait
// until the end of the rollout. That needs each environment to truncate at most once per rollout.
typedef struct {
    float *observations; // [envs][obs_stride]: the final observation of the truncated episode
    int32_t *steps;      // [envs]: 1 + the step that truncated, or 0
} Truncations;

typedef struct {
    Rollout rollout;
    Truncations truncations;
    int32_t pieces;         // per frame, of PIECE_WORDS words each
    const uint8_t **images; // [envs]
    const float *values;    // [envs]
    bool final;             // `images` and `values` are of truncations.observations
} ImageArgs;

enum { IMAGE_LANES = 128, PIECE_WORDS = 256 };

DECLARE_KERNEL(images_point, ImageArgs)     // an item for each environment
DECLARE_KERNEL(images_store, ImageArgs)     // a team for each piece of each newest frame
DECLARE_KERNEL(timeouts_keep, ImageArgs)    // a team for each environment; stores its outcome too
DECLARE_KERNEL(values_bootstrap, ImageArgs) // an item for each environment, after the last step

#endif
