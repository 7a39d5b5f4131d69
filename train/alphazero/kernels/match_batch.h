// The games of a match between two players, A and B, which may be anything that decides moves.
//
// Games 2 n and 2 n + 1 are a pair with one opening. A starts the first and B the second. They are
// kept as [2][pairs], so in every ply one half waits for A and the other for B.
#ifndef TRAIN_ALPHAZERO_KERNELS_MATCH_BATCH_H
#define TRAIN_ALPHAZERO_KERNELS_MATCH_BATCH_H

#include "kernels/search/tree.h"

// A warp for each game: takes the legal move with the highest minimax value.
typedef struct {
    Minimax minimax;
    Streams streams;   // of the first game, for ties
    bool takes_lowest; // breaks ties by the lowest move, not at random
    Decision *decisions;
} MoveChoice;

DECLARE_KERNEL(match_choose, MoveChoice)

enum { MATCH_WINS, MATCH_DRAWS, MATCH_LOSSES, MATCH_OUTCOMES = 4 };

typedef struct {
    Rules rules;
    int64_t pairs;                // the capacity
    int64_t first, end;           // the games to play; any others are over from the start
    Streams streams;              // of game 0's pair
    Position *positions;          // [2][pairs]
    MoveRequest *requests;        // [2][pairs]
    const Decision *decisions[2]; // [pairs] for each half
    uint64_t *playing;            // games that the latest requests move in
    Episode *episodes;            // [end - first]: A's results, and the plies
    float *outcomes;              // [MATCH_OUTCOMES]: counts of A's results; or NULL
} MatchBatch;

// An item for each position.
DECLARE_KERNEL(match_start, MatchBatch)
DECLARE_KERNEL(match_request, MatchBatch) // adds to `playing`
// One team, which adds to `outcomes`.
enum { MATCH_LANES = 256 };
DECLARE_KERNEL(match_score, MatchBatch)

#endif
