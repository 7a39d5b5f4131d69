// The network that evaluates a board, and its files. Its one output is a logit for each move, and
// then the value before its tanh.
#ifndef TRAIN_ALPHAZERO_NETWORK_H
#define TRAIN_ALPHAZERO_NETWORK_H

#include "train/alphazero/options.h"

// Fills options->net. With num_blocks it is a residual network as in AlphaGo Zero, whose heads
// share their hidden layers. Without, it is alpha-zero-general's for Othello.
bool network_build(AlphaZeroOptions *options, Extent board, int32_t moves, Memory *memory,
                   Error *error);

static inline Value network_output(const Net *net) { return net->op_count - 1; }

// `parameters` are on the queue's device. `owner` has the configuration and the game.
typedef struct {
    const Net *net;
    float *parameters;
    const Trainer *owner;
    Queue *queue;
} Weights;

bool network_save(Weights weights, const char *path, Error *error);
bool network_load(Weights weights, const char *path, Error *error);
// Changes a configuration so that the network in this file fits it.
bool network_config_from_policy(json_t *config, const char *path, Error *error);

#endif
