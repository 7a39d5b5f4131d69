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
    int64_t iterations;  // that have been queued
    int64_t bench_moves; // of self-play without learning, in a benchmark
} AlphaZero;

extern const Algorithm alphazero_algorithm;

void alphazero_iterate(Trainer *trainer);
bool alphazero_restore(Trainer *trainer, StartKind from, Error *error);

#endif
