// A batch of environments on a device: the one interface through which algorithms step them.
#ifndef SIM_VEC_ENV_H
#define SIM_VEC_ENV_H

#include "sim/env_config.h"

enum { VEC_ENV_MAX_TABLES = 8 };

// What a family keeps on the device. The batches of one task in one memory plan share it.
typedef struct {
    void *given, *made; // bytes from the host, and what its kernels make of them
    bool ready;
} SharedEnvData;

typedef struct VecEnv {
    const EnvConfig *env_config;
    bool scores; // set before it opens, where its episodes are an evaluation's
    bool whole;  // set as it opens, where its episodes must play to their own end
    EnvBatch batch;
    uint8_t *options; // on the device, as are the rest
    float *tables[VEC_ENV_MAX_TABLES];
    SharedEnvData own_shared_data, *shared_data;
    Wrappers wrappers;
    float *frames;  // under a stack of floats, the environment's own observations
    Buffer *stacks; // then that of the batch's observations, which is state too; or NULL
    uint8_t *image; // [height][width][3], if it was planned
} VecEnv;

// Returns the buffer of the environments' state, which a trainer saves.
Buffer *vec_env_plan(VecEnv *vec_env, const EnvConfig *env_config, int64_t count, Memory *memory);
void vec_env_plan_image(VecEnv *vec_env, Memory *memory);
// For a family's `plan`.
void vec_env_plan_shared_data(VecEnv *vec_env, const void *given, size_t given_bytes,
                              size_t made_bytes, Memory *memory);
// After the plan is committed.
bool vec_env_open(VecEnv *vec_env, Queue *queue, Error *error);

// Starts environments first, first + 1, ... of a seed afresh, and leaves their observations.
void vec_env_start(VecEnv *vec_env, Queue *queue, uint64_t seed, int64_t first);
// Starts those whose origins say so.
void vec_env_start_slots(const VecEnv *vec_env, Queue *queue);
void vec_env_observe(const VecEnv *vec_env, Queue *queue);
// Plays batch.actions, and leaves outcomes and observations. The observation after an ending is the
// final one.
void vec_env_step(const VecEnv *vec_env, Queue *queue);
// Resets the environments that have just ended, and leaves their new observations.
void vec_env_restart(const VecEnv *vec_env, Queue *queue);
// Draws the first environment into `image`.
void vec_env_draw(const VecEnv *vec_env, Queue *queue);

#endif
