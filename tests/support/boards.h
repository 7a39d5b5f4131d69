// A batch of board games on a device, for tests, and searches of them with the fixed evaluator.
#ifndef TESTS_SUPPORT_BOARDS_H
#define TESTS_SUPPORT_BOARDS_H

#include "kernels/search/tree_batch.h"
#include "sim/game/game.h"
#include "tests/reference/board.h"

// It starts as zeros, must not move, and can be closed at any stage.
typedef struct {
    EnvConfig env_config;
    Memory memory;
    Game game;
    Queue *queue;
    int32_t count;
    Position *positions; // on the device, as are the next four
    MoveRequest *requests;
    float *observations, *outputs;
    TreeBatch tree_batch;
    float illegal_logit; // replaces the evaluator's, unless it is 0
    // On the host. Both follow boards_play.
    Position *standings;
    float *seen;
    // These follow boards_search, and have an entry for every move.
    struct Searched {
        Decision decision;
        int32_t visits[PLAIN_MOVES];
        float policy[PLAIN_MOVES], noise[PLAIN_MOVES];
    } * searched;
} Boards;

// At their starts. `settings` is NULL where nothing is searched.
bool boards_open(Boards *boards, Queue *queue, const char *id, int32_t count,
                 const SearchSettings *settings, Error *error);
void boards_close(void *boards);

// A move, or a request such as MOVE_START, for each game.
bool boards_play(Boards *boards, const int32_t *moves, Error *error);
bool boards_search(Boards *boards, Streams streams, Error *error);

static inline const Position *boards_standing(const Boards *b, int64_t i) {
    return position_at(&b->game.rules, b->standings, i);
}

static inline const float *boards_obs(const Boards *b, int64_t i) {
    return b->seen + i * obs_stride(&b->env_config.obs);
}

static inline const uint8_t *boards_mask(const Boards *b, int64_t i) {
    return obs_mask(&b->env_config.obs, boards_obs(b, i));
}

// For a test: declares `name`, which is closed when that ends.
#define BOARDS(name, id, count, settings)                                                          \
    Boards *name = test_allocate(t, sizeof *name);                                                 \
    test_defer(t, boards_close, name);                                                             \
    CHECK_OK(boards_open(name, t->queue, id, count, settings, &t->error))

#endif
