#include "train/alphazero/selfplay.h"

void selfplay_move(const SelfPlay *play, int64_t tick, bool afresh, Queue *queue) {
    const Game *game = play->searcher.game;
    Recording recording = play->recording;
    const int64_t slots = recording.replay.slots;
    recording.streams.tick = tick;
    searcher_run(&play->searcher, recording.positions, recording.streams, afresh, queue);
    queue_phase(queue, PHASE_SIMULATION);
    replay_record_launch(queue, grid_warps(slots, 50), &recording);
    game_apply_moves(game, recording.requests, slots, NULL, queue);
    replay_conclude_launch(queue, grid_items(slots, 10), &recording);
    game_apply_moves(game, recording.requests, slots, NULL, queue);
}

static int64_t window_length(const Game *game, const AlphaZeroOptions *o) {
    const int64_t history = o->numItersForTrainExamplesHistory,
                  plies = history * o->plies_per_iteration;
    const int64_t in_a_ply = (int64_t)o->numEps * game->env_config->environment->game.symmetries;
    return o->maxlenOfQueue ? MIN(plies, MAX(history * o->maxlenOfQueue / in_a_ply, 1)) : plies;
}

static void persist(Buffer *buffer, const char *name, TensorType type) {
    buffer_persist(buffer, name, type)->split = true;
}

void selfplay_plan(SelfPlay *play, const Game *game, const AlphaZeroOptions *o, Trainer *trainer) {
    Memory *memory = &trainer->memory;
    const int32_t slots = o->numEps / rank_count(trainer->rank);
    searcher_plan(&play->searcher, game, &o->net, alphazero_search(o, true), slots, trainer);
    Recording *r = &play->recording;
    Replay *replay = &r->replay;
    *r = (Recording){
        {game->rules, window_length(game, o), .slots = slots},
        .random_plies = o->random_plies,
        .streams = {(uint64_t)trainer->options.seed, (int64_t)trainer->rank.index * slots, 0}};
    const double records = (double)replay->length * slots;
    SAVED_STRUCT(Position, 16);
    persist(game_plan_positions(game, &r->positions, slots, memory), "games", TENSOR_U8);
    persist(game_plan_positions(game, &replay->positions, records, memory), "replay.positions",
            TENSOR_U8);
    persist(MEMORY_ADD(memory, replay->policies, records * game->rules.moves), "replay.policies",
            TENSOR_F32);
    persist(MEMORY_ADD(memory, replay->results, records), "replay.results", TENSOR_F32);
    MEMORY_ADD(memory, r->requests, slots);
}

void selfplay_open(SelfPlay *play, PlayTally *tally, Trainer *trainer) {
    const Game *game = play->searcher.game;
    Recording *r = &play->recording;
    searcher_open(&play->searcher, trainer);
    r->replay.rules = game->rules;
    r->tree_batch = play->searcher.tree_batch;
    r->tally = tally;
    replay_begin_launch(&trainer->queue, grid_items(r->replay.slots, 20), r);
    game_apply_moves(game, r->requests, r->replay.slots, NULL, &trainer->queue);
}
