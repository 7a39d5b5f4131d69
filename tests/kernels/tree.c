// Batched searches against plain ones of one game, with a fixed evaluator.
#include "kernels/search/gumbel.h"
#include "tests/support/boards.h"
#include "tests/support/harness.h"

static const SearchSettings puct = {
    MCTS_PUCT, 12, .cpuct = 1.5f, .dirichlet_alpha = 0.3f, .temperature = 1, .warm_plies = 8};
static const SearchSettings gumbel = {
    MCTS_GUMBEL, 12, .considered = 16, .gumbel_scale = 1, .value_scale = 0.1f, .maxvisit_init = 50};

static void close_search(void *search) { plain_advance(search, -1); }

static void check_search(Test *t, const struct Searched *found, const PlainSearch *plain) {
    const PlainNode *root = plain->root;
    const int move = found->decision.move;
    int all = 0, most = 0;
    for (int a = 0; a < root->board.moves; a++) {
        CHECK_THAT(found->visits[a] == root->visits[a], "at ply %d, move %d has %d visits, not %d",
                   root->board.ply, a, found->visits[a], root->visits[a]);
        all += root->visits[a], most = MAX(most, root->visits[a]);
    }
    const bool is_gumbel = plain->settings.mcts == MCTS_GUMBEL,
               warm = root->board.ply < plain->settings.warm_plies;
    CHECK(is_gumbel ? move == plain->move
          : warm    ? root->visits[move] > 0
                    : root->visits[move] == most);
    for (int a = 0; a < root->board.moves; a++)
        CHECK_NEAR(found->policy[a],
                   is_gumbel ? plain->policy[a]
                   : warm    ? (double)root->visits[a] / all
                             : a == move,
                   1e-4);
    CHECK_NEAR(found->decision.value, root->totals[move] / root->visits[move], 1e-5);
    CHECK_NEAR(found->decision.network_value, root->value, 1e-6);
}

// Games restart as they end. `history` gets the moves of the last one, which has stream 100.
static void check_games(Test *t, const char *id, SearchSettings settings, int32_t games, int plies,
                        int32_t *history, int64_t *dropped) {
    BOARDS(b, id, games, &settings);
    PlainSearch *searches = test_allocate(t, sizeof *searches * games);
    PlainBoard *boards = test_allocate(t, sizeof *boards * games);
    int32_t *moves = test_allocate(t, sizeof *moves * games);
    for (int32_t i = 0; i < games; i++) {
        searches[i].settings = settings, boards[i] = plain_start(id);
        test_defer(t, close_search, &searches[i]);
    }
    for (int ply = 0; ply < plies && !t->failed; ply++) {
        CHECK_OK(boards_search(b, (Streams){7, 101 - games, ply}, &t->error));
        for (int32_t i = 0; i < games && !t->failed; i++) {
            moves[i] = b->searched[i].decision.move;
            if (boards[i].over) {
                CHECK(moves[i] == MOVE_NONE);
                moves[i] = MOVE_START, boards[i] = plain_start(id);
                continue;
            }
            plain_search(&searches[i], &boards[i], b->searched[i].noise);
            check_search(t, &b->searched[i], &searches[i]);
            boards[i] = plain_play(boards[i], moves[i]);
            plain_advance(&searches[i], moves[i]);
            *dropped += searches[i].dropped;
        }
        history[ply] = moves[games - 1];
        CHECK_OK(t->failed || boards_play(b, moves, &t->error));
    }
}

static int64_t check_batch_sizes(Test *t, SearchSettings settings) {
    const bool slow = test_is_emulated(t) && settings.simulations > 2;
    const int32_t sizes[] = {1, slow ? 3 : 7, 33}, plies[] = {21, 45, 42, slow ? 12 : 70};
    int64_t dropped = 0;
    for (int game = 0; plain_games[game]; game++) {
        int32_t histories[COUNT_OF(sizes)][70] = {{0}};
        for (int i = 0; i < COUNT_OF(sizes) - slow && !t->failed; i++) {
            check_games(t, plain_games[game], settings, sizes[i], plies[game], histories[i],
                        &dropped);
            if (!t->failed && memcmp(histories[0], histories[i], sizeof *histories) != 0)
                test_fail(t, __FILE__, __LINE__, "a game of %s goes differently among %d",
                          plain_games[game], sizes[i]);
        }
    }
    return dropped;
}

TEST(puct_in_a_batch_equals_puct_alone) { check_batch_sizes(t, puct); }

