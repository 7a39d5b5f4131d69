// Trainers for tests. Each is closed when its test ends.
#ifndef TESTS_SUPPORT_TRAINERS_H
#define TESTS_SUPPORT_TRAINERS_H

#include "tests/support/harness.h"
#include "train/ppo/ppo.h"

// A test whose body runs with `path` as "fused" and then as "general".
#define ON_BOTH_PATHS(name)                                                                        \
    static void name##_on(Test *t, const char *path);                                              \
    TEST(name) {                                                                                   \
        name##_on(t, "fused");                                                                     \
        name##_on(t, "general");                                                                   \
    }                                                                                              \
    static void name##_on(Test *t, const char *path)

// A started trainer on the queue's device, from the inside of a YAML mapping such as "env: probe".
// NULL, with t->error filled, if it cannot start.
Trainer *test_trainer_for(Test *t, const Queue *where, TrainerMode mode, const char *format, ...)
    PRINTF_LIKE(4);
#define test_trainer(t, where, ...)                                                                \
    test_trainer_for(t, where, (TrainerMode){.trains = true}, __VA_ARGS__)

// Declares `name`. A path that this GPU cannot take skips the rest of the function.
#define TRAINER(name, where, ...)                                                                  \
    Trainer *name = test_trainer(t, where, __VA_ARGS__);                                           \
    SKIP_UNLESS(name || !test_lacks_fused_path(t));                                                \
    CHECK_OK(name)

bool test_lacks_fused_path(const Test *t);

static inline Ppo *ppo_of(const Trainer *trainer) { return trainer->state; }

// As test_fetch, from a trainer's own queue.
void *trainer_fetch(Test *t, Trainer *trainer, const void *device_memory, size_t bytes);

// A host copy of the rollout that the collector holds, in which every pointer is the host's.
Rollout trainer_rollout(Test *t, Trainer *trainer);

// Adds the same noise to any policy's parameters, and gives a host copy of the result, or NULL.
const float *policy_disturb(Test *t, Trainer *trainer, const Policy *policy, float amount);
// That, for PPO's.
const float *trainer_disturb(Test *t, Trainer *trainer, float amount);
// Where a tensor of PPO's policy starts among its parameters. It aborts if there is none.
int64_t tensor_offset(const Trainer *trainer, const char *name);
// Whether every buffer of the two trainers' checkpoints is equal. If not, t->error names one.
bool trainers_equal(Test *t, Trainer *first, Trainer *second);

#endif
