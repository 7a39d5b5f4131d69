// On a CPU, a core passes a tile of members through the network that they share, with a member in
// each lane of its vectors. shared_network.cuh gives the method.
#ifndef KERNELS_EVOLVE_SHARED_TILE_H
#define KERNELS_EVOLVE_SHARED_TILE_H

#include "kernels/evolve/shared_network.h"

enum { TILE_SEATS = 64, TILE_TRIALS = 128 }; // at once, and for each index of a launch

enum {
    SHARED_MAX_FACTORS = SHARED_INPUTS + 4 * SHARED_HIDDEN + SHARED_OUTPUTS + SHARED_LAYERS,
    SHARED_MAX_WORDS = SHARED_INPUTS + SHARED_OUTPUTS / 4 // of a view
};

// It lives in a worker's scratch memory. The seats that play are the first ones.
typedef struct {
    _Alignas(64) float x[2][SHARED_INPUTS * TILE_SEATS]; // a layer's inputs and its outputs
    float biases[SHARED_LAYERS][SHARED_HIDDEN][TILE_SEATS];
    float factors[SHARED_MAX_FACTORS][TILE_SEATS], sigmas[TILE_SEATS];
    float views[TILE_SEATS * SHARED_MAX_WORDS];
    HlAction actions[TILE_SEATS * SHARED_OUTPUTS];
    Outcome outcomes[TILE_SEATS];
    uint64_t seeds[TILE_SEATS];
    int64_t indices[TILE_SEATS], trials[TILE_SEATS];
    bool acts[TILE_SEATS];
} SharedTile;

void shared_tile_open(SharedTile *tile, const SharedNetwork *a);
// Gives a seat its trial's noise and streams.
void shared_tile_seat(SharedTile *tile, const SharedNetwork *a, int32_t seat, int64_t trial);
void shared_tile_move(SharedTile *tile, const SharedNetwork *a, int32_t to, int32_t from);
// From the views of the first seats to their actions.
void shared_tile_act(SharedTile *tile, const SharedNetwork *a, int32_t seats);

#endif
