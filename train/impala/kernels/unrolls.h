// The queue between IMPALA's actors and its learner.
//
// In each round every actor plays one unroll, while the learner takes as many whole batches as the
// earlier rounds have left it, the oldest first. Unroll n of a rank is that of actor n % actors in
// round n / actors.
#ifndef TRAIN_IMPALA_KERNELS_UNROLLS_H
#define TRAIN_IMPALA_KERNELS_UNROLLS_H

#include "kernels/rl/rollout.h"

// The numbers of actors, and of unrolls in a batch, on one rank.
typedef struct {
    int32_t actors, batch;
} UnrollSchedule;

// The updates made by the end of a round. The next round's actors play with the resulting weights.
HL_FN int64_t updates_after(UnrollSchedule t, int64_t round) {
    return MAX(round, 0) * t.actors / t.batch;
}

// How many updates lie between the weights that played an unroll and those that learn from it.
HL_FN int64_t unroll_lag(UnrollSchedule t, int64_t unroll) {
    return unroll / t.batch - updates_after(t, unroll / t.actors - 1);
}

// The most unrolls that wait at once.
HL_FN int64_t unrolls_waiting(UnrollSchedule t) {
    int32_t divisor = t.actors, rest = t.batch;
    while (rest) {
        int32_t next = divisor % rest;
        divisor = rest, rest = next;
    }
    return (int64_t)t.actors + t.batch - divisor;
}

// The ring is a Rollout with one extra step, and one environment index for each waiting unroll:
// unroll n is at n % count. The extra step holds only the observation after the unroll.
typedef struct {
    Rollout played, ring;
    int64_t first; // the unroll of actor 0
} UnrollsPush;

enum { PUSH_LANES = 256 };

// A team for each actor and each of the ring's frames, or steps.
DECLARE_KERNEL(unrolls_push, UnrollsPush)

HL_FN int32_t push_rows(const Rollout *ring) {
    return ring->steps + MAX(ring->frame_buffer.depth - 1, 0);
}

typedef struct {
    const int64_t *updates;
    int32_t batch;
    int64_t places;
    int32_t *samples; // [ring's steps][batch]
} UnrollsPick;

DECLARE_KERNEL(unrolls_pick, UnrollsPick) // an item for each row of the next batch

// to[row to_stride + i] = from[row from_stride + i]
typedef struct {
    uint32_t *to;
    const uint32_t *from;
    int64_t to_stride, from_stride;
    int32_t columns;
} WordsCopy;

DECLARE_KERNEL(words_copy, WordsCopy) // a cell for each word

#endif
