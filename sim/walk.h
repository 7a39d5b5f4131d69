// Random play in a batch of environments, watched from the host, for finding an environment's
// faults.
#ifndef SIM_WALK_H
#define SIM_WALK_H

#include "sim/sim.h"

// It starts as zeros, must not move, and can be closed at any stage.
typedef struct {
    Task task; // borrowed, with a margin after the observation and after the mask
    int32_t observed_bytes, mask_bytes;
    Queue queue;
    Memory memory;
    Sim sim;
    float *rows; // on the device: a spare one, and then the views
    int64_t envs, steps;
    // On the host.
    uint8_t *views;
    HlAction *actions;
    Outcome *outcomes; // of the latest step
} Walk;

bool walk_open(Walk *walk, const Task *task, Device *device, int64_t envs, Error *error);
void walk_close(Walk *walk);

static inline size_t walk_row_bytes(const Walk *walk) {
    return 4 * (size_t)view_stride(&walk->task.view);
}

static inline const float *walk_view(const Walk *walk, int64_t env) {
    return (const float *)(walk->views + (size_t)env * walk_row_bytes(walk));
}

// Observes into memory that was filled with this byte, and leaves `views`.
bool walk_look(Walk *walk, uint8_t filling, Error *error);
// Draws legal actions for the views. Gives an environment that has none, or else -1.
int64_t walk_choose(Walk *walk);
// Leaves `outcomes`. An environment that ends stays as it is until walk_restart.
bool walk_step(Walk *walk, const HlAction *actions, Error *error);
void walk_restart(Walk *walk);

// A new copy of every slot, or NULL.
uint8_t *walk_fetch_slots(Walk *walk, Error *error);
// Starts the first episodes again, but resets these states and not zeros. It changes `slots`.
bool walk_reset_from(Walk *walk, uint8_t *slots, Error *error);

#endif
