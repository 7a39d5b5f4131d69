#include "tests/support/boards.h"

#include <stdlib.h>
#include <string.h>

static void *zeros(int64_t count, size_t size) {
    void *memory = calloc((size_t)count, size);
    if (!memory) abort();
    return memory;
}

static size_t obs_bytes(const Boards *b) {
    return sizeof(float) * b->count * obs_stride(&b->env_config.obs);
}

bool boards_open(Boards *b, Queue *queue, const char *id, int32_t count,
                 const SearchSettings *settings, Error *error) {
    if (!env_config_open(&b->env_config, id, NULL, "", error)) return false;
    b->queue = queue, b->count = count;
    game_plan(&b->game, &b->env_config, false, &b->memory);
    game_plan_positions(&b->game, &b->positions, count, &b->memory);
    game_plan_observations(&b->game, &b->observations, count, &b->memory);
    MEMORY_ADD(&b->memory, b->requests, count);
    if (settings) {
        b->tree_batch = (TreeBatch){*settings, b->game.rules, .output_stride = PLAIN_MOVES + 1};
        tree_batch_plan(&b->tree_batch, count, &b->memory);
        MEMORY_ADD(&b->memory, b->outputs, count * b->tree_batch.output_stride);
        b->searched = zeros(count, sizeof *b->searched);
    }
    if (!memory_commit(&b->memory, queue, error) || !game_open(&b->game, queue, error))
        return false;
    b->tree_batch.rules = b->game.rules, b->tree_batch.outputs = b->outputs;
    b->standings = zeros(count, (size_t)b->game.rules.stride);
    b->seen = zeros(1, obs_bytes(b));
    int32_t *starts = zeros(count, sizeof *starts);
    for (int32_t i = 0; i < count; i++) starts[i] = MOVE_START;
    const bool ok = boards_play(b, starts, error);
    free(starts);
    return ok;
}

void boards_close(void *boards) {
    Boards *b = boards;
    Error ignored;
    if (b->queue) queue_wait(b->queue, &ignored);
    memory_release(&b->memory);
    env_config_close(&b->env_config);
    free(b->standings);
    free(b->seen);
    free(b->searched);
}

bool boards_play(Boards *b, const int32_t *moves, Error *error) {
    MoveRequest *requests = zeros(b->count, sizeof *requests);
    for (int32_t i = 0; i < b->count; i++) {
        Position *position = position_at(&b->game.rules, b->positions, i);
        requests[i] = move_request(position, position, moves[i]);
    }
    const bool ok =
        queue_upload(b->queue, b->requests, requests, sizeof *requests * b->count, error);
    free(requests);
    game_apply_moves(&b->game, b->requests, b->count, b->observations, b->queue);
    return ok &&
           queue_download(b->queue, b->standings, b->positions,
                          (size_t)b->count * b->game.rules.stride, error) &&
           queue_download(b->queue, b->seen, b->observations, obs_bytes(b), error);
}

static bool judge(const Boards *b, float *observations, float *outputs, Error *error) {
    const TreeBatch *f = &b->tree_batch;
    if (!queue_download(b->queue, observations, f->observations, obs_bytes(b), error)) return false;
    for (int64_t i = 0; i < b->count; i++) {
        const float *obs = observations + i * obs_stride(&b->env_config.obs);
        float *own = outputs + i * f->output_stride;
        plain_evaluate(obs, b->env_config.obs.inputs, f->rules.moves, own);
        for (int32_t move = 0; b->illegal_logit != 0 && move < f->rules.moves; move++)
            if (!obs_mask(&b->env_config.obs, obs)[move]) own[move] = b->illegal_logit;
    }
    return queue_upload(b->queue, b->outputs, outputs, sizeof(float) * b->count * f->output_stride,
                        error);
}

// The tree batch stores its noise by edge, and PUCT's unnormalised.
static bool fetch_search(const Boards *b, int64_t i, Error *error) {
    const TreeBatch *f = &b->tree_batch;
    const int32_t moves = f->rules.moves;
    struct Searched *s = &b->searched[i];
    float noise[PLAIN_MOVES], sum = 0;
    if (!queue_download(b->queue, &s->decision, f->decisions + i, sizeof s->decision, error) ||
        !queue_download(b->queue, s->visits, f->visits + i * moves, sizeof(int32_t) * moves,
                        error) ||
        !queue_download(b->queue, s->policy, f->policies + i * moves, sizeof(float) * moves,
                        error) ||
        !queue_download(b->queue, noise, f->noise + i * moves, sizeof(float) * moves, error))
        return false;
    for (int32_t move = 0, edge = 0; move < moves; move++)
        sum += s->noise[move] = boards_mask(b, i)[move] ? noise[edge++] : 0;
    for (int32_t move = 0; f->settings.mcts == MCTS_PUCT && move < moves; move++)
        s->noise[move] /= sum;
    return true;
}

bool boards_search(Boards *b, Streams streams, Error *error) {
    const TreeBatch *f = &b->tree_batch;
    float *observations = zeros(1, obs_bytes(b)),
          *outputs = zeros(b->count, sizeof(float) * f->output_stride);
    tree_batch_begin(&(SetRoots){*f, b->positions, streams, false}, b->count, b->queue);
    bool ok = true;
    for (int32_t call = 0; ok && call < search_calls(&f->settings); call++) {
        game_apply_moves(&b->game, f->requests, b->count, f->observations, b->queue);
        ok = judge(b, observations, outputs, error);
        tree_batch_simulate(f, b->count, b->queue);
    }
    free(observations);
    free(outputs);
    for (int64_t i = 0; ok && i < b->count; i++) ok = fetch_search(b, i, error);
    return ok && game_is_ok(&b->game, b->queue, error);
}
