// Continuous self-play, and the replay buffer of its records.
#ifndef TRAIN_ALPHAZERO_SELFPLAY_H
#define TRAIN_ALPHAZERO_SELFPLAY_H

#include "train/alphazero/options.h"
#include "train/alphazero/searcher.h"

typedef struct {
    Searcher searcher;
    Recording recording;
} SelfPlay;

void selfplay_plan(SelfPlay *play, const Game *game, const AlphaZeroOptions *options,
                   Trainer *trainer);
// Starts the first games.
void selfplay_open(SelfPlay *play, PlayTally *tally, Trainer *trainer);
// Plays one move in every game. A game that ends is replaced at once.
void selfplay_move(const SelfPlay *play, int64_t tick, bool afresh, Queue *queue);

#endif
