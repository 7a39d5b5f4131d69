// The network as it learns from the window.
#ifndef TRAIN_ALPHAZERO_LEARNER_H
#define TRAIN_ALPHAZERO_LEARNER_H

#include "train/alphazero/kernels/coach.h"
#include "train/alphazero/selfplay.h"

typedef struct {
    const Game *game;
    const Coach *coach;
    Ranks *ranks;
    ReplaySampler sampler;
    float *observations;
    BoardPass pass;
    AlphaZeroLoss loss;
    double *squares;
    Graph update;
} AlphaZeroLearner;

// It also declares the coach's optimiser.
void az_learner_plan(AlphaZeroLearner *learner, const Game *game, const AlphaZeroOptions *options,
                     Coach *coach, Trainer *trainer);
void az_learner_open(AlphaZeroLearner *learner, const Replay *replay, float *parameters,
                     Coach *coach, Trainer *trainer);
void az_learner_close(AlphaZeroLearner *learner, Queue *queue);

// Leaves the gradient of this rank's share of the next minibatch.
void az_learner_gradient(const AlphaZeroLearner *learner, Queue *queue);

#endif
