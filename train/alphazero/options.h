// AlphaZero's settings, under the names of alpha-zero-general, and of mctx for what that lacks.
#ifndef TRAIN_ALPHAZERO_OPTIONS_H
#define TRAIN_ALPHAZERO_OPTIONS_H

#include "kernels/nn/net.h"
#include "kernels/search/tree.h"
#include "train/alphazero/scripted_player.h"
#include "train/run/trainer.h"

enum { MOST_ITERATIONS = 1 << 24, MOST_BLOCKS = 40 };

typedef struct {
    int64_t numIters, maxlenOfQueue;
    int32_t numEps, plies_per_iteration, random_plies, numItersForTrainExamplesHistory;
    int32_t mcts, numMCTSSims, tempThreshold, max_num_considered_actions;
    float cpuct, temperature, dirichlet_alpha, dirichlet_fraction;
    float gumbel_scale, value_scale, maxvisit_init;
    bool reuse_subtree;
    int32_t num_blocks, num_channels, batch_size;
    HlSchedule lr;
    float dropout;
    double epochs;
    int32_t arenaCompare, opening_plies, rating_interval, rating_opponents;
    float updateThreshold;

    ScriptedPlayerName opponent;
    Net net;
} AlphaZeroOptions;

extern const HlOption alphazero_options[];

extern const AlgorithmConfig alphazero_dialect;

// The search settings of self-play if `explores`, and otherwise those of a match.
SearchSettings alphazero_search(const AlphaZeroOptions *options, bool explores);

#endif
