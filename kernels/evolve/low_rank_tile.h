// The CPU's forward pass under noise of rank 1: a core takes a tile of members through the mean's
// weights, with a member in each vector lane. low_rank.cuh gives the method.
#ifndef KERNELS_EVOLVE_LOW_RANK_TILE_H
#define KERNELS_EVOLVE_LOW_RANK_TILE_H

#include "kernels/evolve/low_rank.h"

enum { TILE_SLOTS = 64, TILE_JOBS = 128 }; // slots in a tile; jobs for each index of a launch

// It lives in a worker's scratch memory, and its arrays follow. The active slots come first.
typedef struct {
    float *x[2];                    // a layer's inputs and its outputs: [units][slots]
    float *biases[LOW_RANK_LAYERS]; // [outputs][TILE_SLOTS]
    float (*factors)[TILE_SLOTS];
    float *observations;
    HlAction *actions;
    uint32_t *signs; // of one pair
    _Alignas(64) float sigmas[TILE_SLOTS];
    StepResult outcomes[TILE_SLOTS];
    uint64_t seeds[TILE_SLOTS];
    int64_t indices[TILE_SLOTS], jobs[TILE_SLOTS];
    bool acts[TILE_SLOTS];
} LowRankTile;

// With its arrays; a multiple of 64.
int64_t low_rank_tile_bytes(const LowRankEpisodes *a);
void low_rank_tile_open(LowRankTile *tile, const LowRankEpisodes *a);
// Gives a slot its job's noise and random streams.
void low_rank_tile_slot(LowRankTile *tile, const LowRankEpisodes *a, int32_t slot, int64_t job);
void low_rank_tile_move(LowRankTile *tile, const LowRankEpisodes *a, int32_t to, int32_t from);
// Computes the actions of the first `slots` slots from their observations.
void low_rank_tile_act(LowRankTile *tile, const LowRankEpisodes *a, int32_t slots);

#endif
