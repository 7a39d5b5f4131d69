// Self-play's record of the latest plies of every game, and minibatches from it.
//
// Every seat makes one move in each tick, and has a ring of its own. So the ranks' records, one
// after another, are those of a single rank.
#ifndef TRAIN_ALPHAZERO_KERNELS_REPLAY_H
#define TRAIN_ALPHAZERO_KERNELS_REPLAY_H

#include "kernels/search/tree.h"

typedef struct {
    Rules rules;
    int64_t length, seats;
    Position *positions; // [seats][length]
    float *policies;     // [seats][length][moves]
    float *results;      // [seats][length], for the player to move; NaN while it is not known
} Replay;

// Since the iteration began.
typedef struct {
    uint64_t games, plies, first_wins, draws;
    uint64_t fault; // filled in at its end
} PlayTally;

typedef struct {
    Replay replay;
    Position *positions;  // [seats]
    TreeBatch tree_batch; // that has searched them
    int32_t random_plies; // the most that a game opens with
    MoveRequest *requests;
    Streams streams; // of the first seat
    PlayTally *tally;
} Recording;

// A warp for each seat: records its position, and orders the move that was decided.
DECLARE_KERNEL(replay_record, Recording)
// An item for each seat: where a game is over, gives its records their results and orders a new
// one.
DECLARE_KERNEL(replay_conclude, Recording)
// An item for each seat: orders its first game.
DECLARE_KERNEL(replay_begin, Recording)

typedef struct {
    int64_t record;
    int32_t symmetry;
} Example;

// An item for each example, which it draws with replacement, and orders a look at.
typedef struct {
    Replay replay;
    const int64_t *ticks, *updates; // so far
    uint64_t seed;
    int64_t first; // the index of this rank's first example
    int32_t symmetries;
    Example *examples;
    MoveRequest *requests;
} ReplaySampler;

DECLARE_KERNEL(replay_sample, ReplaySampler)

#endif
