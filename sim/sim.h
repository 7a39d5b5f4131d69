// A batch of environments on a device: the one interface through which algorithms step them.
#ifndef SIM_SIM_H
#define SIM_SIM_H

#include "sim/task.h"

enum { SIM_MAX_TABLES = 8 };

// What a family keeps on the device. The batches of one task in one memory plan share it.
typedef struct {
    void *given, *made; // bytes from the host, and what its kernels make of them
    bool ready;
} Depot;

typedef struct Sim {
    const Task *task;
    bool scores; // set before it opens, where its episodes are an evaluation's
    bool whole;  // set as it opens, where its episodes must play to their own end
    Batch batch;
    uint8_t *options; // on the device, as are the rest
    float *tables[SIM_MAX_TABLES];
    Depot own_depot, *depot;
    Wrappers wrappers;
    float *frames;    // under a stack of floats, the environment's own views
    Buffer *stacks;   // then that of the batch's views, which is state too; or NULL
    uint8_t *picture; // [height][width][3], if it was planned
} Sim;

// Returns the buffer of the environments' state, which a trainer saves.
Buffer *sim_plan(Sim *sim, const Task *task, int64_t count, Memory *memory);
void sim_plan_picture(Sim *sim, Memory *memory);
// For a family's `plan`.
void sim_plan_depot(Sim *sim, const void *given, size_t given_bytes, size_t made_bytes,
                    Memory *memory);
// After the plan is committed.
bool sim_open(Sim *sim, Queue *queue, Error *error);

// Starts environments first, first + 1, ... of a seed afresh, and leaves their views.
void sim_start(Sim *sim, Queue *queue, uint64_t seed, int64_t first);
// Starts those whose origins say so.
void sim_start_seats(const Sim *sim, Queue *queue);
void sim_observe(const Sim *sim, Queue *queue);
// Plays batch.actions, and leaves outcomes and views. The view after an ending is the final one.
void sim_step(const Sim *sim, Queue *queue);
// Resets the environments that have just ended, and leaves their new views.
void sim_restart(const Sim *sim, Queue *queue);
// Draws the first environment into `picture`.
void sim_draw(const Sim *sim, Queue *queue);

#endif
