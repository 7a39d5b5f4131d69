// The kernels that start, advance and score a match's games.
#include "train/alphazero/kernels/match_batch.h"

HL_FN void match_choose(const MoveChoice *a, int64_t game, HlTeam team) {
    const Minimax *w = &a->minimax;
    const Rules *rules = &w->rules;
    const uint8_t *legal = obs_mask(&rules->obs, w->observations + game * obs_stride(&rules->obs));
    const float *values = w->values + game * rules->moves;
    const int32_t moves = position_at(rules, w->positions, game)->over ? 0 : rules->moves;
    Streams streams = a->streams;
    streams.game += game;
    float most = LOWEST;
    HL_EACH (team, move, moves) most = legal[move] ? larger(most, values[move]) : most;
    most = lanes_max(most);
    Best best = best_none();
    HL_EACH (team, move, moves) {
        if (legal[move] && !(values[move] < most))
            best = best_offer(
                best, a->takes_lowest ? 0.0f : sample_gumbel(streams, RANDOM_ACTION, move), move);
    }
    const Decision decision = {lanes_best(best), 0.0f, 0.0f};
    if (team.lane != 0) return;
    if (moves && decision.move < 0) atomic_raise(rules->fault, GAME_NO_MOVE);
    a->decisions[game] = decision;
}
WARP_KERNEL(match_choose, MoveChoice)

HL_FN void match_start(const MatchBatch *a, int64_t place) {
    const int64_t pair = a->first / 2 + place % a->pairs, game = 2 * pair + place / a->pairs;
    Position *position = position_at(&a->rules, a->positions, place);
    a->requests[place] =
        start_request(position, a->streams.seed, a->streams.game + pair, a->streams.tick);
    if (game >= a->first && game < a->end) return;
    const Position unused = {0, MOVE_NONE, true, 0.0f};
    *position = unused;
    a->requests[place].move = MOVE_NONE;
}
ITEM_KERNEL(match_start, MatchBatch)

HL_FN void match_request(const MatchBatch *a, int64_t place) {
    Position *position = position_at(&a->rules, a->positions, place);
    const Decision *half = place < a->pairs ? a->decisions[0] : a->decisions[1];
    const int32_t move = half[place % a->pairs].move;
    a->requests[place] = move_request(position, position, move);
    if (move != MOVE_NONE) atomic_add(a->playing, 1);
}
ITEM_KERNEL(match_request, MatchBatch)

HL_FN void match_score(const MatchBatch *a, int64_t index, HlTeam team) {
    (void)index;
    double wins = 0, losses = 0;
    HL_EACH (team, i, a->end - a->first) {
        const int64_t game = a->first + i, place = game % 2 * a->pairs + game / 2 - a->first / 2;
        const Position end = *position_at(&a->rules, a->positions, place);
        // Adding zero turns a draw's -0 into 0.
        const Episode episode = {((end.ply + game) % 2 ? end.result : -end.result) + 0.0f, end.ply};
        a->episodes[i] = episode;
        wins += episode.total_reward > 0.0f, losses += episode.total_reward < 0.0f;
    }
    wins = team_sum(team, wins), losses = team_sum(team, losses);
    if (team.lane != 0 || !a->outcomes) return;
    a->outcomes[MATCH_WINS] += (float)wins;
    a->outcomes[MATCH_LOSSES] += (float)losses;
    a->outcomes[MATCH_DRAWS] += (float)((double)(a->end - a->first) - wins - losses);
}
TEAM_KERNEL(match_score, MatchBatch, MATCH_LANES)
