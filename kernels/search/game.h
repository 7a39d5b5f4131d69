// A two-player game, as kernels see it. sim/instance/game.h compiles two kernels for each game,
// and everything else is the same for all.
#ifndef KERNELS_SEARCH_GAME_H
#define KERNELS_SEARCH_GAME_H

#include "kernels/rl/env_batch.h"

// A position's header. The game's State follows it in memory.
typedef struct __attribute__((aligned(16))) {
    int32_t ply;
    int32_t move; // that led here
    int32_t over;
    float result; // once it is over, for the player who made that move
} Position;

// If several faults are raised, the highest is kept.
typedef enum {
    GAME_OK,
    GAME_DIVERGED,     // NaN or infinity in training
    GAME_BAD_NETWORK,  // NaN or infinity in a search
    GAME_NO_MOVE,      // in a game that is not over
    GAME_EARLY_REWARD, // before the end
    GAME_BAD_RESULT,   // outside -1 to 1
    GAME_CHANCE,       // a step used a random number
    GAME_BAD_OBSERVATION
} GameFault;

typedef struct {
    const void *options;
    int32_t stride; // bytes of a position with its state
    int32_t moves;
    int32_t longest; // plies
    ObsLayout obs;
    uint64_t *fault; // a GameFault
} Rules;

HL_FN Position *position_at(const Rules *rules, const Position *positions, int64_t index) {
    return (Position *)((uint8_t *)positions + index * rules->stride);
}

// Special values of MoveRequest.move.
enum { MOVE_NONE = -1, MOVE_OBSERVE = -2, MOVE_START = -3 };

// Copies `from` to `to`, which may be the same position, and plays the move there.
typedef struct {
    const Position *from;
    Position *to;
    int32_t move;
    uint32_t seed; // of a start
} MoveRequest;

HL_FN MoveRequest move_request(const Position *from, Position *to, int32_t move) {
    MoveRequest request = {from, to, move, 0};
    return request;
}

HL_FN MoveRequest start_request(Position *position, uint64_t seed, int64_t game, int64_t tick) {
    HlRng rng = hl_rng(seed, RANDOM_RESET, game, tick);
    MoveRequest request = {position, position, MOVE_START, hl_rng_bits(&rng)};
    return request;
}

// The arguments of apply_move. An item for each request.
typedef struct {
    Rules rules;
    const MoveRequest *requests;
    float *observations; // [requests][obs_stride], of the resulting positions; or NULL
} MoveRequests;

// The arguments of minimax. An item for each move of each game, with a stack of `depth` levels.
typedef struct {
    Rules rules;
    const Position *positions;
    const float *observations; // of the positions
    int32_t depth;             // plies; at 0 all moves have the same value
    bool only_scores;          // the end of a game is scored like any other position
    uint8_t *stacks;
    float *values; // [games][moves], of those that are legal
} Minimax;

typedef struct __attribute__((aligned(16))) {
    float best, alpha, beta;
    int32_t next; // move to try
} MinimaxLevel;

// Bytes of one level of a stack: a MinimaxLevel, a position and its mask.
HL_FN int64_t level_bytes(const Rules *rules) {
    return (int64_t)sizeof(MinimaxLevel) + rules->stride + ROUND_UP(rules->moves, 16);
}

#endif
