// AlphaZero's networks against a plain one: outputs in a search, and gradients in learning.
#include <stdlib.h>

#include "tests/reference/boardnet.h"
#include "tests/support/trainers.h"
#include "train/alphazero/alphazero.h"

enum { GAMES = 5, ROWS = 12 };

#define SMALL                                                                                      \
    "numEps: %d, batch_size: %d, plies_per_iteration: 12, numMCTSSims: 2, epochs: 0, "             \
    "updateThreshold: 0, rating_interval: 0, "

// The first has padded channels, and the last dropout.
static const char *const networks[] = {
    "env: connect4, num_blocks: 2, num_channels: 20, dropout: 0",
    "env: tictactoe, num_blocks: 1, num_channels: 16, dropout: 0.25",
    "env: othello6, num_channels: 8, dropout: 0.3"};

// Makes every vector count, and gives the parameters in doubles.
static double *disturb(Test *t, Trainer *trainer) {
    const AlphaZero *az = trainer->state;
    const BoardNet *net = &az->options.net;
    float *parameters = trainer_fetch(t, trainer, az->parameters, sizeof(float) * net->size);
    const float *noise = test_random(t, net->size, 0.3f, 5);
    for (const Unit *u = net->units; u < boardnet_last(net); u++) {
        const int64_t vectors[] = {u->scales, u->shifts, u->means, u->variances};
        for (int i = 0; i < COUNT_OF(vectors) * u->outputs; i++) {
            const int64_t at = vectors[i / u->outputs] + i % u->outputs;
            parameters[at] += noise[at];
        }
        for (int i = 0; i < u->outputs; i++) parameters[u->variances + i] *= 0.3f;
    }
    double *wide = test_allocate(t, sizeof(double) * net->size);
    for (int64_t i = 0; i < net->size; i++) wide[i] = parameters[i];
    return queue_upload(&trainer->queue, az->parameters, parameters, sizeof(float) * net->size,
                        &t->error)
               ? wide
               : NULL;
}

static void check_outputs(Test *t, const char *network, const char *precision) {
    TRAINER(trainer, t->queue, SMALL "precision: %s, %s", GAMES, ROWS, precision, network);
    const AlphaZero *az = trainer->state;
    const Searcher *s = &az->selfplay.searcher;
    const double *parameters = disturb(t, trainer);
    CHECK_OK(parameters);
    searcher_load(s, az->parameters, &trainer->queue);
    for (int tick = 0; tick < 3; tick++) selfplay_move(&az->selfplay, tick, true, &trainer->queue);
    const int32_t stride = obs_stride(&trainer->env_config.obs), outputs = s->pass.net->moves + 1;
    const float *observations =
        trainer_fetch(t, trainer, s->tree_batch.observations, sizeof(float) * GAMES * stride);
    const float *found = trainer_fetch(t, trainer, s->pass.outputs,
                                       sizeof(float) * GAMES * s->tree_batch.output_stride);
    for (int32_t game = 0; game < GAMES; game++) {
        double *plain = plain_network_run(
            &(PlainNetwork){s->pass.net, 1, .boards = observations + game * stride}, parameters);
        float *expected = test_allocate(t, sizeof(float) * outputs);
        for (int32_t i = 0; i < outputs; i++) expected[i] = (float)plain[i];
        free(plain);
        CHECK_NEAR(test_distance(found + game * s->tree_batch.output_stride, expected, outputs), 0,
                   trainer->bf16 ? 0.03 : 1e-5);
    }
}

TEST(a_search_has_the_normalisation_folded_in) {
    for (int i = 0; i < COUNT_OF(networks); i++) {
        check_outputs(t, networks[i], "fp32");
        if (t->queue->device->is_gpu) check_outputs(t, networks[i], "auto");
    }
}

// A minibatch, with its symmetries applied on the host.
typedef struct {
    PlainNetwork network;
    float boards[ROWS * 64], policies[ROWS][65], results[ROWS];
    double terms[2];
} Examples;

static double plain_loss(Examples *m, const double *parameters) {
    const int32_t moves = m->network.net->moves;
    double *outputs = plain_network_run(&m->network, parameters);
    m->terms[0] = m->terms[1] = 0;
    for (int row = 0; row < ROWS; row++) {
        const double *own = outputs + row * (moves + 1);
        double sum = 0;
        for (int a = 0; a < moves; a++) sum += exp(own[a]);
        for (int a = 0; a < moves; a++)
            m->terms[0] -= m->policies[row][a] * (own[a] - log(sum)) / ROWS;
        if (!isnan(m->results[row]))
            m->terms[1] += pow(m->results[row] - tanh(own[moves]), 2) / ROWS;
    }
    free(outputs);
    return m->terms[0] + m->terms[1];
}

