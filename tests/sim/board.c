// The board games' rules, against published counts and a plain reference.
#include <stdlib.h>

#include "sim/game/notation.h"
#include "tests/support/boards.h"
#include "tests/support/vec_envs.h"

enum { BATCH = 2048, MOST_PLIES = 11, STRIDE = 48 };

// A position, and the sequences of moves that reach it.
typedef struct {
    uint64_t key[2];
    int64_t ways;
    uint8_t position[STRIDE];
    uint64_t legal[2];
} Reached;

// By ply. The last has only sequences, which follow from the masks before it.
typedef struct {
    int64_t sequences[MOST_PLIES + 1], positions[MOST_PLIES + 1], won[MOST_PLIES + 1];
    int64_t wins[MOST_PLIES + 1], ended[MOST_PLIES + 1]; // sequences
} Census;

static int compare_keys(const void *a, const void *b) { return memcmp(a, b, 2 * sizeof(uint64_t)); }

static Reached reached_at(const Boards *b, int64_t i, int64_t ways) {
    Reached r = {.ways = ways};
    const float *cells = boards_obs(b, i);
    const uint8_t *mask = boards_mask(b, i);
    memcpy(r.position, boards_standing(b, i), STRIDE);
    for (int64_t cell = 0; cell < b->env_config.obs.inputs; cell++)
        r.key[0] |= (uint64_t)(cells[cell] > 0) << cell, r.key[1] |= (uint64_t)(cells[cell] < 0)
                                                                     << cell;
    for (int64_t move = 0; move < MIN(b->game.rules.moves, 64); move++)
        r.legal[0] |= (uint64_t)mask[move] << move;
    r.legal[1] = b->game.rules.moves > 64 && mask[64];
    return r;
}

// Plays every move of a level, and writes what that reaches to `next`, if there is one.
static bool play_level(Test *t, Boards *b, const Reached *level, int64_t count, int ply,
                       Census *census, FILE *next) {
    int32_t moves[BATCH];
    int64_t ways[BATCH];
    for (int64_t parent = 0, move = 0; parent < count;) {
        int32_t filled = 0;
        for (; filled < BATCH && parent < count; move++) {
            if (move == b->game.rules.moves) move = 0, parent++;
            if (parent == count || !(level[parent].legal[move / 64] >> move % 64 & 1)) continue;
            memcpy((void *)boards_standing(b, filled), level[parent].position, STRIDE);
            ways[filled] = level[parent].ways, moves[filled++] = (int32_t)move;
        }
        for (int32_t i = filled; i < BATCH; i++) moves[i] = MOVE_NONE;
        if (!queue_upload(t->queue, b->positions, b->standings, BATCH * STRIDE, &t->error) ||
            !boards_play(b, moves, &t->error))
            return false;
        for (int32_t i = 0; i < filled; i++) {
            const Reached r = reached_at(b, i, ways[i]);
            census->sequences[ply + 1] +=
                r.ways * (__builtin_popcountll(r.legal[0]) + (int64_t)r.legal[1]);
            census->wins[ply] += boards_standing(b, i)->result > 0 ? r.ways : 0;
            census->ended[ply] += boards_standing(b, i)->over ? r.ways : 0;
            if (next) fwrite(&r, sizeof r, 1, next);
        }
    }
    return true;
}

static int64_t merge_equals(Reached *level, int64_t count) {
    qsort(level, (size_t)count, sizeof *level, compare_keys);
    int64_t distinct = 0;
    for (int64_t i = 0; i < count; i++) {
        if (distinct && !compare_keys(&level[i], &level[distinct - 1]))
            level[distinct - 1].ways += level[i].ways;
        else level[distinct++] = level[i];
    }
    return distinct;
}

// Positions are counted up to `kept` plies, and sequences up to `plies`.
static void take_census(Test *t, const char *id, int kept, int plies, Census *census) {
    BOARDS(b, id, BATCH, NULL);
    CHECK(b->game.rules.stride == STRIDE);
    Reached *level = malloc(sizeof *level);
    CHECK(level);
    *level = reached_at(b, 0, 1);
    *census = (Census){.sequences[1] = __builtin_popcountll(level->legal[0])};
    bool ok = true;
    for (int64_t ply = 1, count = 1; ok && ply < plies; ply++) {
        Reached *reached = NULL;
        size_t bytes = 0;
        FILE *next = ply <= kept ? open_memstream((char **)&reached, &bytes) : NULL;
        ok = play_level(t, b, level, count, (int)ply, census, next);
        if (next) fclose(next);
        free(level);
        level = reached;
        count = census->positions[ply] =
            level ? merge_equals(level, (int64_t)(bytes / sizeof *level)) : 0;
        for (int64_t i = 0; i < count; i++) {
            Position position;
            memcpy(&position, level[i].position, sizeof position);
            census->won[ply] += position.result > 0;
        }
    }
    free(level);
    CHECK_OK(ok);
}

