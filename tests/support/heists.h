// Batches of heists, played in step with tests/reference/heist.c.
#ifndef TESTS_SUPPORT_HEISTS_H
#define TESTS_SUPPORT_HEISTS_H

#include <stdio.h>

#include "sim/envs/heist/state.h"
#include "tests/reference/heist.h"
#include "tests/support/vec_envs.h"

typedef struct {
    TestVecEnv *vec_env;
    int count;
    Burglary *references;
    HlAction *actions; // for the next step
    float *rewards;    // that the references paid for the last
} Heists;

// Levels first, first + 1, ...; `more` is further options. No VecEnv if it cannot start.
static inline Heists heists_start(Test *t, const char *mode, int first, int count,
                                  const char *more) {
    char options[200];
    snprintf(options, sizeof options,
             "{distribution_mode: %s, start_level: %d, numbered_levels: true, %s}", mode, first,
             more);
    Heists h = {test_vec_env(t, t->queue, "heist", options, count, 0), count,
                test_allocate(t, sizeof(Burglary) * count),
                test_allocate(t, sizeof(HlAction) * count),
                test_allocate(t, sizeof(float) * count)};
    for (int i = 0; i < count; i++) burglary_start(&h.references[i], mode, (uint32_t)(first + i));
    return h;
}

static inline bool heists_step(Test *t, Heists *h, bool observed) {
    for (int i = 0; i < h->count; i++)
        h->rewards[i] = burglary_step(&h->references[i], h->actions[i].choice);
    return (observed ? test_vec_env_step : test_vec_env_step_unseen)(t, h->vec_env, h->actions);
}

static inline const Heist *heists_fetch(Test *t, const TestVecEnv *s) {
    return test_vec_env_states(t, s);
}

#endif
