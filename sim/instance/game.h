// apply_move and minimax for the game whose source precedes this file. See kernels/search/game.h.
#include "kernels/search/game.h"

HL_FN State *state_of(const Position *position) { return (State *)(position + 1); }

// The size is known here, so a small state moves in a few wide loads.
HL_FN void position_copy(Position *to, const Position *from) {
    copy_aligned(to, from, (int64_t)(sizeof(Position) + sizeof(State)), hl_alone());
}

HL_FN void position_start(const Rules *rules, Position *position, uint32_t seed) {
    for (int32_t i = 0; i < rules->stride; i++) ((uint8_t *)position)[i] = 0;
    position->move = MOVE_START;
    HlRng rng = hl_rng(seed, RANDOM_RESET, 0, 0);
    reset((const Options *)rules->options, state_of(position), &rng);
}

HL_FN void position_play(const Rules *rules, Position *position, int32_t move) {
    HlRng rng = hl_rng(0, RANDOM_STEP, 0, 0);
    HlAction action;
    action.choice = move;
    HlStep last = step((const Options *)rules->options, state_of(position), &action, &rng);
    position->move = move;
    position->over = ++position->ply == rules->longest || last.terminated || last.truncated;
    // A search runs on until the fault is reported, and NaN would make its lanes diverge.
    const bool in_range = fabsf(last.reward) <= 1.0f;
    position->result = in_range ? last.reward : 0.0f;
    if (rng.block) atomic_raise(rules->fault, GAME_CHANCE);
    if (!in_range) atomic_raise(rules->fault, GAME_BAD_RESULT);
    else if (last.reward != 0.0f && !position->over) atomic_raise(rules->fault, GAME_EARLY_REWARD);
}

HL_FN void OWN(apply_move)(const MoveRequests *a, int64_t index) {
    const Rules *rules = &a->rules;
    const MoveRequest request = a->requests[index];
    if (request.move == MOVE_NONE) return;
    if (request.to != request.from) position_copy(request.to, request.from);
    if (request.move == MOVE_START) position_start(rules, request.to, request.seed);
    if (request.move >= 0) position_play(rules, request.to, request.move);
    if (!a->observations) return;
    float *obs = obs_row(&rules->obs, a->observations, index);
    observe((const Options *)rules->options, state_of(request.to), obs);
    mask((const Options *)rules->options, state_of(request.to), (uint8_t *)(obs + rules->obs.mask));
}
ITEM_KERNEL(OWN(apply_move), MoveRequests)

HL_FN Position *level_position(const MinimaxLevel *level) { return (Position *)(level + 1); }

HL_FN uint8_t *level_mask(const Rules *rules, const MinimaxLevel *level) {
    return (uint8_t *)position_at(rules, level_position(level), 1);
}

// Values are for the player to move. A win outweighs any score, and a quick win a slow one.
HL_FN void level_enter(const Minimax *a, MinimaxLevel *level, int32_t ply, const Position *from,
                       int32_t move) {
    const Rules *rules = &a->rules;
    Position *position = level_position(level);
    position_copy(position, from);
    position_play(rules, position, move);
    level->next = rules->moves;
    if (position->over && !a->only_scores) {
        level->best = -position->result * (float)((1 << 20) - ply);
    } else if (ply == a->depth) {
        level->best = hl_own_score(rules->options, state_of(position));
    } else {
        mask((const Options *)rules->options, state_of(position), level_mask(rules, level));
        level->best = -1e30f;
        level->next = 0;
    }
}

// Negamax with alpha-beta pruning. Each first move has its own full window, so its value is exact.
HL_FN void OWN(minimax)(const Minimax *a, int64_t index) {
    const Rules *rules = &a->rules;
    const int64_t game = index / rules->moves, bytes = level_bytes(rules);
    const int32_t first = (int32_t)(index % rules->moves);
    const Position *root = position_at(rules, a->positions, game);
    a->values[index] = 0.0f;
    if (a->depth == 0 || root->over ||
        !obs_mask(&rules->obs, a->observations + game * obs_stride(&rules->obs))[first])
        return;
    MinimaxLevel *level = (MinimaxLevel *)(a->stacks + index * a->depth * bytes);
    level->alpha = -1e30f;
    level->beta = 1e30f;
    level_enter(a, level, 1, root, first);
    for (int32_t ply = 1;;) {
        const uint8_t *legal = level_mask(rules, level);
        while (level->next < rules->moves && !legal[level->next]) level->next++;
        if (level->next < rules->moves && level->best < level->beta) {
            MinimaxLevel *below = (MinimaxLevel *)((uint8_t *)level + bytes);
            below->alpha = -level->beta;
            below->beta = -fmaxf(level->alpha, level->best);
            level_enter(a, below, ++ply, level_position(level), level->next++);
            level = below;
            continue;
        }
        const float value = -level->best;
        if (--ply == 0) {
            a->values[index] = value;
            return;
        }
        level = (MinimaxLevel *)((uint8_t *)level - bytes);
        level->best = fmaxf(level->best, value);
    }
}
ITEM_KERNEL(OWN(minimax), Minimax)