// The emulator and the sanitizers stop a few plies short.
static int affordable(const Test *t, int plies) {
#ifdef __SANITIZE_ADDRESS__
    plies -= 3;
#endif
    return test_is_emulated(t) ? MIN(plies, 6) : plies;
}

TEST(othello_has_the_published_sequences) {
    static const int64_t leaves[2][MOST_PLIES] = {
        {4, 12, 56, 244, 1396, 8200, 55092, 390216, 3005288, 24571284, 212258800},
        {4, 12, 56, 244, 1364, 7604, 47740, 308716, 2114912, 14976792, 108820292}};
    const int plies = affordable(t, MOST_PLIES);
    for (int small = 0; small < 2; small++) {
        Census census = {0};
        take_census(t, small ? "othello6" : "othello", plies - 2, plies, &census);
        // A finished game stays one leaf.
        for (int64_t ply = 1, ended = 0; ply <= plies; ended += census.ended[ply++])
            CHECK_NEAR(census.sequences[ply] + ended, leaves[small][ply - 1], 0);
    }
}

TEST(connect_four_has_the_published_positions) {
    static const int64_t positions[] = {7,     49,    238,    1120,   4263,
                                        16422, 54859, 184275, 558186, 1662623};
    static const int64_t won[] = {0, 0, 0, 0, 0, 0, 728, 1892, 19412, 44225};
    static const int64_t sequences[] = {7,      49,     343,     2401,     16807,
                                        117649, 823536, 5673234, 39394572, 268031646};
    const int plies = affordable(t, COUNT_OF(won));
    Census census = {0};
    take_census(t, "connect4", plies, plies + 1, &census);
    for (int i = 0; i < plies; i++) {
        CHECK_NEAR(census.positions[i + 1], positions[i], 0);
        CHECK_NEAR(census.won[i + 1], won[i], 0);
        CHECK_NEAR(census.sequences[i + 1], sequences[i], 0);
    }
}

TEST(tic_tac_toe_has_the_published_games) {
    static const int64_t positions[] = {9, 72, 252, 756, 1260, 1520, 1140, 390, 78};
    static const int64_t wins[] = {0, 0, 0, 0, 1440, 5328, 47952, 72576, 81792};
    Census census = {0};
    take_census(t, "tictactoe", 9, 10, &census);
    int64_t games = 0;
    for (int i = 0; i < 9; i++) {
        CHECK(census.positions[i + 1] == positions[i] && census.wins[i + 1] == wins[i]);
        games += census.ended[i + 1];
    }
    CHECK(games == 255168 && census.ended[9] - census.wins[9] == 46080 &&
          census.sequences[10] == 0);
}

static bool play_named(Test *t, Boards *b, const char *names) {
    char word[8];
    bool ok = boards_play(b, &(int32_t){MOVE_START}, &t->error);
    for (int used; ok && sscanf(names, "%7s%n", word, &used) == 1; names += used) {
        const int32_t move = move_parse(&b->env_config, word);
        ok = move >= 0 && boards_mask(b, 0)[move] && boards_play(b, &move, &t->error);
    }
    return ok;
}

static bool offers_only(const EnvConfig *env_config, const uint8_t *mask, const char *names) {
    uint8_t wanted[PLAIN_MOVES] = {0};
    char word[8];
    for (int used; sscanf(names, "%7s%n", word, &used) == 1; names += used)
        wanted[move_parse(env_config, word)] = 1;
    return memcmp(mask, wanted, (size_t)env_config->spec.actions.choices[0]) == 0;
}

TEST(othello_passes_and_ends_only_when_neither_can_move) {
    BOARDS(b, "othello", 1, NULL);
    CHECK(boards_obs(b, 0)[move_parse(&b->env_config, "d5")] == 1 &&
          boards_obs(b, 0)[move_parse(&b->env_config, "E4")] == 1);
    CHECK(play_named(t, b, "d3 c3 b3 b2 f5 a3 a1 c1") && !b->standings->over);
    CHECK(offers_only(&b->env_config, boards_mask(b, 0), "pass"));
    CHECK(play_named(t, b, "d3 c3 b3 b2 f5 a3 a1 c1 pass") &&
          offers_only(&b->env_config, boards_mask(b, 0), "e3 f6"));
    CHECK(play_named(t, b, "d3 c3 b3 d2 e1 d6 d7 e3 f4") && b->standings->over &&
          b->standings->result == 1);
    int discs[3] = {0};
    for (int cell = 0; cell < 64; cell++) discs[(int)boards_obs(b, 0)[cell] + 1]++;
    CHECK(discs[0] == 13 && discs[2] == 0);
}

TEST(connect_four_can_be_won_on_the_last_move) {
    BOARDS(b, "connect4", 1, NULL);
    for (const char *column = "211131416572345677654327654322345677654321"; *column; column++) {
        CHECK(!b->standings->over && boards_mask(b, 0)[*column - '1']);
        CHECK_OK(boards_play(b, &(int32_t){*column - '1'}, &t->error));
    }
    CHECK(b->standings->over && b->standings->ply == 42 && b->standings->result == 1);
}

