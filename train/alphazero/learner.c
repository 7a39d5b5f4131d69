#include "train/alphazero/learner.h"

#include "kernels/nn/conv/batch_norm.h"
#include "train/alphazero/network.h"

void az_learner_gradient(const AlphaZeroLearner *l, Queue *queue) {
    const NetPass *pass = &l->pass;
    replay_sample_launch(queue, grid_items(pass->rows, 30), &l->sampler);
    game_apply_moves(l->game, l->sampler.requests, pass->rows, l->observations, queue);
    queue_phase(queue, PHASE_LEARNING);
    encode_boards(l->game, l->observations, l->sampler.examples, pass, queue);
    pass_load(pass, pass->parameters, queue);
    pass_forward(pass, queue);
    alphazero_loss_launch(queue, grid_warps(pass->rows, 4 * l->game->rules.moves), &l->loss);
    pass_backward(pass, queue);
    sum_columns(
        &(ColumnSums){pass->gradient + pass->net->size, l->loss.terms, pass->rows, ALPHAZERO_TERMS},
        queue);
}

// Batch norm uses each rank's own examples; its running statistics take the mean over ranks.
static void update(void *learner, Queue *queue) {
    const AlphaZeroLearner *l = learner;

    queue_phase(queue, PHASE_LEARNING);
    az_learner_gradient(l, queue);
    optimizer_reduce(&l->optimizer, l->ranks, queue);
    coach_decide_launch(queue, grid_teams(1, COACH_LANES, TEAM_SUM_SCRATCH, 1), l->coach);
    optimizer_apply(&l->optimizer, queue);
}

void az_learner_plan(AlphaZeroLearner *l, const Game *game, const AlphaZeroOptions *o, Coach *coach,
                     Trainer *trainer) {
    Memory *memory = &trainer->memory;
    const int32_t rows = o->batch_size / rank_count(trainer->rank);
    const int64_t first = (int64_t)trainer->rank.index * rows;
    const uint64_t seed = (uint64_t)trainer->options.seed;
    l->game = game, l->coach = coach, l->ranks = trainer->mode.ranks;
    l->sampler =
        (ReplaySampler){.seed = seed, first, game->env_config->environment->game.symmetries};
    pass_plan(&l->pass, &o->net,
              (PassShape){.steps = 1, .sequences = rows, .training = true, .bf16 = trainer->bf16},
              trainer->queue.device, memory);
    l->pass.dropout.seed = seed, l->pass.dropout.first_row = first;
    l->loss = (AlphaZeroLoss){.stride = net_extent(&o->net, network_output(&o->net)).channels,
                              1.0f / (float)o->batch_size};
    MEMORY_ADD(memory, l->sampler.examples, rows);
    MEMORY_ADD(memory, l->sampler.requests, rows);
    game_plan_observations(game, &l->observations, rows, memory);

    MEMORY_ADD(memory, l->loss.terms, (double)rows * ALPHAZERO_TERMS)->zeroed = true;
    optimizer_plan(&l->optimizer, (OptimizerOptions){OPTIMIZER_ADAM, .epsilon = 1e-8f},
                   o->net.trained, o->net.size, "", memory);
}

void az_learner_open(AlphaZeroLearner *l, const Replay *replay, float *parameters, Coach *coach,
                     Trainer *trainer) {
    optimizer_open(&l->optimizer, parameters, &trainer->queue);
    l->pass.dropout.updates = l->sampler.updates = &coach->counters->updates;
    l->sampler.ticks = &coach->counters->ticks;
    l->sampler.replay = l->loss.replay = *replay;
    coach->adam = l->optimizer.adam;
    coach->squares = l->optimizer.squares;
    // A failure is recorded in the queue, and reported by the next wait.
    pass_open(&l->pass, &trainer->blas, parameters, l->optimizer.gradient, &trainer->queue,
              &(Error){0});
    l->loss.examples = l->sampler.examples;
    l->loss.moves = l->game->moves;
    l->loss.outputs = pass_output(&l->pass, network_output(l->pass.net));
    l->loss.grads = pass_grad(&l->pass, network_output(l->pass.net));
    graph_record(&l->update, &trainer->queue, 1, update, l);
}

void az_learner_close(AlphaZeroLearner *l, Queue *queue) {
    graph_close(&l->update, queue);
    pass_close(&l->pass);
}
