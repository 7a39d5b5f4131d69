// The players without a network, and the matches that they play.
#include "tests/support/boards.h"
#include "tests/support/harness.h"
#include "train/alphazero/match.h"

enum { GAMES = 40 };

static void release(void *memory) { memory_release(memory); }

// Without any pruning. A quicker win is worth more.
static double plain_worth(const PlainBoard *board, int move, int depth, bool greedy) {
    const PlainBoard next = plain_play(*board, move);
    if (next.over && !greedy) return next.result * (1000.0 + depth);
    double best = depth == 1 ? plain_score(&next) : -INFINITY;
    for (int a = 0; depth > 1 && a < next.moves; a++)
        if (plain_is_legal(&next, a)) best = fmax(best, plain_worth(&next, a, depth - 1, false));
    return -best;
}

static void check_scripted_player(Test *t, const char *id, const char *name, int depth) {
    BOARDS(b, id, GAMES, NULL);
    Memory *memory = test_allocate(t, sizeof *memory);
    ScriptedPlayer *scripted = test_allocate(t, sizeof *scripted);
    ScriptedPlayerName parsed;
    test_defer(t, release, memory);
    CHECK(scripted_player_parse(name, &parsed));
    scripted_player_plan(scripted, &b->game, parsed, GAMES, memory);
    CHECK_OK(memory_commit(memory, t->queue, &t->error));

    PlainBoard boards[GAMES];
    HlRng rng = hl_rng(4, 255, 0, 0);
    for (int i = 0; i < GAMES; i++) boards[i] = plain_start(id);
    for (int ply = 0; ply < GAMES; ply++) {
        int32_t moves[GAMES];
        for (int i = 0; i < GAMES; i++) {
            moves[i] = ply < i % b->env_config.obs.inputs ? plain_random_move(&boards[i], &rng)
                                                          : MOVE_NONE;
            if (moves[i] >= 0) boards[i] = plain_play(boards[i], moves[i]);
        }
        CHECK_OK(boards_play(b, moves, &t->error));
    }
    const Player mover = scripted_as_player(scripted);
    const Decision *found = test_fetch(
        t, mover.decide(mover.self, &(Turn){b->positions, b->observations, {0}}, t->queue),
        GAMES * sizeof *found);
    const bool by_score = parsed.greedy && !boards->line;
    for (int i = 0; i < GAMES; i++) {
        CHECK(boards[i].over ? found[i].move == MOVE_NONE
                             : plain_is_legal(&boards[i], found[i].move));
        const double chosen =
            boards[i].over ? 0 : plain_worth(&boards[i], found[i].move, depth, by_score);
        for (int a = 0; a < boards[i].moves; a++) {
            const double other = plain_is_legal(&boards[i], a)
                                     ? plain_worth(&boards[i], a, depth, by_score)
                                     : -INFINITY;
            CHECK_THAT(by_score && a < found[i].move ? other < chosen : other <= chosen,
                       "%s in %s, game %d", name, id, i);
        }
    }
}

TEST(scripted_players_choose_as_a_plain_minimax_does) {
    check_scripted_player(t, "othello6", "greedy", 1);
    check_scripted_player(t, "othello6", "minimax:3", 3);
    check_scripted_player(t, "connect4", "Greedy", 2);
    check_scripted_player(t, "connect4", "MINIMAX:4", 4);
    check_scripted_player(t, "tictactoe", "minimax:5", 5);
}

typedef struct {
    Memory memory;
    Match match;
    ScriptedPlayer scripts[2];
    Queue *queue;
    int32_t moves[GAMES][4]; // that were watched
} Table;

static void close_table(void *table) {
    match_close(&((Table *)table)->match, ((Table *)table)->queue);
    memory_release(&((Table *)table)->memory);
}

static bool note_move(void *table, int64_t game, const Position *position, const float *obs,
                      Error *error) {
    (void)obs;
    Table *own = table;
    Position seen;
    if (!queue_download(own->queue, &seen, position, sizeof seen, error)) return false;
    if (seen.ply >= 1 && seen.ply <= 4) own->moves[game][seen.ply - 1] = seen.move;
    return true;
}

// minimax:2 against random.
static Table *play_match(Test *t, const Boards *b, int32_t pairs, bool watched, int64_t games,
                         Episode *episodes) {
    Table *table = test_allocate(t, sizeof *table);
    table->queue = t->queue;
    test_defer(t, close_table, table);
    match_plan(&table->match, &b->game, pairs, &table->memory);
    for (int i = 0; i < 2; i++)
        scripted_player_plan(&table->scripts[i], &b->game, (ScriptedPlayerName){.depth = 2 - 2 * i},
                             pairs, &table->memory);
    const MatchConfig match_config = {
        {scripted_as_player(&table->scripts[0]), scripted_as_player(&table->scripts[1])},
        3,
        {5, 0, 0},
        .watch = watched ? note_move : NULL,
        table};
    const bool ok = memory_commit(&table->memory, t->queue, &t->error) &&
                    match_open(&table->match, t->queue, &t->error) &&
                    match_play(&table->match, &match_config, games, episodes, t->queue, &t->error);
    return ok ? table : NULL;
}

TEST(a_match_is_the_same_in_any_batches_and_its_pairs_share_an_opening) {
    const int games = test_is_emulated(t) ? 9 : GAMES - 1;
    BOARDS(b, "connect4", 1, NULL);
    Episode whole[GAMES], pieces[GAMES], single[GAMES];
    const Table *watched = play_match(t, b, 1, true, games, single);
    CHECK_OK(watched && play_match(t, b, GAMES / 2, false, games, whole) &&
             play_match(t, b, 3, false, games, pieces));
    int wins = 0, new_openings = 0;
    for (int i = 0; i < games; i++) {
        CHECK(whole[i].total_reward == pieces[i].total_reward &&
              whole[i].total_reward == single[i].total_reward);
        CHECK(whole[i].length == pieces[i].length && whole[i].length == single[i].length);
        // Whoever wins makes the last move, and the first player starts the even games.
        CHECK(whole[i].total_reward == 0 ||
              (whole[i].total_reward > 0) == (whole[i].length + i) % 2);
        wins += whole[i].total_reward > 0;
        const bool repeats =
            i > 0 && !memcmp(watched->moves[i], watched->moves[i - 1], 3 * sizeof(int32_t));
        CHECK(repeats || i % 2 == 0);
        new_openings += !repeats;
    }
    CHECK(wins > 0.7 * games && new_openings >= games / 2 - 1);
}
