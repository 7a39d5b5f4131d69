// The kernels that record self-play and sample minibatches from it.
#include "train/alphazero/kernels/replay.h"

HL_FN int64_t record_at(const Replay *replay, int64_t tick, int64_t slot) {
    return slot * replay->length + tick % replay->length;
}

// How many random moves open the game that was at this ply when the tick began.
HL_FN int32_t count_random_plies(const Recording *a, int64_t slot, int32_t ply) {
    HlRng rng =
        hl_rng(a->streams.seed, RANDOM_OPENING, a->streams.game + slot, a->streams.tick - ply);
    return hl_rng_below(&rng, a->random_plies + 1);
}

HL_FN int32_t choose_move(const Recording *a, int64_t slot, int32_t ply) {
    const TreeBatch *f = &a->tree_batch;
    const int32_t decided = f->decisions[slot].move;
    if (decided == MOVE_NONE || ply >= count_random_plies(a, slot, ply)) return decided;
    const int64_t root = slot * search_capacity(&f->settings);
    HlRng rng = hl_rng(a->streams.seed, RANDOM_STEP, a->streams.game + slot, a->streams.tick);
    return f->edges[root * f->rules.moves + hl_rng_below(&rng, f->nodes[root].edges)].move;
}

HL_FN void replay_record(const Recording *a, int64_t slot, HlTeam team) {
    const Replay *replay = &a->replay;
    const Rules *rules = &replay->rules;
    const int64_t record = record_at(replay, a->streams.tick, slot);
    Position *position = position_at(rules, a->positions, slot);
    copy_aligned(position_at(rules, replay->positions, record), position, rules->stride, team);
    HL_EACH (team, move, rules->moves)
        replay->policies[record * rules->moves + move] =
            a->tree_batch.policies[slot * rules->moves + move];
    if (team.lane != 0) return;
    replay->results[record] = hl_bits_float(0x7fc00000u);
    a->requests[slot] = move_request(position, position, choose_move(a, slot, position->ply));
}
WARP_KERNEL(replay_record, Recording)

HL_FN void replay_conclude(const Recording *a, int64_t slot) {
    Position *position = position_at(&a->replay.rules, a->positions, slot);
    const Position end = *position;
    a->requests[slot].move = MOVE_NONE;
    if (!end.over) return;
    const int32_t searched_plies = end.ply - count_random_plies(a, slot, end.ply - 1);
    for (int32_t back = 0; back < MIN(searched_plies, MIN(a->replay.length, a->streams.tick + 1));
         back++)
        a->replay.results[record_at(&a->replay, a->streams.tick - back, slot)] =
            back % 2 ? -end.result : end.result;
    atomic_add(&a->tally->games, 1);
    atomic_add(&a->tally->plies, (uint64_t)end.ply);
    if (end.result == 0.0f) atomic_add(&a->tally->draws, 1);
    else if ((end.result > 0.0f) == (end.ply % 2 == 1)) atomic_add(&a->tally->first_wins, 1);
    a->requests[slot] =
        start_request(position, a->streams.seed, a->streams.game + slot, a->streams.tick + 1);
}
ITEM_KERNEL(replay_conclude, Recording)

HL_FN void replay_begin(const Recording *a, int64_t slot) {
    a->requests[slot] = start_request(position_at(&a->replay.rules, a->positions, slot),
                                      a->streams.seed, a->streams.game + slot, 0);
}
ITEM_KERNEL(replay_begin, Recording)

HL_FN void replay_sample(const ReplaySampler *a, int64_t index) {
    const Replay *replay = &a->replay;
    HlRng rng = hl_rng(a->seed, RANDOM_REPLAY, a->first + index, *a->updates);
    Example example;
    const int64_t tick = hl_rng_below(&rng, (int32_t)MIN(*a->ticks, replay->length));
    example.record = record_at(replay, tick, hl_rng_below(&rng, (int32_t)replay->slots));
    example.symmetry = hl_rng_below(&rng, a->symmetries);
    a->examples[index] = example;
    // Other items may observe the same record, which is safe: MOVE_OBSERVE leaves it unchanged.
    Position *position = position_at(&replay->rules, replay->positions, example.record);
    a->requests[index] = move_request(position, position, MOVE_OBSERVE);
}
ITEM_KERNEL(replay_sample, ReplaySampler)
