// A board network's weights on the host: the first ones, and files with PyTorch's names and
// layouts.
#ifndef TRAIN_ALPHAZERO_NETWORK_FILE_H
#define TRAIN_ALPHAZERO_NETWORK_FILE_H

#include "kernels/nn/old/layout.h"
#include "train/run/trainer.h"

// `parameters` are on the queue's device. `owner` has the configuration and the game.
typedef struct {
    const BoardNet *net;
    float *parameters;
    const Trainer *owner;
    Queue *queue;
} Weights;

// As PyTorch starts them.
bool network_initialize(Weights weights, uint64_t seed, Error *error);
bool network_save(Weights weights, const char *path, Error *error);
bool network_load(Weights weights, const char *path, Error *error);
// Changes a configuration so that the network in this file fits it.
bool network_config_from_policy(json_t *config, const char *path, Error *error);

#endif
