// Batches of environments for tests. Each is closed when its test ends.
#ifndef TESTS_SIMS_H
#define TESTS_SIMS_H

#include "sim/sim.h"
#include "tests/harness.h"

// The options of `atari` for cartridges/catch.asm.
#define CATCH                                                                                      \
    "rom: '" CARTRIDGE_FOLDER "/catch.bin', score_addresses: 0x80, lives_address: 0x81, "          \
    "game_over_address: 0x82"

typedef struct {
    Task task;
    Memory memory;
    Sim sim;
    Queue *queue;
    // On the host, after each call below.
    float *views;
    Outcome *outcomes;
} TestSim;

// Started with this seed; `options` is YAML. NULL, with t->error filled, if it cannot start.
TestSim *test_sim(Test *t, Queue *queue, const char *id, const char *options, int64_t count,
                  uint64_t seed);
bool test_sim_step(Test *t, TestSim *s, const HlAction *actions);
// Leaves out the pictures, which take most of the emulator's time. Not for phases or wrappers.
bool test_sim_step_unseen(Test *t, TestSim *s, const HlAction *actions);
bool test_sim_restart(Test *t, TestSim *s);
// Host copies of the environment's State, [count].
void *test_sim_states(Test *t, const TestSim *s);
// A host copy of the first environment's picture, or NULL.
uint8_t *test_sim_picture(Test *t, TestSim *s);

#endif
