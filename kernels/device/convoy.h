// Plays the tapes of many runs at once. On a GPU the tapes match, and each launch serves them all:
// a row of its grid is a run, whose arguments are in a table. On a CPU a thread takes a whole tape.
#ifndef KERNELS_DEVICE_CONVOY_H
#define KERNELS_DEVICE_CONVOY_H

#include "kernels/device/graph.h"
#include "kernels/device/memory.h"
#include "kernels/device/tape.h"

// It starts as zeros, must not move, and can be closed at any stage.
typedef struct Convoy {
    Queue queue;
    const Tape *const *tapes;
    int32_t count;
    Memory memory;
    uint8_t *table; // for each launch, every run's arguments
    struct Leg {
        const struct Convoy *convoy;
        int passage;
        Graph graph;
    } legs[TAPE_PASSAGES];
} Convoy;

// The tapes must last as long as it does.
bool convoy_open(Convoy *convoy, Device *device, bool graphs, const Tape *const *tapes,
                 int32_t count, Error *error);
// Queues one playing of them all.
void convoy_run(Convoy *convoy);
void convoy_close(Convoy *convoy);

#endif
