// The matches that a run's network plays: for gating, for its Elo rating, and in evaluations.
#ifndef TRAIN_ALPHAZERO_ARENA_H
#define TRAIN_ALPHAZERO_ARENA_H

#include "train/alphazero/kernels/coach.h"
#include "train/alphazero/match.h"
#include "train/alphazero/options.h"
#include "train/alphazero/searcher.h"

// It starts as zeros, must not move, and can be opened and closed without having been planned.
typedef struct {
    const AlphaZeroOptions *options;
    Match match;
    Searcher own, other;
    ScriptedPlayer opponent;
    // In training.
    Ranks *ranks;
    uint64_t seed;
    int64_t first, end;  // this rank's games of every match
    float *previous;     // the weights before this iteration's updates
    float *past_weights; // [rating_opponents][size]
} Arena;

void arena_plan_training(Arena *arena, const Game *game, const AlphaZeroOptions *options,
                         Trainer *trainer);
void arena_plan_evaluation(Arena *arena, const Game *game, const AlphaZeroOptions *options,
                           Trainer *trainer);
bool arena_open(Arena *arena, Trainer *trainer, Error *error);
void arena_close(Arena *arena, Queue *queue);

// Iterations count from 1. Call this before an iteration's updates, and the next two after.
void arena_save_previous(const Arena *arena, const Coach *coach, int64_t iteration, Queue *queue);
// Puts the previous weights back unless the new ones beat them.
void arena_gate(Arena *arena, const Coach *coach, int64_t iteration, Queue *queue);
// Plays the fixed opponent and the past networks, then stores this network as one.
void arena_rate(Arena *arena, const Coach *coach, int64_t iteration, Queue *queue);

bool arena_evaluate(Arena *arena, const float *parameters, uint64_t seed, Episode *episodes,
                    const FrameSink *frame_sink, Trainer *trainer, Error *error);

#endif