TEST(so_it_does_with_noise_and_reused_subtrees) {
    SearchSettings settings = puct;
    settings.reuses = true, settings.dirichlet_fraction = 0.25f;
    check_batch_sizes(t, settings);
}

TEST(a_subtree_past_its_room_loses_its_youngest_nodes) {
    SearchSettings settings = puct;
    settings.reuses = true, settings.cpuct = 0.1f, settings.simulations = 2,
    settings.warm_plies = 0;
    CHECK(check_batch_sizes(t, settings) > 0);
}

TEST(gumbel_search_in_a_batch_equals_it_alone) {
    SearchSettings settings = gumbel;
    check_batch_sizes(t, settings);
    settings.considered = 3, settings.simulations = 40;
    if (!test_is_emulated(t)) check_batch_sizes(t, settings);
}

TEST(the_schedule_is_mctx_s) {
    static const int32_t expected[] = {0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 2, 2, 3, 3, 4, 4};
    for (int32_t i = 0; i < COUNT_OF(expected); i++)
        CHECK(gumbel_schedule(7, 16, i) == expected[i] && gumbel_schedule(1, 16, i) == i);
}

TEST(an_illegal_move_is_never_drawn_however_high_its_logit) {
    const int32_t games = 1000, rounds = test_is_emulated(t) ? 1 : 100;
    for (int is_gumbel = 0; is_gumbel < 2; is_gumbel++) {
        SearchSettings settings = is_gumbel ? gumbel : puct;
        settings.simulations = 1;
        BOARDS(b, "othello", games, &settings);
        b->illegal_logit = 100;
        double counts[PLAIN_MOVES] = {0};
        for (int32_t round = 0; round < rounds; round++) {
            CHECK_OK(boards_search(b, (Streams){1, 0, round}, &t->error));
            for (int32_t i = 0; i < games; i++) counts[b->searched[i].decision.move]++;
        }
        // Without a second simulation, either search draws from the priors.
        PlainSearch plain = {.settings = puct};
        const PlainBoard start = plain_start("othello");
        plain_search(&plain, &start, NULL);
        const PlainNode root = *plain.root;
        plain_advance(&plain, -1);
        for (int a = 0; a < PLAIN_MOVES; a++)
            CHECK_NEAR(counts[a] / (games * rounds), root.priors[a],
                       4 * sqrt(root.priors[a] / (games * rounds)));
    }
}

TEST(the_noise_has_a_dirichlet_s_moments) {
    const int32_t games = test_is_emulated(t) ? 500 : 10000;
    const float alphas[] = {0.03f, 0.3f, 10};
    for (int i = 0; i < COUNT_OF(alphas); i++) {
        SearchSettings settings = puct;
        settings.simulations = 1, settings.dirichlet_fraction = 0.25f,
        settings.dirichlet_alpha = alphas[i];
        BOARDS(b, "connect4", games, &settings);
        CHECK_OK(boards_search(b, (Streams){2, 0, 0}, &t->error));
        const double variance = 6.0 / 49 / (7 * alphas[i] + 1);
        double first = 0, squares = 0;
        for (int32_t game = 0; game < games; game++) {
            first += b->searched[game].noise[0];
            for (int a = 0; a < 7; a++) squares += pow(b->searched[game].noise[a] - 1.0 / 7, 2);
        }
        CHECK_NEAR(first / games, 1.0 / 7, 4 * sqrt(variance / games));
        CHECK_NEAR(squares / (7 * games) / variance, 1, 2.5 / sqrt(games));
    }
}

TEST(moves_follow_the_visits_at_the_temperature) {
    const int32_t games = test_is_emulated(t) ? 200 : 5000;
    SearchSettings settings = puct;
    settings.temperature = 2, settings.cpuct = 5;
    BOARDS(b, "connect4", games, &settings);
    CHECK_OK(boards_search(b, (Streams){3, 0, 0}, &t->error));
    double counts[7] = {0}, sum = 0;
    for (int32_t i = 0; i < games; i++) counts[b->searched[i].decision.move]++;
    for (int a = 0; a < 7; a++) sum += sqrt(b->searched->visits[a]);
    for (int a = 0; a < 7; a++) {
        const double share = sqrt(b->searched->visits[a]) / sum;
        CHECK(share < 0.6);
        CHECK_NEAR(b->searched->policy[a], share, 1e-6);
        CHECK_NEAR(counts[a] / games, share, 4 * sqrt(share / games));
    }
}
