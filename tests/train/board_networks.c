// AlphaZero's networks against a plain one: outputs in a search, and gradients in learning.
#include <stdlib.h>

#include "tests/reference/net.h"
#include "tests/support/trainers.h"
#include "train/alphazero/alphazero.h"
#include "train/alphazero/network.h"

enum { GAMES = 5, ROWS = 12 };

#define SMALL                                                                                      \
    "numEps: %d, batch_size: %d, plies_per_iteration: 12, numMCTSSims: 2, epochs: 0, "             \
    "updateThreshold: 0, rating_interval: 0, "

// The first has padded channels, and the last dropout.
static const char *const networks[] = {
    "env: connect4, num_blocks: 2, num_channels: 20, dropout: 0",
    "env: tictactoe, num_blocks: 1, num_channels: 16, dropout: 0.25",
    "env: othello6, num_channels: 8, dropout: 0.3"};

// Makes every vector of batch normalisation count, and gives the parameters.
static const float *disturb(Test *t, Trainer *trainer) {
    const AlphaZero *az = trainer->state;
    const Net *net = &az->options.net;
    const size_t bytes = sizeof(float) * net->size;
    float *parameters = trainer_fetch(t, trainer, az->parameters, bytes);
    const float *noise = test_random(t, net->size, 0.3f, 5);
    for (const Param *p = net->params; p < net->params + net->param_count; p++)
        for (int64_t at = p->offset; p->init.kind == INIT_CONSTANT && at < p->offset + p->rows;
             at++)
            parameters[at] = (parameters[at] + noise[at]) * (strstr(p->name, "_var") ? 0.3f : 1);
    return queue_upload(&trainer->queue, az->parameters, parameters, bytes, &t->error) ? parameters
                                                                                       : NULL;
}

