// What an iteration of AlphaZero records, samples and decides.
#include "tests/reference/board.h"
#include "tests/support/trainers.h"
#include "train/alphazero/alphazero.h"

#define TINY "env: tictactoe, num_blocks: 1, num_channels: 4, numMCTSSims: 3, "
#define ALONE "updateThreshold: 0, rating_interval: 0, "

// Replays one slot's records by the plain rules. A game's last move is in no record, so it is one
// that ends the game with the result that was written.
static void check_slot(Test *t, const Replay *r, int64_t slot, int32_t random_plies,
                       int64_t *unknown) {
    PlainBoard board = plain_start("tictactoe");
    for (int64_t row = 0; row < r->length; row++) {
        const int64_t at = slot * r->length + row;
        const Position *next =
            row + 1 < r->length ? position_at(&r->rules, r->positions, at + 1) : NULL;
        double sum = 0;
        bool ends_so = false;
        CHECK(position_at(&r->rules, r->positions, at)->ply == board.ply);
        for (int a = 0; a < board.moves; a++) {
            sum += r->policies[at * board.moves + a];
            CHECK(plain_is_legal(&board, a) || r->policies[at * board.moves + a] == 0);
            ends_so |= plain_is_legal(&board, a) && plain_play(board, a).over &&
                       plain_play(board, a).result == r->results[at];
        }
        CHECK_NEAR(sum, 1, 1e-5);
        if (!next) return;
        const float later = r->results[at + 1];
        const bool hidden = next->ply && isnan(r->results[at]) && !isnan(later);
        *unknown += hidden;
        CHECK(!next->ply     ? ends_so
              : hidden       ? board.ply < random_plies
              : isnan(later) ? isnan(r->results[at])
                             : r->results[at] == -later);
        CHECK(!next->ply || plain_is_legal(&board, next->move));
        board = next->ply ? plain_play(board, next->move) : plain_start("tictactoe");
    }
}

TEST(records_are_legal_games_with_each_player_s_result) {
    for (int32_t random_plies = 0; random_plies <= 4; random_plies += 4) {
        TRAINER(
            trainer, t->queue,
            TINY ALONE
            "numEps: 6, epochs: 0, numItersForTrainExamplesHistory: 3, random_plies: %d, mcts: %s",
            random_plies, random_plies ? "gumbel" : "puct");
        for (int i = 0; i < 3; i++) alphazero_iterate(trainer);
        Replay r = ((AlphaZero *)trainer->state)->selfplay.recording.replay;
        const size_t records = (size_t)(r.length * r.slots);
        r.positions = trainer_fetch(t, trainer, r.positions, records * r.rules.stride);
        r.policies = trainer_fetch(t, trainer, r.policies, sizeof(float) * records * r.rules.moves);
        r.results = trainer_fetch(t, trainer, r.results, sizeof(float) * records);
        int64_t unknown = 0;
        for (int64_t slot = 0; slot < r.slots; slot++)
            check_slot(t, &r, slot, random_plies, &unknown);
        CHECK(r.length == 27 && (unknown > 0) == (random_plies > 0));
    }
}

TEST(minibatches_cover_what_is_filled_of_the_window_in_every_symmetry) {
    enum { ROWS = 4000, FILLED = 2 * 5 };
    TRAINER(trainer, t->queue,
            TINY ALONE "numEps: 2, plies_per_iteration: 5, epochs: 0, batch_size: 2");
    ReplaySampler sampler = ((AlphaZero *)trainer->state)->learner.sampler;
    sampler.examples = test_buffer(t, NULL, ROWS * sizeof(Example));
    sampler.requests = test_buffer(t, NULL, ROWS * sizeof(MoveRequest));
    alphazero_iterate(trainer);
    replay_sample_launch(&trainer->queue, grid_items(ROWS, 1), &sampler);
    const Example *examples = trainer_fetch(t, trainer, sampler.examples, ROWS * sizeof(Example));
    int counts[FILLED * 8] = {0};
    for (int i = 0; i < ROWS; i++) {
        const int64_t slot = examples[i].record / sampler.replay.length,
                      tick = examples[i].record % sampler.replay.length;
        CHECK(slot < 2 && tick < 5 && examples[i].symmetry < 8);
        counts[8 * (5 * slot + tick) + examples[i].symmetry]++;
    }
    for (int i = 0; i < COUNT_OF(counts); i++) CHECK_NEAR(counts[i], 50, 30);
}

TEST(the_gate_keeps_new_weights_only_if_they_win_enough) {
    TRAINER(trainer, t->queue,
            TINY "numEps: 4, batch_size: 8, epochs: 0.04, lr: 0.05, arenaCompare: 7, "
                 "rating_interval: 0, updateThreshold: 0.55");
    const AlphaZero *az = trainer->state;
    const size_t bytes = sizeof(float) * az->options.net.size;
    int verdicts[2] = {0};
    for (int i = 0; i < 40 && !(verdicts[0] && verdicts[1]); i++) {
        const void *before = trainer_fetch(t, trainer, az->parameters, bytes);
        Report report;
        alphazero_iterate(trainer);
        CHECK_OK(trainer_read_report(trainer, &report, &t->error));
        const double wins = report.metrics[COACH_GATE_WINS],
                     losses = report.metrics[COACH_GATE_LOSSES];
        const bool changed =
            memcmp(before, trainer_fetch(t, trainer, az->parameters, bytes), bytes) != 0;
        CHECK(wins + losses + report.metrics[COACH_GATE_DRAWS] == 7);
        CHECK(changed == (wins > 0 && wins >= 0.55 * (wins + losses)) &&
              changed == report.metrics[COACH_ACCEPTED]);
        verdicts[changed]++;
    }
    CHECK(verdicts[0] && verdicts[1]);
}

TEST(a_rating_is_the_likeliest_by_elo_s_formula) {
    CoachCounters counters = {.iterations = 1};
    const CoachStanding before = {.ratings = {100, 300}};
    const float outcomes[COACH_MATCHES][MATCH_OUTCOMES] = {
        [MATCH_OPPONENT] = {6, 3, 1}, [MATCH_PAST] = {28, 4, 8}, {8, 4, 28}};
    const Coach coach = {.interval = 1,
                         .past_count = 2,
                         .counters = test_buffer(t, &counters, sizeof counters),
                         .standing = test_buffer(t, &before, sizeof before),
                         .round = test_buffer(t, &(CoachRound){.elo = 0}, sizeof(CoachRound)),
                         .outcomes = test_buffer(t, outcomes, sizeof outcomes)};
    coach_rate_launch(t->queue, grid_items(1, 1), &coach);
    const CoachStanding *after = test_fetch(t, coach.standing, sizeof before);
    CHECK_NEAR(after->ratings[1], 100 + 400 * log10(30.5 / 10.5), 0.01);
    CHECK_NEAR(after->score, 0.5, 0);
    // Results that mirror each other put it halfway, in the place of the older network.
    counters.iterations = 2;
    CHECK_OK(queue_upload(t->queue, coach.counters, &counters, sizeof counters, &t->error));
    CHECK_OK(queue_upload(t->queue, coach.standing, &before, sizeof before, &t->error));
    coach_rate_launch(t->queue, grid_items(1, 1), &coach);
    after = test_fetch(t, coach.standing, sizeof before);
    CHECK_NEAR(after->ratings[0], 200, 0.01);
}