static void fetch_minibatch(Test *t, Trainer *trainer, Examples *m) {
    const AlphaZeroLearner *p = &((AlphaZero *)trainer->state)->learner;
    const BoardNet *net = p->pass.net;
    const int32_t cell_count = trainer->env_config.obs.inputs,
                  stride = obs_stride(&trainer->env_config.obs);
    const Example *examples =
        trainer_fetch(t, trainer, p->sampler.examples, sizeof(Example) * ROWS);
    const float *observations =
        trainer_fetch(t, trainer, p->observations, sizeof(float) * ROWS * stride);
    m->network = (PlainNetwork){net, ROWS, m->boards, true, .dropout = p->pass.dropout};
    for (int row = 0; row < ROWS; row++) {
        int32_t cells[64], moves[65];
        game_symmetry(&trainer->env_config, examples[row].symmetry, cells, moves);
        const float *policy =
            trainer_fetch(t, trainer, p->loss.replay.policies + examples[row].record * net->moves,
                          sizeof(float) * net->moves);
        m->results[row] = *(float *)trainer_fetch(
            t, trainer, p->loss.replay.results + examples[row].record, sizeof(float));
        for (int i = 0; i < cell_count; i++)
            m->boards[row * cell_count + cells[i]] = observations[row * stride + i];
        for (int a = 0; a < net->moves; a++) m->policies[row][moves[a]] = policy[a];
    }
    for (int32_t i = 0; p->pass.dropout > 0 && i < net->depth - 1; i++) {
        const int64_t count = ROWS * net->units[i].out.channels;
        if (!net->units[i].dense) continue;
        const void *out = trainer_fetch(t, trainer, p->pass.units[i].norm.out,
                                        count * number_bytes(trainer->bf16));
        float *survivors = test_allocate(t, sizeof(float) * count);
        for (int64_t j = 0; j < count; j++) survivors[j] = number_load(out, j, trainer->bf16);
        m->network.survivors[i] = survivors;
    }
}

// Along the gradient that was found, and along a random direction.
static void check_tensor(Test *t, Examples *m, double *parameters, const float *gradient,
                         int64_t first, int64_t count, double tolerance) {
    const float *random = test_random(t, count, 1, (uint64_t)first),
                *directions[] = {gradient + first, random};
    double size = 0;
    for (int64_t i = 0; i < count; i++) size += (double)gradient[first + i] * gradient[first + i];
    for (int which = 0; which < 2; which++) {
        const float *direction = directions[which];
        double length = 1e-30, found = 0, losses[2];
        for (int64_t i = 0; i < count; i++)
            length += (double)direction[i] * direction[i],
                found += (double)direction[i] * gradient[first + i];
        const double step = 1e-6 / sqrt(length), shifts[] = {step, -2 * step, step};
        for (int side = 0; side < 3; side++) {
            for (int64_t i = 0; i < count; i++)
                parameters[first + i] += shifts[side] * direction[i];
            if (side < 2) losses[side] = plain_loss(m, parameters);
        }
        CHECK_NEAR(found / sqrt(length), (losses[0] - losses[1]) / 2e-6,
                   tolerance * sqrt(size) + 1e-7);
    }
}

static void check_gradient(Test *t, const char *network, const char *precision) {
    TRAINER(trainer, t->queue, SMALL "precision: %s, %s", GAMES, ROWS, precision, network);
    const AlphaZero *az = trainer->state;
    const BoardNet *net = &az->options.net;
    for (int i = 0; i < (test_is_emulated(t) ? 1 : 4); i++) alphazero_iterate(trainer);
    double *parameters = disturb(t, trainer);
    CHECK_OK(parameters);
    az_learner_gradient(&az->learner, &trainer->queue);
    const float *gradient = trainer_fetch(t, trainer, az->learner.pass.gradient,
                                          sizeof(float) * (net->size + ALPHAZERO_TERMS));
    Examples *m = test_allocate(t, sizeof *m);
    fetch_minibatch(t, trainer, m);

    const double tolerance = trainer->bf16 ? 0.15 : 1e-3;
    double *statistics = m->network.statistics = test_allocate(t, sizeof(double) * net->size);
    plain_loss(m, parameters);
    m->network.statistics = NULL;
    CHECK_NEAR(gradient[net->size + ALPHAZERO_POLICY], m->terms[0], tolerance / 5);
    CHECK_NEAR(gradient[net->size + ALPHAZERO_VALUE], m->terms[1], tolerance / 5);
    for (int64_t i = net->trained; i < net->size; i++)
        CHECK_NEAR(gradient[i], statistics[i], tolerance / 5);
    if (m->network.dropout > 0)
        CHECK_NEAR((double)m->network.dropped / (double)m->network.active, m->network.dropout,
                   0.06);
    for (const Unit *u = net->units; u <= boardnet_last(net) && !t->failed; u++) {
        const int64_t starts[] = {u->weights, u->biases, u->scales, u->shifts};
        for (int i = 0; i < (u < boardnet_last(net) ? 4 : 2); i++)
            check_tensor(t, m, parameters, gradient, starts[i],
                         i ? u->out.channels : u->biases - u->weights, tolerance);
    }
}

TEST(gradients_equal_finite_differences) {
    for (int i = 0; i < COUNT_OF(networks) - test_is_emulated(t); i++) {
        check_gradient(t, networks[i], "fp32");
        if (t->queue->device->is_gpu) check_gradient(t, networks[i], "auto");
    }
}

TEST(upstream_s_networks_have_the_published_sizes) {
    BoardNet *net = test_allocate(t, sizeof *net);
    const int64_t sides[] = {3, 6, 8}, sizes[] = {8147467, 9734182, 16040002};
    for (int i = 0; i < COUNT_OF(sides); i++) {
        const int32_t side = (int32_t)sides[i];
        boardnet_lay_out(net, (Extent){side, side, 1}, side * side + 1, 0, 512);
        CHECK(boardnet_parameters(net) == sizes[i]);
    }
}
