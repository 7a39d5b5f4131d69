// A batch of environments, as kernels see it. sim/ fills it in and algorithms read it.
#ifndef KERNELS_RL_ENV_BATCH_H
#define KERNELS_RL_ENV_BATCH_H

#include "hotloop/env.h"
#include "kernels/rl/statistics.h"

// When both happen on one step, termination wins. A lost life is terminal for a learner, while the
// episode that is scored goes on.
typedef enum { DONE_NONE, DONE_TERMINATED, DONE_TRUNCATED, DONE_LIFE_LOST } DoneKind;

HL_FN bool done_is_terminal(int32_t done) {
    return done == DONE_TERMINATED || done == DONE_LIFE_LOST;
}
HL_FN bool done_ends_episode(int32_t done) {
    return done == DONE_TERMINATED || done == DONE_TRUNCATED;
}

typedef struct {
    float total_reward; // of raw rewards
    int32_t length;
} Episode;

typedef struct {
    float reward;
    int32_t done;    // an DoneKind
    Episode episode; // so far, this step included
} StepResult;

// An observation is what an agent is shown: an observation, then a byte for each choice if there is
// a mask.
typedef struct {
    int32_t inputs; // numbers in the observation
    bool bytes;     // which are bytes, not floats
    int32_t mask;   // the word where the mask starts; 0 if there is none
    int32_t words;  // of four bytes, in all
} ObsLayout;

typedef enum { SLOT_FREE, SLOT_STARTING, SLOT_PLAYING, SLOT_CLOSED } SlotStatus;

// Where one environment's random streams come from, for a batch that plays chosen episodes.
typedef struct {
    uint64_t seed;
    int64_t index;
    int32_t status; // a SlotStatus
} RngKey;

typedef struct {
    const void *options; // the environment's Options
    void *instances;     // [count], of a type that only the environment's kernels know
    uint64_t seed;
    int64_t first, count; // the global index of the first environment, and how many there are
    int32_t time_limit;   // 0 for none
    int32_t components;   // of an action
    int32_t phase;        // of a step, in the launch at hand
    bool no_autoreset;    // an environment that ends is not restarted, so that it can be drawn
    ObsLayout obs;
    float *observations;  // [count][obs_stride]
    HlAction *actions;    // [count][components]
    StepResult *outcomes; // [count]
    // [count], or NULL. They replace seed and first, and only those that are starting start, and
    // only those that are playing step.
    RngKey *rng_keys;
    StatisticSum *statistics; // this rank's, or NULL for none
    uint8_t *cohorts;         // [count], or NULL: see Statistics.members
    int32_t cut_at;           // a length at which the caller ends episodes itself, or 0
} EnvBatch;

// The batch in which environment `env` has this origin's streams.
HL_FN EnvBatch batch_from(const EnvBatch *batch, const RngKey *key, int64_t env) {
    EnvBatch own = *batch;
    own.seed = key->seed;
    own.first = key->index - env;
    return own;
}

// False if the environment sits out what is done to those of this status.
HL_FN bool batch_slot(const EnvBatch *batch, int64_t env, int32_t status, EnvBatch *own) {
    *own = batch->rng_keys ? batch_from(batch, &batch->rng_keys[env], env) : *batch;
    return !batch->rng_keys || batch->rng_keys[env].status == status;
}

HL_FN int32_t obs_stride(const ObsLayout *obs) { return ROUND_UP(obs->words, 4); }

// Rows are aligned, which lets a small observation leave in one store.
HL_FN float *obs_row(const ObsLayout *layout, float *observations, int64_t row) {
    return (float *)__builtin_assume_aligned(observations + row * obs_stride(layout), 16);
}

HL_FN float obs_input(const ObsLayout *layout, const float *obs, int32_t i) {
    return layout->bytes ? (float)((const uint8_t *)obs)[i] : obs[i];
}

// Null where every choice is legal.
HL_FN const uint8_t *obs_mask(const ObsLayout *layout, const float *obs) {
    return layout->mask ? (const uint8_t *)(obs + layout->mask) : (const uint8_t *)0;
}

#endif
