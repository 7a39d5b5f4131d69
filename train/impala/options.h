// IMPALA's settings, under the names of scalable_agent's flags.
#ifndef TRAIN_IMPALA_OPTIONS_H
#define TRAIN_IMPALA_OPTIONS_H

#include "train/policy/design.h"
#include "train/run/trainer.h"

typedef enum { NETWORK_SHALLOW, NETWORK_DEEP } ImpalaNetwork;

typedef struct {
    int64_t total_environment_frames;
    int32_t num_actors, batch_size, unroll_length, reward_clipping, stats_window_size;
    float entropy_cost, baseline_cost, discounting, learning_rate, decay, momentum, epsilon;
    int32_t network, core_size;
    bool layer_norm;
    PolicyDesign design;
} ImpalaOptions;

extern const HlOption impala_options[];

extern const AlgorithmConfig impala_dialect;

#endif
