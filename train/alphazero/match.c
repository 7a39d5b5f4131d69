#include "train/alphazero/match.h"

// The offset between the random streams of a pair's two games, after their common opening.
#define HALF_STREAMS (1LL << 32)

int32_t match_pairs(int64_t games, bool watched, const Device *device) {
    return watched ? 1 : (int32_t)MIN(DIVIDE_UP(games, 2), device->is_gpu ? 4096 : 256);
}

void match_plan(Match *m, const Game *game, int32_t pairs, Memory *memory) {
    m->game = game;
    m->batch.pairs = pairs;
    game_plan_positions(game, &m->batch.positions, 2.0 * pairs, memory)->zeroed = true;
    game_plan_observations(game, &m->observations, 2.0 * pairs, memory);
    MEMORY_ADD(memory, m->batch.requests, 2.0 * pairs);
    MEMORY_ADD(memory, m->batch.episodes, 2.0 * pairs);
    MEMORY_ADD(memory, m->batch.playing, 1);
    for (int half = 0; half < 2; half++)
        scripted_player_plan(&m->openers[half], game, (ScriptedPlayerName){0}, pairs, memory);
}

bool match_open(Match *m, Queue *queue, Error *error) {
    if (!m->game) return true;
    m->batch.rules = m->game->rules;
    return readback_open(&m->playing[0], queue, sizeof(uint64_t), error) &&
           readback_open(&m->playing[1], queue, sizeof(uint64_t), error);
}

void match_close(Match *m, Queue *queue) {
    for (int i = 0; i < 2; i++) readback_close(&m->playing[i], queue);
}

static Turn turn_of(const Match *m, const MatchBatch *batch, int64_t half, int32_t ply) {
    return (Turn){
        position_at(&batch->rules, batch->positions, half * batch->pairs),
        obs_row(&batch->rules.obs, m->observations, half * batch->pairs),
        {batch->streams.seed, batch->streams.game + batch->first / 2, batch->streams.tick + ply}};
}

static void play_ply(Match *m, const MatchConfig *match_config, MatchBatch *batch, int32_t ply,
                     Queue *queue) {
    for (int half = 0; half < 2; half++) {
        const bool opens = ply < match_config->opening;
        const Player player =
            opens ? scripted_as_player(&m->openers[half]) : match_config->players[(ply + half) % 2];
        Turn turn = turn_of(m, batch, half, ply);
        if (!opens) turn.streams.game += half * HALF_STREAMS;
        batch->decisions[half] = player.decide(player.self, &turn, queue);
    }
    queue_phase(queue, PHASE_SIMULATION);
    queue_zero(queue, batch->playing, sizeof *batch->playing);
    match_request_launch(queue, grid_items(2 * batch->pairs, 10), batch);
    game_apply_moves(m->game, batch->requests, 2 * batch->pairs, m->observations, queue);
}

void match_queue(Match *m, const MatchConfig *match_config, int64_t first, int64_t end,
                 Queue *queue) {
    MatchBatch batch = m->batch;
    batch.first = first, batch.end = end, batch.streams = match_config->streams,
    batch.outcomes = match_config->outcomes;
    queue_phase(queue, PHASE_SIMULATION);
    match_start_launch(queue, grid_items(2 * batch.pairs, 20), &batch);
    game_apply_moves(m->game, batch.requests, 2 * batch.pairs, m->observations, queue);
    const Turn watched = turn_of(m, &batch, first % 2, 0);
    const int32_t lag = queue->device->is_gpu && !match_config->watch;
    for (int32_t ply = 0;; ply++) {
        Error error;
        if (match_config->watch &&
            !match_config->watch(match_config->context, first, watched.positions,
                                 watched.observations, &error))
            queue->error = error;
        if (ply == batch.rules.longest ||
            (match_config->evaluated && trainer_abandons(match_config->evaluated)))
            break;
        play_ply(m, match_config, &batch, ply, queue);
        readback_post(&m->playing[ply % 2], queue, batch.playing);
        if (ply < lag) continue;
        const uint64_t *playing = readback_read(&m->playing[(ply - lag) % 2], queue, &error);
        if (!playing || !*playing) break;
    }
    match_score_launch(queue, grid_teams(1, MATCH_LANES, TEAM_SUM_SCRATCH, 1), &batch);
}

bool match_play(Match *m, const MatchConfig *match_config, int64_t games, Episode *episodes,
                Queue *queue, Error *error) {
    const int64_t most = match_config->watch ? 1 : 2 * m->batch.pairs;
    for (int64_t first = 0; first < games; first += most) {
        const int64_t count = MIN(most, games - first);
        match_queue(m, match_config, first, first + count, queue);
        if (!game_is_ok(m->game, queue, error) ||
            !queue_download(queue, episodes + first, m->batch.episodes, sizeof *episodes * count,
                            error))
            return false;
    }
    return true;
}
