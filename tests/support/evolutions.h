// Evolutions whose episodes a test plays and inspects. These abort if the device fails.
#ifndef TESTS_SUPPORT_EVOLUTIONS_H
#define TESTS_SUPPORT_EVOLUTIONS_H

#include "tests/support/trainers.h"
#include "train/es/es.h"

// NeuroEvolution-CTRNN's settings for heist, with `runner` inside episode_runner.
#define UPSTREAM_HEIST(runner)                                                                     \
    "environment: 'procgen:procgen-heist-v0', episode_runner: {" runner "}"
#define UPSTREAM_CTRNN(neurons, w_base)                                                            \
    "{type: CTRNN, number_neurons: " #neurons ", neuron_activation: relu, delta_t: 0.05, "         \
    "v_mask: logarithmic, v_mask_param: 8, w_mask: logarithmic, w_mask_param: " #w_base ", "       \
    "t_mask: logarithmic, t_mask_param: 4}"
#define UPSTREAM_CNN_CTRNN                                                                         \
    "{type: CNN_CTRNN, use_bias: false, ctrnn_conf: " UPSTREAM_CTRNN(15, 8) "}"

static inline Es *es_of(const Trainer *trainer) { return trainer->state; }

// Host copies, as of the latest es_begin: the genomes [size][length], and where a job starts.
const float *evolution_members(Test *t, Trainer *trainer);
RngKey evolution_origin(Test *t, Trainer *trainer, int64_t job);

// Plays a generation without learning from it, and gives a host copy of its episodes.
const Episode *evolution_play(Test *t, Trainer *trainer);
// The same episodes, as the brains of tests/reference/brain.h play them on the host.
const Episode *evolution_replay(Test *t, Trainer *trainer);

// The continuous action that an output stands for.
double evolution_value(const Trainer *trainer, double output, double low, double high);

// Whether both play the same episodes, to the bit. If not, t->error names one.
bool evolutions_agree(Test *t, Trainer *first, Trainer *second);

#endif
