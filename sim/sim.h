// A batch of environments on a device: the one interface through which algorithms step them.
#ifndef SIM_SIM_H
#define SIM_SIM_H

#include "sim/task.h"

enum { SIM_MAX_TABLES = 8 };

typedef struct {
    const Task *task;
    Batch batch;
    uint8_t *options; // on the device, as are the rest
    float *tables[SIM_MAX_TABLES];
    Wrappers wrappers;
    uint8_t *picture; // [height][width][3], if it was planned
} Sim;

// Returns the buffer of the environments' state, which a trainer saves.
Buffer *sim_plan(Sim *sim, const Task *task, int64_t count, Memory *memory);
void sim_plan_picture(Sim *sim, Memory *memory);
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
