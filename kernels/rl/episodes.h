// Picks finished episodes out of a rollout, in the order of (step, environment).
#ifndef KERNELS_RL_EPISODES_H
#define KERNELS_RL_EPISODES_H

#include "kernels/rl/batch.h"

// The latest episodes of a run.
typedef struct {
    const uint8_t *ends;     // [samples]
    const Episode *episodes; // [samples]
    int64_t samples;
    int32_t size;
    Episode *ring;     // [size]: episode n is at n % size
    int64_t *finished; // episodes of the whole run
    int32_t *counts;   // for each stretch of samples
} Window;

DECLARE_KERNEL(window_count, Window)
DECLARE_KERNEL(window_fill, Window)
DECLARE_KERNEL(window_advance, Window)

// The means over the window, or NaN while it is empty. The whole team calls it.
HL_FN void window_means(const Window *w, HlTeam team, double *total, double *length) {
    int32_t count = (int32_t)MIN(*w->finished, w->size);
    double totals = 0, lengths = 0;
    HL_EACH (team, i, count) {
        totals += w->ring[i].total;
        lengths += w->ring[i].length;
    }
    *total = team_sum(team, totals) / count;
    *length = team_sum(team, lengths) / count;
}

// The first episode of each environment. An item for each environment.
typedef struct {
    const uint8_t *ends;     // [steps][envs]
    const Episode *episodes; // [steps][envs]
    int64_t envs;
    int32_t steps;
    Episode *firsts; // [envs]; length 0 until it has ended
} FirstsArgs;

DECLARE_KERNEL(episodes_keep_firsts, FirstsArgs)

#if !HL_GPU
#include "kernels/device/memory.h"

// Declares the window's own buffers, once `samples` and `size` are set.
void window_plan(Window *window, Memory *memory);
void window_update(const Window *window, Queue *queue);
#endif

#endif
