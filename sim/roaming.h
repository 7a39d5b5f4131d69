// Light environments under random actions, with every step's outputs stored.
#ifndef SIM_ROAMING_H
#define SIM_ROAMING_H

#include "sim/sim.h"

// It starts as zeros, must not move, and can be closed at any stage.
typedef struct {
    Task task;
    Sim sim;
    Queue queue;
    Memory memory;
    RoamArgs args;
} Roaming;

bool roaming_open(Roaming *roaming, Device *device, const char *id, const json_t *options,
                  int64_t envs, int32_t steps, Error *error);
// Queues `steps` steps of every environment, in one launch.
void roaming_play(Roaming *roaming);
void roaming_close(Roaming *roaming);

#endif
