// Environments under random actions. A light one stores every step's outputs in one launch, and any
// other takes its steps through the batch.
#ifndef SIM_ROAMING_H
#define SIM_ROAMING_H

#include "kernels/device/graph.h"
#include "sim/sim.h"

// It starts as zeros, must not move, and can be closed at any stage.
typedef struct {
    Task task;
    Sim sim;
    Queue queue;
    Memory memory;
    RoamArgs args;
    uint64_t *clocks; // [envs]: the steps that a heavy one has taken
    Graph graph;
} Roaming;

bool roaming_open(Roaming *roaming, Device *device, const char *id, const json_t *options,
                  int64_t envs, int32_t steps, Error *error);
// Queues `steps` steps of every environment.
void roaming_play(Roaming *roaming);
void roaming_close(Roaming *roaming);

#endif
