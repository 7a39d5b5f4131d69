// Batches of environments for tests. Each is closed when its test ends.
#ifndef TESTS_SUPPORT_VEC_ENVS_H
#define TESTS_SUPPORT_VEC_ENVS_H

#include "sim/vec_env.h"
#include "tests/support/harness.h"

// The options of `atari` for cartridges/catch.asm.
#define CATCH                                                                                      \
    "rom: '" CARTRIDGE_FOLDER "/catch.bin', score_addresses: 0x80, lives_address: 0x81, "          \
    "game_over_address: 0x82"

typedef struct {
    EnvConfig env_config;
    Memory memory;
    VecEnv vec_env;
    Queue *queue;
    // On the host, after each call below.
    float *observations;
    StepResult *outcomes;
} TestVecEnv;

// Started with this seed; `options` is YAML. NULL, with t->error filled, if it cannot start.
TestVecEnv *test_vec_env(Test *t, Queue *queue, const char *id, const char *options, int64_t count,
                         uint64_t seed);
bool test_vec_env_step(Test *t, TestVecEnv *s, const HlAction *actions);
// Leaves out the images, which take most of the emulator's time. Not for phases or wrappers.
bool test_vec_env_step_unseen(Test *t, TestVecEnv *s, const HlAction *actions);
bool test_vec_env_restart(Test *t, TestVecEnv *s);
// Host copies of the environment's State, [count].
void *test_vec_env_states(Test *t, const TestVecEnv *s);
// A host copy of the first environment's image, or NULL.
uint8_t *test_vec_env_image(Test *t, TestVecEnv *s);

#endif