static void check_outputs(Test *t, const char *network, const char *precision) {
    TRAINER(trainer, t->queue, SMALL "precision: %s, %s", GAMES, ROWS, precision, network);
    const AlphaZero *az = trainer->state;
    const Searcher *s = &az->selfplay.searcher;
    const Net *net = &az->options.net;
    const float *parameters = disturb(t, trainer);
    CHECK_OK(parameters);
    searcher_load(s, az->parameters, &trainer->queue);
    for (int tick = 0; tick < 3; tick++) selfplay_move(&az->selfplay, tick, true, &trainer->queue);
    const int32_t stride = obs_stride(&trainer->env_config.obs),
                  outputs = net->ops[network_output(net)].out.channels;
    const float *observations =
        trainer_fetch(t, trainer, s->tree_batch.observations, sizeof(float) * GAMES * stride);
    const float *found = trainer_fetch(t, trainer, pass_output(&s->pass, network_output(net)),
                                       sizeof(float) * GAMES * s->tree_batch.output_stride);
    const ReferenceNet *r = reference_net(t, net, 1, 1, parameters);
    for (int32_t game = 0; game < GAMES; game++) {
        for (int32_t i = 0; i < trainer->env_config.obs.inputs; i++)
            r->values[0][i] = observations[game * stride + i];
        reference_net_run(r);
        float *expected = test_allocate(t, sizeof(float) * outputs);
        for (int32_t i = 0; i < outputs; i++)
            expected[i] = (float)r->values[network_output(net)][i];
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
    int32_t moves;
    float policies[ROWS][65], results[ROWS];
    double terms[2];
} Examples;

static double plain_loss(const ReferenceNet *r, void *examples) {
    Examples *m = examples;
    const int32_t moves = m->moves;
    const double *outputs = r->values[network_output(r->net)];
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

    return m->terms[0] + m->terms[1];
}

static void fetch_minibatch(Test *t, Trainer *trainer, Examples *m, double *boards) {
    const AlphaZeroLearner *p = &((AlphaZero *)trainer->state)->learner;
    m->moves = trainer->env_config.spec.actions.choices[0];
    const int32_t cell_count = trainer->env_config.obs.inputs,
                  stride = obs_stride(&trainer->env_config.obs);
    const Example *examples =
        trainer_fetch(t, trainer, p->sampler.examples, sizeof(Example) * ROWS);
    const float *observations =
        trainer_fetch(t, trainer, p->observations, sizeof(float) * ROWS * stride);

    for (int row = 0; row < ROWS; row++) {
        int32_t cells[64], moves[65];
        game_symmetry(&trainer->env_config, examples[row].symmetry, cells, moves);
        const float *policy =
            trainer_fetch(t, trainer, p->loss.replay.policies + examples[row].record * m->moves,
                          sizeof(float) * m->moves);
        m->results[row] = *(float *)trainer_fetch(
            t, trainer, p->loss.replay.results + examples[row].record, sizeof(float));
        for (int i = 0; i < cell_count; i++)
            boards[row * cell_count + cells[i]] = observations[row * stride + i];
        for (int a = 0; a < m->moves; a++) m->policies[row][moves[a]] = policy[a];
    }
}

// Of the positive sums that reach a dropout, the share that it zeroed.
static double share_dropped(const ReferenceNet *r) {
    double positive = 0, dropped = 0;
    for (const Op *op = r->net->ops; op < r->net->ops + r->net->op_count; op++)
        for (int64_t i = 0; op->kind == OP_DROPOUT && i < r->rows * extent_size(op->out); i++)
            if (r->values[r->net->ops[op->in].in][i] > 0)
                positive++, dropped += r->values[op - r->net->ops][i] == 0;
    return dropped / positive;
}

static void check_gradient(Test *t, const char *network, const char *precision) {
    TRAINER(trainer, t->queue, SMALL "precision: %s, %s", GAMES, ROWS, precision, network);
    const AlphaZero *az = trainer->state;
    const Net *net = &az->options.net;
    for (int i = 0; i < (test_is_emulated(t) ? 1 : 4); i++) alphazero_iterate(trainer);
    const float *parameters = disturb(t, trainer);
    CHECK_OK(parameters);
    az_learner_gradient(&az->learner, &trainer->queue);
    const float *gradient = trainer_fetch(t, trainer, az->learner.pass.gradient,
                                          sizeof(float) * (net->size + ALPHAZERO_TERMS));
    Examples *m = test_allocate(t, sizeof *m);
    ReferenceNet *r = reference_net(t, net, 1, ROWS, parameters);
    r->statistics = test_allocate(t, sizeof(double) * net->size);
    fetch_minibatch(t, trainer, m, r->values[0]);
    reference_net_follow(t, r, &az->learner.pass);

    const double tolerance = trainer->bf16 ? 0.15 : 1e-3;
    plain_loss(r, m);
    CHECK_NEAR(gradient[net->size + ALPHAZERO_POLICY], m->terms[0], tolerance / 5);
    CHECK_NEAR(gradient[net->size + ALPHAZERO_VALUE], m->terms[1], tolerance / 5);
    for (int64_t i = net->trained; i < net->size; i++)
        CHECK_NEAR(gradient[i], r->statistics[i], tolerance / 5);
    CHECK_NEAR(share_dropped(r), az->options.dropout, az->options.dropout > 0 ? 0.06 : 0.02);
    reference_net_check(t, r, (ReferenceLoss){plain_loss, m}, gradient, tolerance);
}

TEST(gradients_equal_finite_differences) {
    for (int i = 0; i < COUNT_OF(networks) - test_is_emulated(t); i++) {
        check_gradient(t, networks[i], "fp32");
        if (t->queue->device->is_gpu) check_gradient(t, networks[i], "auto");
    }
}

TEST(upstream_s_networks_have_the_published_sizes) {

    const int64_t sides[] = {3, 6, 8}, sizes[] = {8147467, 9734182, 16040002};
    for (int i = 0; i < COUNT_OF(sides); i++) {
        const int32_t side = (int32_t)sides[i];
        AlphaZeroOptions options = {.num_channels = 512};
        Memory memory = {0};
        const bool built =
            network_build(&options, (Extent){side, side, 1}, side * side + 1, &memory, &t->error);
        const int64_t count = built ? net_count_parameters(&options.net) : 0;
        memory_release(&memory);
        CHECK(count == sizes[i]);
    }
}