// `close` counts full boards of Othello by the parity of their plies and the last mover's lead / 2.
static void check_random_games(Test *t, const char *id, int32_t games, int close[2][3]) {
    BOARDS(b, id, games, NULL);
    PlainBoard *plain = test_allocate(t, sizeof *plain * games);
    int32_t *moves = test_allocate(t, sizeof *moves * games);
    HlRng rng = hl_rng(1, 255, 0, 0);
    for (int32_t i = 0; i < games; i++) plain[i] = plain_start(id);
    for (int playing = games; playing;) {
        playing = 0;
        for (int32_t i = 0; i < games; i++) {
            const Position *found = boards_standing(b, i);
            CHECK_THAT(found->over == plain[i].over && found->result == plain[i].result &&
                           found->ply == plain[i].ply,
                       "%s, game %d, ply %d", id, i, plain[i].ply);
            for (int cell = 0; cell < b->env_config.obs.inputs; cell++)
                CHECK(boards_obs(b, i)[cell] == plain[i].cells[cell]);
            for (int move = 0; move < plain[i].moves; move++)
                CHECK(boards_mask(b, i)[move] == plain_is_legal(&plain[i], move));
            moves[i] = plain_random_move(&plain[i], &rng);
            if (moves[i] >= 0) plain[i] = plain_play(plain[i], moves[i]), playing++;
        }
        CHECK_OK(boards_play(b, moves, &t->error));
    }
    for (int32_t i = 0; close && i < games; i++) {
        int discs = 0, lead = 0;
        for (int cell = 0; cell < 64; cell++)
            discs += boards_obs(b, i)[cell] != 0, lead -= (int)boards_obs(b, i)[cell];
        if (discs < 64 || abs(lead) > 2) continue;
        CHECK(2 * boards_standing(b, i)->result == (float)lead);
        close[plain[i].ply % 2][lead / 2 + 1]++;
    }
}

TEST(random_games_follow_the_plain_rules_and_a_draw_is_a_draw) {
    int close[2][3] = {{0}};
    for (const char *const *id = plain_games; *id; id++)
        check_random_games(t, *id, 1000, strcmp(*id, "othello") == 0 ? close : NULL);
    for (int i = 0; i < 6; i++) CHECK(close[i / 3][i % 3] > 0);
}

TEST(every_restart_offers_the_four_openings) {
    enum { ENVS = 5 };
    TestVecEnv *s = test_vec_env(t, t->queue, "othello", "{}", ENVS, 0);
    CHECK_OK(s);
    HlRng rng = hl_rng(2, 255, 0, 0);
    int restarts = 0;
    for (int step = 0; step < 140; step++) {
        HlAction actions[ENVS];
        for (int env = 0; env < ENVS; env++) {
            const uint8_t *mask = obs_mask(&s->env_config.obs,
                                           s->observations + env * obs_stride(&s->env_config.obs));
            const bool is_new = step == 0 || s->outcomes[env].done == DONE_TERMINATED;
            CHECK(!is_new || offers_only(&s->env_config, mask, "d3 c4 f5 e6"));
            restarts += is_new;
            CHECK(memchr(mask, 1, PLAIN_MOVES));
            do actions[env].choice = hl_rng_below(&rng, PLAIN_MOVES);
            while (!mask[actions[env].choice]);
        }
        CHECK_OK(test_vec_env_step(t, s, actions) && test_vec_env_restart(t, s));
    }
    CHECK(restarts >= 3 * ENVS);
}

// The start itself need not be symmetric, so the plain rules take each transformed position.
TEST(symmetries_differ_and_keep_the_rules) {
    for (const char *const *id = plain_games; *id; id++) {
        BOARDS(b, *id, 1, NULL);
        const int32_t count = b->env_config.environment->game.symmetries;
        int32_t cells[8][PLAIN_CELLS] = {{0}}, moves[PLAIN_MOVES];
        CHECK(count == (strcmp(*id, "connect4") == 0 ? 2 : 8));
        for (int32_t which = 0; which < count; which++) {
            game_symmetry(&b->env_config, which, cells[which], moves);
            for (int32_t other = 0; other < which; other++)
                CHECK(memcmp(cells[other], cells[which], sizeof *cells) != 0);
            HlRng rng = hl_rng(3, 255, which, 0);
            PlainBoard board = plain_start(*id), image = board;
            for (int cell = 0; cell < b->env_config.obs.inputs; cell++)
                image.cells[cells[which][cell]] = board.cells[cell];
            while (!board.over) {
                for (int move = 0; move < board.moves; move++)
                    CHECK(plain_is_legal(&board, move) == plain_is_legal(&image, moves[move]));
                const int move = plain_random_move(&board, &rng);
                board = plain_play(board, move), image = plain_play(image, moves[move]);
                for (int cell = 0; cell < b->env_config.obs.inputs; cell++)
                    CHECK(image.cells[cells[which][cell]] == board.cells[cell]);
            }
            CHECK(image.over && image.result == board.result);
        }
    }
}
