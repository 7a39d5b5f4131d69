// A network with a tree for each of a batch of games.
#ifndef TRAIN_ALPHAZERO_SEARCHER_H
#define TRAIN_ALPHAZERO_SEARCHER_H

#include "kernels/device/graph.h"
#include "kernels/nn/pass.h"
#include "kernels/search/tree_batch.h"
#include "train/alphazero/kernels/loss.h"
#include "train/alphazero/player.h"
#include "train/run/trainer.h"

// It starts as zeros, must not move, and can be closed at any stage.
typedef struct {
    const Game *game;
    TreeBatch tree_batch;
    NetPass pass;
    Graph search;
} Searcher;

// In the trainer's memory and at its precision.
void searcher_plan(Searcher *searcher, const Game *game, const Net *net, SearchSettings settings,
                   int32_t games, Trainer *trainer);
// After the game is open.
void searcher_open(Searcher *searcher, Trainer *trainer);
void searcher_close(Searcher *searcher, Queue *queue);

// Takes a copy of the weights.
void searcher_load(const Searcher *searcher, const float *parameters, Queue *queue);
// Runs the searches, which fill the trees' decisions and policies.
void searcher_run(const Searcher *searcher, const Position *positions, Streams streams, bool afresh,
                  Queue *queue);
Player searcher_as_player(Searcher *searcher);

// Puts observations into a pass's inputs. `examples` may be NULL.
void encode_boards(const Game *game, const float *observations, const Example *examples,
                   const NetPass *pass, Queue *queue);

#endif
