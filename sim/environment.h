// What the rest of hotloop knows of an environment.
#ifndef SIM_ENVIRONMENT_H
#define SIM_ENVIRONMENT_H

#include "kernels/rl/batch.h"

// One team draws the first environment of a batch.
typedef struct {
    Batch batch;
    uint8_t *pixels;
    int32_t width, height;
} DrawArgs;

enum { DRAW_LANES = 256 };

// An item for each environment, which takes `steps` steps with random actions.
typedef struct {
    Batch batch;
    HlActionSpace space;
    int32_t steps;
    float *views; // [steps][envs][view_stride]
    float *rewards;
    uint8_t *ends;
} RoamArgs;

#if !HL_GPU
#include "kernels/rl/batch_kernels.h"

typedef struct {
    const HlOption *options;
    size_t options_size, state_size, slot_size; // a slot starts with its state
    void (*describe)(const void *options, HlSpec *spec);
    void (*info)(const void *options, const void *slot, const HlInfo *out); // may be NULL
    const char *const *statistics;                                          // their names
    int32_t statistic_count;
    bool byte_observations, masks, keeps_state;
    BatchKernels kernels;
    const Kernel *draw; // may be NULL
    const Kernel *roam; // NULL for a heavy environment
} Environment;

typedef struct {
    const char *id;
    const Environment *environment;
    int32_t time_limit; // replaces the environment's own, unless it is 0
    const char *summary;
} Registration;

// Ends with zeros. A program that defines its own takes the place of the built-in one.
extern const Registration sim_registry[];
#endif

#endif
