#include "train/alphazero/match.h"

// Between the streams of the two games of a pair, once its opening is over.
#define HALF_STREAMS (1LL << 32)

int32_t match_pairs(int64_t games, bool watched, const Device *device) {
    return watched ? 1 : (int32_t)MIN(DIVIDE_UP(games, 2), device->is_gpu ? 4096 : 256);
}

void match_plan(Match *m, const Game *game, int32_t pairs, Memory *memory) {
    m->game = game;
    m->bout.pairs = pairs;
    game_plan_positions(game, &m->bout.positions, 2.0 * pairs, memory)->zeroed = true;
    game_plan_views(game, &m->views, 2.0 * pairs, memory);
    MEMORY_ADD(memory, m->bout.orders, 2.0 * pairs);
    MEMORY_ADD(memory, m->bout.episodes, 2.0 * pairs);
    MEMORY_ADD(memory, m->bout.playing, 1);
    for (int half = 0; half < 2; half++)
        script_plan(&m->openers[half], game, (ScriptName){0}, pairs, memory);
}

bool match_open(Match *m, Queue *queue, Error *error) {
    if (!m->game) return true;
    m->bout.rules = m->game->rules;
    return mailbox_open(&m->playing[0], queue, sizeof(uint64_t), error) &&
           mailbox_open(&m->playing[1], queue, sizeof(uint64_t), error);
}

void match_close(Match *m, Queue *queue) {
    for (int i = 0; i < 2; i++) mailbox_close(&m->playing[i], queue);
}

static Turn turn_of(const Match *m, const Bout *bout, int64_t half, int32_t ply) {
    return (Turn){
        position_at(&bout->rules, bout->positions, half * bout->pairs),
        view_row(&bout->rules.view, m->views, half * bout->pairs),
        {bout->streams.seed, bout->streams.game + bout->first / 2, bout->streams.tick + ply}};
}

static void play_ply(Match *m, const Fixture *f, Bout *bout, int32_t ply, Queue *queue) {
    for (int half = 0; half < 2; half++) {
        const bool opens = ply < f->opening;
        const Mover player = opens ? script_mover(&m->openers[half]) : f->players[(ply + half) % 2];
        Turn turn = turn_of(m, bout, half, ply);
        if (!opens) turn.streams.game += half * HALF_STREAMS;
        bout->decisions[half] = player.decide(player.self, &turn, queue);
    }
    queue_phase(queue, PHASE_SIMULATION);
    queue_zero(queue, bout->playing, sizeof *bout->playing);
    bout_order_launch(queue, grid_items(2 * bout->pairs, 10), bout);
    game_obey(m->game, bout->orders, 2 * bout->pairs, m->views, queue);
}

void match_queue(Match *m, const Fixture *f, int64_t first, int64_t end, Queue *queue) {
    Bout bout = m->bout;
    bout.first = first, bout.end = end, bout.streams = f->streams, bout.outcomes = f->outcomes;
    queue_phase(queue, PHASE_SIMULATION);
    bout_start_launch(queue, grid_items(2 * bout.pairs, 20), &bout);
    game_obey(m->game, bout.orders, 2 * bout.pairs, m->views, queue);
    const Turn watched = turn_of(m, &bout, first % 2, 0);
    const int32_t lag = queue->device->is_gpu && !f->watch;
    for (int32_t ply = 0;; ply++) {
        Error error;
        if (f->watch && !f->watch(f->context, first, watched.positions, watched.views, &error))
            queue->error = error;
        if (ply == bout.rules.longest || (f->evaluated && trainer_abandons(f->evaluated))) break;
        play_ply(m, f, &bout, ply, queue);
        mailbox_post(&m->playing[ply % 2], queue, bout.playing);
        if (ply < lag) continue;
        const uint64_t *playing = mailbox_read(&m->playing[(ply - lag) % 2], queue, &error);
        if (!playing || !*playing) break;
    }
    bout_score_launch(queue, grid_teams(1, BOUT_LANES, TEAM_SUM_SCRATCH, 1), &bout);
}

bool match_play(Match *m, const Fixture *f, int64_t games, Episode *episodes, Queue *queue,
                Error *error) {
    const int64_t most = f->watch ? 1 : 2 * m->bout.pairs;
    for (int64_t first = 0; first < games; first += most) {
        const int64_t count = MIN(most, games - first);
        match_queue(m, f, first, first + count, queue);
        if (!game_is_sound(m->game, queue, error) ||
            !queue_download(queue, episodes + first, m->bout.episodes, sizeof *episodes * count,
                            error))
            return false;
    }
    return true;
}
