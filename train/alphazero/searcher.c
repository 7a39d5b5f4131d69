#include "train/alphazero/searcher.h"

#include "train/alphazero/network.h"

void encode_boards(const Game *game, const float *observations, const Example *examples,
                   const NetPass *pass, Queue *queue) {
    const int32_t cells = extent_pixels(game->board);
    boards_encode_launch(queue, grid_items((int64_t)pass->rows * cells, 3),
                         &(EncodeBoards){game->rules, observations, examples, game->cells,
                                         pass->inputs, cells, game->board.channels,
                                         net_extent(pass->net, 0).channels, pass->shape.bf16});
}

static void simulate(void *searcher, Queue *queue) {
    const Searcher *s = searcher;
    game_apply_moves(s->game, s->tree_batch.requests, s->pass.rows, s->tree_batch.observations,
                     queue);
    queue_phase(queue, PHASE_INFERENCE);
    encode_boards(s->game, s->tree_batch.observations, NULL, &s->pass, queue);
    pass_forward(&s->pass, queue);
    tree_batch_simulate(&s->tree_batch, s->pass.rows, queue);
}

void searcher_run(const Searcher *s, const Position *positions, Streams streams, bool afresh,
                  Queue *queue) {
    tree_batch_begin(&(SetRoots){s->tree_batch, positions, streams, afresh}, s->pass.rows, queue);
    graph_run(&s->search, queue);
}

void searcher_load(const Searcher *s, const float *parameters, Queue *queue) {
    queue_phase(queue, PHASE_INFERENCE);
    pass_load(&s->pass, parameters, queue);
}

static const Decision *decide(void *self, const Turn *turn, Queue *queue) {
    searcher_run(self, turn->positions, turn->streams, true, queue);
    return ((const Searcher *)self)->tree_batch.decisions;
}

Player searcher_as_player(Searcher *s) { return (Player){decide, s}; }

void searcher_plan(Searcher *s, const Game *game, const Net *net, SearchSettings settings,
                   int32_t games, Trainer *trainer) {
    s->game = game;
    s->tree_batch = (TreeBatch){settings, game->rules,
                                .output_stride = net_extent(net, network_output(net)).channels};

    tree_batch_plan(&s->tree_batch, games, &trainer->memory);
    pass_plan(&s->pass, net, (PassShape){.steps = 1, .sequences = games, .bf16 = trainer->bf16},
              trainer->queue.device, &trainer->memory);
}

void searcher_open(Searcher *s, Trainer *trainer) {
    if (!s->game) return;
    // A failure is recorded in the queue, and reported by the next wait.
    pass_open(&s->pass, &trainer->blas, NULL, NULL, &trainer->queue, &(Error){0});
    s->tree_batch.rules = s->game->rules;
    s->tree_batch.outputs = pass_output(&s->pass, network_output(s->pass.net));
    s->pass.idle = s->tree_batch.idle;
    graph_record(&s->search, &trainer->queue, search_calls(&s->tree_batch.settings), simulate, s);
}

void searcher_close(Searcher *s, Queue *queue) {
    graph_close(&s->search, queue);
    pass_close(&s->pass);
}
