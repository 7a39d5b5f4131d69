// A two-player game, as kernels see it. sim/instance/game.h compiles two kernels for each game,
// and everything else is the same for all.
#ifndef KERNELS_SEARCH_GAME_H
#define KERNELS_SEARCH_GAME_H

#include "kernels/rl/env_batch.h"

// The game's State follows it.
typedef struct __attribute__((aligned(16))) {
    int32_t ply;
    int32_t move; // that led here
    int32_t over;
    float result; // once it is over, for the player who made that move
} Position;

// The worst is kept.
typedef enum {
    GAME_OK,
    GAME_DIVERGED,     // NaN or infinity in training
    GAME_BAD_NETWORK,  // the same in a search
    GAME_NO_MOVE,      // in a game that is not over
    GAME_EARLY_REWARD, // before the end
    GAME_BAD_RESULT,   // outside -1 to 1
    GAME_CHANCE,       // a step drew a random number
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

// In place of a move.
enum { MOVE_NONE = -1, MOVE_OBSERVE = -2, MOVE_START = -3 };

// Makes `to` a copy of `from`, which it may be, and plays the move there.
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

// An item for each order.
typedef struct {
    Rules rules;
    const MoveRequest *requests;
    float *observations; // [orders][obs_stride], of the results; or NULL
} MoveRequests;

// Minimax. An item for each move of each game, which gets a stack of `depth` levels.
typedef struct {
    Rules rules;
    const Position *positions;
    const float *observations; // of them
    int32_t depth;             // plies; at 0 all moves are worth the same
    bool only_scores;          // the end of a game is scored like any other position
    uint8_t *stacks;
    float *values; // [games][moves], of those that are legal
} Minimax;

typedef struct __attribute__((aligned(16))) {
    float best, alpha, beta;
    int32_t next; // move to try
} MinimaxLevel;

// A Level, a position and its mask.
HL_FN int64_t level_bytes(const Rules *rules) {
    return (int64_t)sizeof(MinimaxLevel) + rules->stride + ROUND_UP(rules->moves, 16);
}

#endif
