// Trains the network on minibatches from the replay buffer.
#ifndef TRAIN_ALPHAZERO_LEARNER_H
#define TRAIN_ALPHAZERO_LEARNER_H

#include "train/alphazero/kernels/coach.h"
#include "train/alphazero/selfplay.h"
#include "train/policy/optimizer.h"

typedef struct {
    const Game *game;
    const Coach *coach;
    Ranks *ranks;
    ReplaySampler sampler;
    float *observations;
    NetPass pass;
    AlphaZeroLoss loss;
    Optimizer optimizer;
    Graph update;
} AlphaZeroLearner;

void az_learner_plan(AlphaZeroLearner *learner, const Game *game, const AlphaZeroOptions *options,
                     Coach *coach, Trainer *trainer);
void az_learner_open(AlphaZeroLearner *learner, const Replay *replay, float *parameters,
                     Coach *coach, Trainer *trainer);
void az_learner_close(AlphaZeroLearner *learner, Queue *queue);

// Computes the gradient of this rank's part of the next minibatch.
void az_learner_gradient(const AlphaZeroLearner *learner, Queue *queue);

#endif
