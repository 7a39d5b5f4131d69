// A two-player game on a device: the one interface through which searches and matches play it.
#ifndef SIM_GAME_GAME_H
#define SIM_GAME_GAME_H

#include "hotloop/game.h"
#include "kernels/device/conv.h"
#include "kernels/search/game.h"
#include "sim/vec_env.h"

typedef struct {
    const EnvConfig *env_config;
    Extent board;
    Rules rules;
    VecEnv vec_env; // with no environments; it holds the options and the image
    // On the device, [symmetries][cells] and [symmetries][moves]: each symmetry's permutations.
    int32_t *cells, *moves;
} Game;

// Whether the id is that of a game, or the path of a C file that says it is one.
bool game_is_named(const char *id);
// Refuses a game whose spec or symmetries break the contract for games.
bool game_check(const EnvConfig *env_config, Error *error);

static inline Extent game_board(const EnvConfig *env_config) {
    const int32_t *shape = env_config->spec.observation_shape;
    return (Extent){shape[0], MAX(shape[1], 1), MAX(shape[2], 1)};
}

// Fills cells[board cells] and moves[actions] with symmetry `which`. Symmetry 0 is the identity.
void game_symmetry(const EnvConfig *env_config, int32_t which, int32_t *cells, int32_t *moves);

void game_plan(Game *game, const EnvConfig *env_config, bool draws, Memory *memory);
Buffer *game_plan_positions(const Game *game, Position **positions, double count, Memory *memory);
Buffer *game_plan_observations(const Game *game, float **observations, double count,
                               Memory *memory);
// After the plan is committed.
bool game_open(Game *game, Queue *queue, Error *error);

// `observations` may be NULL.
void game_apply_moves(const Game *game, const MoveRequest *requests, int64_t count,
                      float *observations, Queue *queue);
void game_minimax(const Game *game, const Minimax *minimax, int64_t games, Queue *queue);
// A VecEnv with which vec_env_draw renders this position.
VecEnv game_renderer(const Game *game, const Position *position);

// Fills `error` with the meaning of a GameFault. Always returns false.
bool game_describe_fault(const Game *game, uint64_t fault, Error *error);
// Waits for the queue, and fails if a kernel has raised a fault.
bool game_is_ok(const Game *game, Queue *queue, Error *error);

#endif
