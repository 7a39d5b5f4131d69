// AlphaZero (Silver et al., 2018), with the iteration of alpha-zero-general.
#ifndef TRAIN_ALPHAZERO_ALPHAZERO_H
#define TRAIN_ALPHAZERO_ALPHAZERO_H

#include "train/alphazero/arena.h"
#include "train/alphazero/learner.h"

// Trainer.state. A trainer that neither trains nor evaluates has only the options and the game.
typedef struct {
    AlphaZeroOptions options;
    Game game;
    float *parameters;
    Arena evaluation;

    Coach coach;
    SelfPlay selfplay;
    AlphaZeroLearner learner;
    Arena arena;
    int64_t iterations; // that have been queued
} AlphaZero;

extern const Algorithm alphazero_algorithm;

void alphazero_iterate(Trainer *trainer);
void alphazero_refresh(Trainer *trainer);

#endif
