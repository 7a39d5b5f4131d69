// Batches of the first-person levels, followed by tests/lab_reference.c.
#ifndef TESTS_LABS_H
#define TESTS_LABS_H

#include <stdio.h>

#include "tests/lab_player.h"
#include "tests/sims.h"

static inline const char *lab_id(bool arena) {
    return arena ? "seekavoid_arena_01" : "rooms_keys_doors_puzzle";
}

static inline TestSim *lab_sim(Test *t, Queue *queue, bool arena, int width, int height,
                               int repeats, int count) {
    char options[100];
    snprintf(options, sizeof options, "{width: %d, height: %d, num_action_repeats: %d}", width,
             height, repeats);
    return test_sim(t, queue, lab_id(arena), options, count, 1);
}

// Replaces an environment's state.
static inline bool lab_place(Test *t, TestSim *s, int env, const Lab *state) {
    char *slot = (char *)s->sim.batch.slots + env * s->task.environment->slot_size;
    return queue_upload(s->queue, slot, state, sizeof *state, &t->error);
}

// The reference's view of each environment, [count], just after a reset.
static inline Tour *lab_tours(Test *t, const TestSim *s, bool arena) {
    const Lab *states = test_sim_states(t, s);
    Tour *tours = test_allocate(t, sizeof *tours * s->sim.batch.count);
    for (int i = 0; i < s->sim.batch.count; i++) tour_start(&tours[i], arena, &states[i]);
    return tours;
}

#endif
