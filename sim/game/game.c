// Checks a game's spec, uploads its symmetries, and launches its kernels.
#include "sim/game/game.h"

#include <stdlib.h>

#include "base/file.h"
#include "sim/jit/scan.h"
#include "sim/jit/source.h"

enum { MAX_SYMMETRIES = 64 };

// A C file is only scanned, not compiled. One that cannot be read is reported later.
bool game_is_named(const char *id) {
    const Registration *entry = env_find(id);
    if (entry || !path_ends_with(id, ".c")) return entry && entry->environment->game.apply_move;
    Error ignored;
    char *text = source_read(id, &ignored);
    Names names = names_create();
    if (text) names_add(&names, text);
    bool found = json_object_get(names.macros, "HL_TWO_PLAYERS") != NULL;
    names_release(&names);
    free(text);
    return found;
}

void game_symmetry(const EnvConfig *env_config, int32_t which, int32_t *cells, int32_t *moves) {
    for (int32_t i = 0; i < extent_pixels(game_board(env_config)); i++) cells[i] = i;
    for (int32_t i = 0; i < env_config->spec.actions.choices[0]; i++) moves[i] = i;
    if (which > 0) env_config->environment->game.symmetry(env_config->options, which, cells, moves);
}

static bool is_permutation(const int32_t *places, int32_t count) {
    bool taken[HL_MAX_MOVES] = {false};
    for (int32_t i = 0; i < count; i++) {
        if (places[i] < 0 || places[i] >= count || taken[places[i]]) return false;
        taken[places[i]] = true;
    }
    return true;
}

bool game_check(const EnvConfig *env_config, Error *error) {
    const char *id = env_config->registration->id;
    const HlSpec *spec = &env_config->spec;
    const Extent board = game_board(env_config);
    const int32_t symmetries = env_config->environment->game.symmetries;
    if (spec->actions.kind != HL_DISCRETE || spec->actions.choices[0] > HL_MAX_MOVES)
        return FAIL_INPUT(error, "%s is a game, so it needs one hl_add_choice, of up to %d moves",
                          id, HL_MAX_MOVES);
    if (extent_size(board) != env_config->obs.inputs || extent_pixels(board) > HL_MAX_CELLS ||
        board.channels > HL_MAX_PLANES)
        return FAIL_INPUT(
            error,
            "%s is a game, so its observation_shape is rows, columns and planes, with "
            "up to %d cells and %d planes",
            id, HL_MAX_CELLS, HL_MAX_PLANES);
    if (spec->time_limit < 1 || spec->time_limit > HL_MAX_PLIES)
        return FAIL_INPUT(error,
                          "%s is a game, so it needs a time_limit: the plies of its longest game, "
                          "up to %d",
                          id, HL_MAX_PLIES);
    if (symmetries < 1 || symmetries > MAX_SYMMETRIES)
        return FAIL_INPUT(error, "%s must have 1 to %d HL_SYMMETRIES", id, MAX_SYMMETRIES);
    int32_t cells[HL_MAX_CELLS], moves[HL_MAX_MOVES];
    for (int32_t which = 1; which < symmetries; which++) {
        game_symmetry(env_config, which, cells, moves);
        if (!is_permutation(cells, extent_pixels(board)) ||
            !is_permutation(moves, spec->actions.choices[0]))
            return FAIL_INPUT(
                error, "symmetry %d of %s must give each cell, and each move, a place of its own",
                which, id);
    }
    return true;
}

