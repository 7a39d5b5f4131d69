// Picks finished episodes out of a rollout, in the order of (step, environment).
#ifndef KERNELS_RL_EPISODES_H
#define KERNELS_RL_EPISODES_H

#include "kernels/device/rank.h"
#include "kernels/rl/batch.h"

typedef struct {
    Episode episode;
    int32_t step; // of the rollout
} Ending;

typedef struct {
    int64_t earlier, count; // episodes of the run before this rollout, and of one rank in it
} Tail;

// The latest episodes of a run, over all its ranks.
typedef struct {
    const uint8_t *ends;     // [samples]
    const Episode *episodes; // [samples]
    int64_t samples;
    int32_t size;
    int64_t envs; // with `samples`, of one rank
    Rank rank;
    Episode *ring;     // [size]: episode n is at n % size
    int64_t *finished; // episodes of the whole run
    int32_t *counts;   // for each stretch of samples
    Tail *tails;       // [ranks]
    Ending *endings;   // [ranks][window_kept]: the last of each rank's episodes, latest first
} EpisodeWindow;

HL_FN int32_t window_kept(const EpisodeWindow *w) { return (int32_t)MIN(w->size, w->samples); }

DECLARE_KERNEL(window_count, EpisodeWindow)
DECLARE_KERNEL(window_fill, EpisodeWindow)
DECLARE_KERNEL(window_merge, EpisodeWindow)

// The means over the window, or NaN while it is empty. The whole team calls it.
HL_FN void window_means(const EpisodeWindow *w, HlTeam team, double *total, double *length) {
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

// Declares the window's own buffers, once its sizes and its rank are set.
void window_plan(EpisodeWindow *window, Memory *memory);
// Fills this rank's tail and endings from the rollout.
void window_pick(const EpisodeWindow *window, Queue *queue);
// Once those of every rank are filled, moves the window on.
void window_update(const EpisodeWindow *window, Queue *queue);
#endif

#endif
