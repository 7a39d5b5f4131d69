#include "train/alphazero/arena.h"

static void copy_weights(const Coach *c, float *to, const float *from, const int32_t *condition,
                         Queue *queue) {
    queue_phase(queue, PHASE_LEARNING);
    weights_copy_launch(queue, grid_items(c->size, 1), &(WeightsCopy){to, from, condition});
}

void arena_save_previous(const Arena *a, const Coach *c, int64_t iteration, Queue *queue) {
    if (a->previous) copy_weights(c, a->previous, c->adam.parameters, NULL, queue);
    if (a->past_weights && iteration == 1)
        copy_weights(c, a->past_weights, c->adam.parameters, NULL, queue);
}

// Plays against the weights `other`, or against the fixed opponent if that is NULL.
static void play(Arena *a, const Coach *c, const float *other, int32_t match, int64_t iteration,
                 Queue *queue) {
    if (other) searcher_load(&a->other, other, queue);
    const MatchConfig match_config = {
        {searcher_as_player(&a->own),
         other ? searcher_as_player(&a->other) : scripted_as_player(&a->opponent)},
        a->options->opening_plies,
        {a->seed, ARENA_STREAMS, (iteration * COACH_MATCHES + match) * HL_MAX_PLIES},
        .outcomes = c->outcomes + match * MATCH_OUTCOMES};
    match_queue(&a->match, &match_config, a->first, a->end, queue);
    ranks_sum(a->ranks, queue, match_config.outcomes, MATCH_OUTCOMES,
              "the all-reduce of a match's results");
}

void arena_gate(Arena *a, const Coach *c, int64_t iteration, Queue *queue) {
    searcher_load(&a->own, c->adam.parameters, queue);
    play(a, c, a->previous, MATCH_GATE, iteration, queue);
    coach_gate_launch(queue, grid_items(1, 1), c);
    copy_weights(c, c->adam.parameters, a->previous, &c->round->rejected, queue);
}

void arena_rate(Arena *a, const Coach *c, int64_t iteration, Queue *queue) {
    const int64_t number = iteration / c->interval;
    searcher_load(&a->own, c->adam.parameters, queue);
    play(a, c, NULL, MATCH_OPPONENT, iteration, queue);
    for (int32_t i = 0; i < MIN(number, c->past_count); i++)
        play(a, c, a->past_weights + i * c->size, MATCH_PAST + i, iteration, queue);
    coach_rate_launch(queue, grid_items(1, 1), c);
    if (c->past_count)
        copy_weights(c, a->past_weights + number % c->past_count * c->size, c->adam.parameters,
                     NULL, queue);
}

typedef struct {
    const Game *game;
    const FrameSink *frame_sink;
    Queue *queue;
} Spectator;

static bool show(void *context, int64_t game, const Position *position, const float *obs,
                 Error *error) {
    (void)game, (void)obs;
    const Spectator *s = context;
    const VecEnv renderer = game_renderer(s->game, position);
    return frame_sink_show(s->frame_sink, &renderer, s->queue, error);
}

bool arena_evaluate(Arena *a, const float *parameters, uint64_t seed, Episode *episodes,
                    const FrameSink *frame_sink, Trainer *trainer, Error *error) {
    Spectator spectator = {a->match.game, frame_sink, &trainer->queue};
    const MatchConfig match_config = {
        {searcher_as_player(&a->own), scripted_as_player(&a->opponent)},
        a->options->opening_plies,
        {seed, MATCH_STREAMS, 0},
        .watch = frame_sink ? show : NULL,
        &spectator,
        trainer};
    searcher_load(&a->own, parameters, &trainer->queue);
    return match_play(&a->match, &match_config, trainer->mode.episodes, episodes, &trainer->queue,
                      error);
}

static void plan(Arena *a, const Game *game, const AlphaZeroOptions *o, int32_t pairs,
                 bool explores, Trainer *trainer) {
    SearchSettings settings = alphazero_search(o, explores);
    settings.reuses = false;
    a->options = o;
    match_plan(&a->match, game, pairs, &trainer->memory);
    searcher_plan(&a->own, game, &o->net, settings, pairs, trainer);
    scripted_player_plan(&a->opponent, game, o->opponent, pairs, &trainer->memory);
}

void arena_plan_evaluation(Arena *a, const Game *game, const AlphaZeroOptions *o,
                           Trainer *trainer) {
    const TrainerMode *mode = &trainer->mode;
    plan(a, game, o, match_pairs(mode->episodes, mode->draws, trainer->queue.device),
         mode->stochastic, trainer);
}

void arena_plan_training(Arena *a, const Game *game, const AlphaZeroOptions *o, Trainer *trainer) {
    const bool gates = o->updateThreshold > 0, has_past = o->rating_interval && o->rating_opponents;
    if (!gates && !o->rating_interval) return;
    const int32_t pairs = DIVIDE_UP(DIVIDE_UP(o->arenaCompare, 2), rank_count(trainer->rank));
    plan(a, game, o, pairs, false, trainer);
    a->ranks = trainer->mode.ranks;
    a->seed = (uint64_t)trainer->options.seed;
    a->first = MIN(2 * (int64_t)pairs * trainer->rank.index, o->arenaCompare);
    a->end = MIN(a->first + 2 * (int64_t)pairs, o->arenaCompare);
    if (gates || has_past)
        searcher_plan(&a->other, game, &o->net, a->own.tree_batch.settings, pairs, trainer);
    if (gates) MEMORY_ADD(&trainer->memory, a->previous, o->net.size);
    if (has_past)
        buffer_persist(MEMORY_ADD(&trainer->memory, a->past_weights,
                                  (double)o->rating_opponents * o->net.size),
                       "rivals", TENSOR_F32);
}

bool arena_open(Arena *a, Trainer *trainer, Error *error) {
    searcher_open(&a->own, trainer);
    searcher_open(&a->other, trainer);
    return match_open(&a->match, &trainer->queue, error);
}

void arena_close(Arena *a, Queue *queue) {
    searcher_close(&a->own, queue);
    searcher_close(&a->other, queue);
    match_close(&a->match, queue);
}
