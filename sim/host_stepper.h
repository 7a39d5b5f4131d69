// Random play in a batch of environments, watched from the host, for finding an environment's
// faults.
#ifndef SIM_HOST_STEPPER_H
#define SIM_HOST_STEPPER_H

#include "sim/vec_env.h"

// It starts as zeros, must not move, and can be closed at any stage.
typedef struct {
    EnvConfig env_config; // borrowed, with a margin after the observation and after the mask
    int32_t observed_bytes, mask_bytes;
    Queue queue;
    Memory memory;
    VecEnv vec_env;
    float *rows; // on the device: a spare one, and then the observations
    int64_t envs, steps;
    // On the host.
    uint8_t *observations;
    HlAction *actions;
    StepResult *outcomes; // of the latest step
} HostStepper;

bool stepper_open(HostStepper *stepper, const EnvConfig *env_config, Device *device, int64_t envs,
                  Error *error);
void stepper_close(HostStepper *stepper);

static inline size_t stepper_row_bytes(const HostStepper *stepper) {
    return 4 * (size_t)obs_stride(&stepper->env_config.obs);
}

static inline const float *stepper_obs(const HostStepper *stepper, int64_t env) {
    return (const float *)(stepper->observations + (size_t)env * stepper_row_bytes(stepper));
}

// Observes into memory that was filled with this byte, and leaves `observations`.
bool stepper_observe(HostStepper *stepper, uint8_t filling, Error *error);
// Draws legal actions for the observations. Gives an environment that has none, or else -1.
int64_t stepper_choose(HostStepper *stepper);
// Leaves `outcomes`. An environment that ends stays as it is until stepper_restart.
bool stepper_step(HostStepper *stepper, const HlAction *actions, Error *error);
void stepper_restart(HostStepper *stepper);

// A new copy of every slot, or NULL.
uint8_t *stepper_fetch_instances(HostStepper *stepper, Error *error);
// Starts the first episodes again, but resets these states and not zeros. It changes `instances`.
bool stepper_reset_from(HostStepper *stepper, uint8_t *instances, Error *error);

#endif
