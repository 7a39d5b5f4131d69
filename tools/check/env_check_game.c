// Checks a two-player game: plays random games, each beside a copy transformed by a symmetry.
#include "base/clock.h"
#include "sim/game/game.h"
#include "tools/check/env_check.h"

// On the CPU, so the host reads and writes its buffers.
typedef struct {
    Queue queue;
    Memory memory;
    Game game;
    Position *positions; // the game and its transformed copy
    MoveRequest *requests;
    float *observations;
} Mirror;

static void request_both(Mirror *m, int32_t move, int32_t image, uint32_t seed) {
    for (int i = 0; i < 2; i++) {
        Position *position = position_at(&m->game.rules, m->positions, i);
        m->requests[i] = (MoveRequest){position, position, i ? image : move, seed};
    }
    game_apply_moves(&m->game, m->requests, 2, m->observations, &m->queue);
}

static bool boards_agree(const Mirror *m, int32_t which) {
    const Extent board = m->game.board;
    const int32_t *cells = m->game.cells + which * extent_pixels(board);
    const float *image = m->observations + obs_stride(&m->game.rules.obs);
    for (int32_t i = 0; i < extent_size(board); i++)
        if (m->observations[i] !=
            image[cells[i / board.channels] * board.channels + i % board.channels])
            return false;
    return true;
}

// False if the two diverge. `replayed` says that the symmetry leaves the start unchanged.
static bool play_pair(Mirror *m, int32_t which, HlRng *rng, int64_t *steps, bool *replayed) {
    const Rules *rules = &m->game.rules;
    const int32_t *moves = m->game.moves + which * rules->moves;
    const uint8_t *legal = obs_mask(&rules->obs, m->observations);
    const uint8_t *image_legal = obs_mask(&rules->obs, m->observations + obs_stride(&rules->obs));
    const Position *own = m->positions, *image = position_at(rules, own, 1);
    request_both(m, MOVE_START, MOVE_START, hl_rng_bits(rng));
    *replayed = boards_agree(m, which);
    for (++*steps; *replayed; ++*steps) {
        if (!boards_agree(m, which) || own->over != image->over || own->result != image->result)
            return false;
        int32_t choice = MOVE_NONE;
        for (int32_t move = 0, count = 0; !own->over && move < rules->moves; move++) {
            if (!legal[move] != !image_legal[moves[move]]) return false;
            if (legal[move] && hl_rng_below(rng, ++count) == 0) choice = move;
        }
        if (choice == MOVE_NONE) break;
        request_both(m, choice, moves[choice], 0);
    }
    return true;
}

static CheckResult play_pairs(Mirror *m, const EnvCheck *x, Error *note) {
    const int32_t symmetries = x->env_config->environment->game.symmetries;
    HlRng rng = hl_rng(0, RANDOM_ACTION, 0, 0);
    uint64_t replayed = 0;
    int64_t steps = 0;
    const double end = clock_seconds() + x->seconds;
    for (int64_t game = 0;
         game < symmetries || (steps < CHECKED_ENVS * x->steps && clock_seconds() < end); game++) {
        const int32_t which = (int32_t)(game % symmetries);
        bool whole;
        const bool agree = play_pair(m, which, &rng, &steps, &whole);
        if (!game_is_ok(&m->game, &m->queue, note)) return CHECK_FAILED;
        if (!agree)
            return NOTE(note, CHECK_FAILED,
                        "under symmetry %d a game goes differently at ply %d; cells and moves must "
                        "turn alike",
                        which, m->positions->ply);
        replayed |= (uint64_t)whole << which;
    }
    return NOTE(
        note, CHECK_PASSED,
        "only the end has a reward, and %d of %d symmetries keep the start and could be replayed",
        __builtin_popcountll(replayed >> 1), symmetries - 1);
}

CheckResult check_game(EnvCheck *x, Error *note) {
    Mirror m = {0};
    game_plan(&m.game, x->env_config, false, &m.memory);
    game_plan_positions(&m.game, &m.positions, 2, &m.memory);
    game_plan_observations(&m.game, &m.observations, 2, &m.memory);
    MEMORY_ADD(&m.memory, m.requests, 2);
    const bool ok = queue_open(&m.queue, x->cpu, note) &&
                    memory_commit(&m.memory, &m.queue, note) && game_open(&m.game, &m.queue, note);
    const CheckResult result = ok ? play_pairs(&m, x, note) : CHECK_FAILED;
    memory_release(&m.memory);
    queue_close(&m.queue);
    return result;
}