void game_plan(Game *game, const EnvConfig *env_config, bool draws, Memory *memory) {
    const Environment *e = env_config->environment;
    *game = (Game){env_config, game_board(env_config),
                   .rules = {.stride = (int32_t)ROUND_UP(sizeof(Position) + e->state_size, 16),
                             .moves = env_config->spec.actions.choices[0],
                             .longest = env_config->spec.time_limit,
                             .obs = env_config->obs}};
    vec_env_plan(&game->vec_env, env_config, 0, memory);
    if (draws) vec_env_plan_image(&game->vec_env, memory);
    MEMORY_ADD(memory, game->rules.fault, 1)->zeroed = true;
    MEMORY_ADD(memory, game->cells, e->game.symmetries * extent_pixels(game->board));
    MEMORY_ADD(memory, game->moves, e->game.symmetries * game->rules.moves);
}

Buffer *game_plan_positions(const Game *game, Position **positions, double count, Memory *memory) {
    return memory_add(memory, positions, count * game->rules.stride);
}

Buffer *game_plan_observations(const Game *game, float **observations, double count,
                               Memory *memory) {
    Buffer *buffer = MEMORY_ADD(memory, *observations, count * obs_stride(&game->rules.obs));
    buffer->zeroed = true;
    return buffer;
}

bool game_open(Game *game, Queue *queue, Error *error) {
    const EnvConfig *env_config = game->env_config;
    bool ok =
        env_prepare(env_config, queue->device, env_config->environment->game.apply_move, error) &&
        vec_env_open(&game->vec_env, queue, error);
    game->rules.options = game->vec_env.options;
    int32_t cells[HL_MAX_CELLS], moves[HL_MAX_MOVES];
    const int32_t cell_count = extent_pixels(game->board), move_count = game->rules.moves;
    for (int32_t which = 0; ok && which < env_config->environment->game.symmetries; which++) {
        game_symmetry(env_config, which, cells, moves);
        ok = queue_upload(queue, game->cells + which * cell_count, cells,
                          sizeof *cells * cell_count, error) &&
             queue_upload(queue, game->moves + which * move_count, moves,
                          sizeof *moves * move_count, error);
    }
    return ok;
}

void game_apply_moves(const Game *game, const MoveRequest *requests, int64_t count,
                      float *observations, Queue *queue) {
    queue_phase(queue, PHASE_SIMULATION);
    queue_launch(queue, game->env_config->environment->game.apply_move,
                 grid_items(count, 30 + game->rules.obs.words),
                 &(MoveRequests){game->rules, requests, observations});
}

void game_minimax(const Game *game, const Minimax *minimax, int64_t games, Queue *queue) {
    queue_phase(queue, PHASE_SIMULATION);
    queue_launch(queue, game->env_config->environment->game.minimax,
                 grid_items(games * game->rules.moves, 10LL << 2 * MIN(minimax->depth, 10)),
                 minimax);
}

VecEnv game_renderer(const Game *game, const Position *position) {
    VecEnv renderer = game->vec_env;
    renderer.batch.instances = (Position *)position + 1;
    return renderer;
}

bool game_describe_fault(const Game *game, uint64_t fault, Error *error) {
    static const char *const breaches[] = {
        [GAME_NO_MOVE] =
            "has no legal move in a game that is not over; end it there, or add a pass",
        [GAME_EARLY_REWARD] = "gives a reward before the game is over; only the last move has one",
        [GAME_BAD_RESULT] = "gives a reward that is not between -1 and 1",
        [GAME_CHANCE] = "draws a random number in step; a search needs a game without chance",
        [GAME_BAD_OBSERVATION] = "observes NaN or infinity"};
    if (fault >= GAME_NO_MOVE && fault <= GAME_BAD_OBSERVATION)
        return FAIL_RUNTIME(error, "%s %s", game->env_config->registration->id, breaches[fault]);
    return FAIL_DIVERGED(error, "NaN or infinity in %s; try a lower lr",
                         fault == GAME_DIVERGED ? "the loss or its gradient"
                                                : "the network's outputs");
}

bool game_is_ok(const Game *game, Queue *queue, Error *error) {
    uint64_t fault;
    return queue_download(queue, &fault, game->rules.fault, sizeof fault, error) &&
           (!fault || game_describe_fault(game, fault, error));
}
