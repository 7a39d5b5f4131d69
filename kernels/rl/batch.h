// A batch of environments, as kernels see it. sim/ fills it in and algorithms read it.
#ifndef KERNELS_RL_BATCH_H
#define KERNELS_RL_BATCH_H

#include "hotloop/env.h"
#include "kernels/rl/statistics.h"

// When both happen on one step, termination wins. A lost life is terminal for a learner, while the
// episode that is scored goes on.
typedef enum { END_NONE, END_TERMINAL, END_TIMEOUT, END_LIFE } End;

HL_FN bool end_is_terminal(int32_t end) { return end == END_TERMINAL || end == END_LIFE; }
HL_FN bool end_is_final(int32_t end) { return end == END_TERMINAL || end == END_TIMEOUT; }

typedef struct {
    float total; // of raw rewards
    int32_t length;
} Episode;

typedef struct {
    float reward;
    int32_t end;     // an End
    Episode episode; // so far, this step included
} Outcome;

// A view is what an agent is shown: an observation, then a byte for each choice if there is a mask.
typedef struct {
    int32_t inputs; // numbers in the observation
    bool bytes;     // which are bytes, not floats
    int32_t mask;   // the word where the mask starts; 0 if there is none
    int32_t words;  // of four bytes, in all
} ViewLayout;

typedef enum { SEAT_FREE, SEAT_STARTING, SEAT_PLAYING, SEAT_CLOSED } SeatStatus;

// Where one environment's random streams come from, for a batch that plays chosen episodes.
typedef struct {
    uint64_t seed;
    int64_t index;
    int32_t status; // a SeatStatus
} Origin;

typedef struct {
    const void *options; // the environment's Options
    void *slots;         // [count], of a type that only the environment's kernels know
    uint64_t seed;
    int64_t first, count; // the global index of the first environment, and how many there are
    int32_t time_limit;   // 0 for none
    int32_t components;   // of an action
    int32_t phase;        // of a step, in the launch at hand
    bool lingers;         // an environment that ends is not restarted, so that it can be drawn
    ViewLayout view;
    float *views;      // [count][view_stride]
    HlAction *actions; // [count][components]
    Outcome *outcomes; // [count]
    // [count], or NULL. They replace seed and first, and only those that are starting start, and
    // only those that are playing step.
    Origin *origins;
    StatisticSum *statistics; // this rank's, or NULL for none
    uint8_t *cohorts;         // [count], or NULL: see Statistics.members
    int32_t cut_at;           // a length at which the caller ends episodes itself, or 0
} Batch;

// The batch in which environment `env` has this origin's streams.
HL_FN Batch batch_from(const Batch *batch, const Origin *origin, int64_t env) {
    Batch own = *batch;
    own.seed = origin->seed;
    own.first = origin->index - env;
    return own;
}

// False if the environment sits out what is done to those of this status.
HL_FN bool batch_seat(const Batch *batch, int64_t env, int32_t status, Batch *own) {
    *own = batch->origins ? batch_from(batch, &batch->origins[env], env) : *batch;
    return !batch->origins || batch->origins[env].status == status;
}

HL_FN int32_t view_stride(const ViewLayout *view) { return ROUND_UP(view->words, 4); }

// Rows are aligned, which lets a small observation leave in one store.
HL_FN float *view_row(const ViewLayout *layout, float *views, int64_t row) {
    return (float *)__builtin_assume_aligned(views + row * view_stride(layout), 16);
}

HL_FN float view_input(const ViewLayout *layout, const float *view, int32_t i) {
    return layout->bytes ? (float)((const uint8_t *)view)[i] : view[i];
}

// Null where every choice is legal.
HL_FN const uint8_t *view_mask(const ViewLayout *layout, const float *view) {
    return layout->mask ? (const uint8_t *)(view + layout->mask) : (const uint8_t *)0;
}

#endif
