// The replay buffer of self-play: the latest plies of every slot, and minibatches from them.
//
// A slot plays one game after another. It makes one move in each tick, and has a ring of its own.
// So the ranks' records, concatenated, are the same as a single rank's would be.
#ifndef TRAIN_ALPHAZERO_KERNELS_REPLAY_H
#define TRAIN_ALPHAZERO_KERNELS_REPLAY_H

#include "kernels/search/tree.h"

typedef struct {
    Rules rules;
    int64_t length, slots; // of a ring; the number of slots
    Position *positions;   // [slots][length]
    float *policies;       // [slots][length][moves]
    float *results;        // [slots][length], for the player to move; NaN while it is not known
} Replay;

// Since the iteration began.
typedef struct {
    uint64_t games, plies, first_wins, draws;
    uint64_t fault; // filled in at the iteration's end
} PlayTally;

typedef struct {
    Replay replay;
    Position *positions;  // [slots]
    TreeBatch tree_batch; // the trees that searched them
    int32_t random_plies; // the most that a game opens with
    MoveRequest *requests;
    Streams streams; // of the first slot
    PlayTally *tally;
} Recording;

// A warp for each slot: records its position, and requests the move that was decided.
DECLARE_KERNEL(replay_record, Recording)
// An item for each slot: if its game is over, fills in the results and requests a new game.
DECLARE_KERNEL(replay_conclude, Recording)
// An item for each slot: requests its first game.
DECLARE_KERNEL(replay_begin, Recording)

typedef struct {
    int64_t record;
    int32_t symmetry;
} Example;

// An item for each example: samples a record with replacement, and requests its observation.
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
