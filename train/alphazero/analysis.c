#include "train/alphazero/analysis.h"

#include <stdlib.h>

void analysis_plan(Analysis *a, const Game *game, const PositionList *list, const Device *device,
                   Memory *memory) {
    const int64_t batches = DIVIDE_UP(list->count, device->is_gpu ? 4096 : 256);
    *a = (Analysis){game, list, .batch = (int32_t)DIVIDE_UP(list->count, batches)};
    game_plan_positions(game, &a->positions, (double)batches * a->batch, memory)->zeroed = true;
    MEMORY_ADD(memory, a->requests, a->batch);
    game_plan_observations(game, &a->observations, a->batch, memory);
}

// The host's copies of a batch as its moves are played.
typedef struct {
    MoveRequest *requests;
    Position *positions;
    float *observations;
    int64_t refused; // the first position with an illegal move, or the list's count
} Replaying;

static int32_t next_move(const Analysis *a, Replaying *r, int64_t first, int32_t i, int32_t ply,
                         Error *error) {
    const Rules *rules = &a->game->rules;
    if (first + i >= r->refused || ply >= a->list->positions[first + i].plies) return MOVE_NONE;
    const struct Listed *listed = &a->list->positions[first + i];
    const int32_t move = a->list->moves[listed->first + ply];
    const bool over = position_at(rules, r->positions, i)->over;
    if (!over &&
        obs_mask(&rules->obs, r->observations + (int64_t)i * obs_stride(&rules->obs))[move])
        return move;
    r->refused = first + i;
    error_set(error, ERROR_INPUT, "line %lld: move %d is illegal at ply %d%s",
              (long long)listed->line, move, ply + 1, over ? ", where the game is over" : "");
    return MOVE_NONE;
}

static bool replay_batch(const Analysis *a, Replaying *r, int64_t first, Queue *queue,
                         Error *error) {
    const Rules *rules = &a->game->rules;
    const size_t batch = (size_t)a->batch;
    for (int32_t ply = -1, playing = 1; playing; ply++) {
        playing = 0;
        for (int32_t i = 0; i < a->batch; i++) {
            Position *position = position_at(rules, a->positions, first + i);
            r->requests[i] = move_request(
                position, position, ply < 0 ? MOVE_START : next_move(a, r, first, i, ply, error));
            playing += r->requests[i].move != MOVE_NONE;
        }
        if (!queue_upload(queue, a->requests, r->requests, sizeof(MoveRequest) * batch, error))
            return false;
        game_apply_moves(a->game, a->requests, a->batch, a->observations, queue);
        if (!queue_download(queue, r->positions, position_at(rules, a->positions, first),
                            batch * rules->stride, error) ||
            !queue_download(queue, r->observations, a->observations,
                            sizeof(float) * batch * obs_stride(&rules->obs), error))
            return false;
    }
    return true;
}

bool analysis_open(Analysis *a, const char *file_name, Queue *queue, Error *error) {
    const Rules *rules = &a->game->rules;
    const size_t batch = (size_t)a->batch;
    Replaying r = {calloc(batch, sizeof(MoveRequest)), calloc(batch, rules->stride),
                   calloc(batch * obs_stride(&rules->obs), sizeof(float)), a->list->count};
    a->decisions = calloc(batch, sizeof *a->decisions);
    a->policies = calloc(batch * rules->moves, sizeof *a->policies);
    a->visits = calloc(batch * rules->moves, sizeof *a->visits);
    bool ok =
        (r.requests && r.positions && r.observations && a->decisions && a->policies && a->visits) ||
        FAIL_RUNTIME(error, "out of memory");
    for (int64_t first = 0; ok && first < r.refused; first += a->batch)
        ok = replay_batch(a, &r, first, queue, error);
    free(r.requests);
    free(r.positions);
    free(r.observations);
    return ok && (r.refused == a->list->count || FAIL_WITHIN(error, "%s", file_name));
}

void analysis_close(Analysis *a) {
    free(a->decisions);
    free(a->policies);
    free(a->visits);
}

bool analysis_search(Analysis *a, const Searcher *searcher, int64_t first, Queue *queue,
                     Error *error) {
    const TreeBatch *f = &searcher->tree_batch;
    const size_t batch = (size_t)a->batch, moves = batch * f->rules.moves;
    searcher_run(searcher, position_at(&f->rules, a->positions, first), (Streams){0}, true, queue);
    return game_is_ok(a->game, queue, error) &&
           queue_download(queue, a->decisions, f->decisions, sizeof(Decision) * batch, error) &&
           queue_download(queue, a->policies, f->policies, sizeof(float) * moves, error) &&
           queue_download(queue, a->visits, f->visits, sizeof(int32_t) * moves, error);
}
