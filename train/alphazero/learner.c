#include "train/alphazero/learner.h"

void az_learner_gradient(const AlphaZeroLearner *p, Queue *queue) {
    const BoardPass *pass = &p->pass;
    replay_sample_launch(queue, grid_items(pass->rows, 30), &p->sampler);
    game_apply_moves(p->game, p->sampler.requests, pass->rows, p->observations, queue);
    queue_phase(queue, PHASE_LEARNING);
    encode_boards(p->game, p->observations, p->sampler.examples, pass, queue);
    boardpass_load(pass, pass->parameters, queue);
    boardpass_forward(pass, queue);
    alphazero_loss_launch(queue, grid_warps(pass->rows, 4 * p->game->rules.moves), &p->loss);
    boardpass_backward(pass, queue);
    sum_columns(
        &(ColumnSums){pass->gradient + pass->net->size, p->loss.terms, pass->rows, ALPHAZERO_TERMS},
        queue);
}

// Each rank normalises by its own examples, and the running statistics take the ranks' mean.
static void update(void *learner, Queue *queue) {
    const AlphaZeroLearner *p = learner;
    float *gradient = p->pass.gradient;
    const int64_t size = p->pass.net->size + GRADIENT_CHUNK;
    queue_phase(queue, PHASE_LEARNING);
    az_learner_gradient(p, queue);
    ranks_sum(p->ranks, queue, gradient, size, "the all-reduce of the gradient");
    gradient_add_slices(queue, &(GradientSum){gradient, 1, size, gradient, p->squares, NULL});
    coach_decide_launch(queue, grid_teams(1, COACH_LANES, TEAM_SUM_SCRATCH, 1), p->coach);
    adam_apply_launch(queue, grid_adam(&p->coach->adam), &p->coach->adam);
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
    p->pass = (BoardPass){&o->net, rows, true, trainer->bf16, .dropout = o->dropout, seed, first};
    p->loss = (AlphaZeroLoss){.stride = boardnet_last(&o->net)->out.channels,
                              1.0f / (float)o->batch_size};
    MEMORY_ADD(memory, p->sampler.examples, rows);
    MEMORY_ADD(memory, p->sampler.requests, rows);
    game_plan_observations(game, &p->observations, rows, memory);
    boardpass_plan(&p->pass, trainer->queue.device, memory);
    MEMORY_ADD(memory, p->loss.terms, (double)rows * ALPHAZERO_TERMS)->zeroed = true;
    MEMORY_ADD(memory, p->pass.gradient, o->net.size + GRADIENT_CHUNK)->zeroed = true;
    MEMORY_ADD(memory, p->squares, (double)o->net.size / GRADIENT_CHUNK + 1);

    Adam *adam = &coach->adam;
    *adam = (Adam){.size = o->net.trained, .epsilon = 1e-8f};
    buffer_persist(MEMORY_ADD(memory, adam->means, adam->size), "adam.means", TENSOR_F32);
    buffer_persist(MEMORY_ADD(memory, adam->squares, adam->size), "adam.squares", TENSOR_F32);
    MEMORY_ADD(memory, adam->step, 1);
}

void az_learner_open(AlphaZeroLearner *p, const Replay *replay, float *parameters, Coach *coach,
                     Trainer *trainer) {
    p->pass.parameters = coach->adam.parameters = parameters;
    p->pass.updates = p->sampler.updates = &coach->counters->updates;
    p->sampler.ticks = &coach->counters->ticks;
    p->sampler.replay = p->loss.replay = *replay;
    coach->adam.gradient = p->pass.gradient;
    coach->squares = p->squares;
    boardpass_open(&p->pass, &trainer->blas, &trainer->queue);
    p->loss.examples = p->sampler.examples;
    p->loss.moves = p->game->moves;
    p->loss.outputs = p->pass.outputs;
    p->loss.grads = p->pass.grads;
    graph_record(&p->update, &trainer->queue, 1, update, p);
}

void az_learner_close(AlphaZeroLearner *p, Queue *queue) {
    graph_close(&p->update, queue);
    boardpass_close(&p->pass);
}
