#include "train/alphazero/learner.h"

#include "kernels/nn/conv/batch_norm.h"
#include "train/alphazero/network.h"

void az_learner_gradient(const AlphaZeroLearner *p, Queue *queue) {
    const NetPass *pass = &p->pass;
    replay_sample_launch(queue, grid_items(pass->rows, 30), &p->sampler);
    game_apply_moves(p->game, p->sampler.requests, pass->rows, p->observations, queue);
    queue_phase(queue, PHASE_LEARNING);
    encode_boards(p->game, p->observations, p->sampler.examples, pass, queue);
    pass_load(pass, pass->parameters, queue);
    pass_forward(pass, queue);
    alphazero_loss_launch(queue, grid_warps(pass->rows, 4 * p->game->rules.moves), &p->loss);
    pass_backward(pass, queue);
    sum_columns(
        &(ColumnSums){pass->gradient + pass->net->size, p->loss.terms, pass->rows, ALPHAZERO_TERMS},
        queue);
}

// Batch norm uses each rank's own examples; its running statistics take the mean over ranks.
static void update(void *learner, Queue *queue) {
    const AlphaZeroLearner *p = learner;

    queue_phase(queue, PHASE_LEARNING);
    az_learner_gradient(p, queue);
    optimizer_reduce(&p->optimizer, p->ranks, queue);
    coach_decide_launch(queue, grid_teams(1, COACH_LANES, TEAM_SUM_SCRATCH, 1), p->coach);
    optimizer_apply(&p->optimizer, queue);
}

void az_learner_plan(AlphaZeroLearner *p, const Game *game, const AlphaZeroOptions *o, Coach *coach,
                     Trainer *trainer) {
    Memory *memory = &trainer->memory;
    const int32_t rows = o->batch_size / rank_count(trainer->rank);
    const int64_t first = (int64_t)trainer->rank.index * rows;
    const uint64_t seed = (uint64_t)trainer->options.seed;
    p->game = game, p->coach = coach, p->ranks = trainer->mode.ranks;
    p->sampler =
        (ReplaySampler){.seed = seed, first, game->env_config->environment->game.symmetries};
    pass_plan(&p->pass, &o->net,
              (PassShape){.steps = 1, .sequences = rows, .training = true, .bf16 = trainer->bf16},
              trainer->queue.device, memory);
    p->pass.dropout.seed = seed, p->pass.dropout.first_row = first;
    p->loss = (AlphaZeroLoss){.stride = net_extent(&o->net, network_output(&o->net)).channels,
                              1.0f / (float)o->batch_size};
    MEMORY_ADD(memory, p->sampler.examples, rows);
    MEMORY_ADD(memory, p->sampler.requests, rows);
    game_plan_observations(game, &p->observations, rows, memory);

    MEMORY_ADD(memory, p->loss.terms, (double)rows * ALPHAZERO_TERMS)->zeroed = true;
    optimizer_plan(&p->optimizer, (OptimizerOptions){OPTIMIZER_ADAM, .epsilon = 1e-8f},
                   o->net.trained, o->net.size, "", memory);
}

void az_learner_open(AlphaZeroLearner *p, const Replay *replay, float *parameters, Coach *coach,
                     Trainer *trainer) {
    optimizer_open(&p->optimizer, parameters, &trainer->queue);
    p->pass.dropout.updates = p->sampler.updates = &coach->counters->updates;
    p->sampler.ticks = &coach->counters->ticks;
    p->sampler.replay = p->loss.replay = *replay;
    coach->adam = p->optimizer.adam;
    coach->squares = p->optimizer.squares;
    // A failure is recorded in the queue, and reported by the next wait.
    pass_open(&p->pass, &trainer->blas, parameters, p->optimizer.gradient, &trainer->queue,
              &(Error){0});
    p->loss.examples = p->sampler.examples;
    p->loss.moves = p->game->moves;
    p->loss.outputs = pass_output(&p->pass, network_output(p->pass.net));
    p->loss.grads = pass_grad(&p->pass, network_output(p->pass.net));
    graph_record(&p->update, &trainer->queue, 1, update, p);
}

void az_learner_close(AlphaZeroLearner *p, Queue *queue) {
    graph_close(&p->update, queue);
    pass_close(&p->pass);
}
