// Batches of the first-person levels, followed by tests/reference/lab.c.
#ifndef TESTS_SUPPORT_LABS_H
#define TESTS_SUPPORT_LABS_H

#include <stdio.h>

#include "tests/support/lab_player.h"
#include "tests/support/vec_envs.h"

static inline const char *lab_id(bool arena) {
    return arena ? "seekavoid_arena_01" : "rooms_keys_doors_puzzle";
}

static inline TestVecEnv *lab_vec_env(Test *t, Queue *queue, bool arena, int width, int height,
                                      int repeats, int count) {
    char options[100];
    snprintf(options, sizeof options, "{width: %d, height: %d, num_action_repeats: %d}", width,
             height, repeats);
    return test_vec_env(t, queue, lab_id(arena), options, count, 1);
}

// Replaces an environment's state.
static inline bool lab_place(Test *t, TestVecEnv *s, int env, const Lab *state) {
    char *instance =
        (char *)s->vec_env.batch.instances + env * s->env_config.environment->instance_size;
    return queue_upload(s->queue, instance, state, sizeof *state, &t->error);
}

// The reference's view of each environment, [count], just after a reset.
static inline Tour *lab_tours(Test *t, const TestVecEnv *s, bool arena) {
    const Lab *states = test_vec_env_states(t, s);
    Tour *tours = test_allocate(t, sizeof *tours * s->vec_env.batch.count);
    for (int i = 0; i < s->vec_env.batch.count; i++) tour_start(&tours[i], arena, &states[i]);
    return tours;
}

#endif
