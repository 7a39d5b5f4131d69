// libhotloop: train, step environments, and act with a saved policy. docs/library.md explains it.
//
// A function that can fail returns false, NULL or HL_TRAINING_FAILED, and fills `error` unless that
// is NULL. Arrays are dense, in the host's memory, and the caller's. A handle serves one thread at
// a time. `device` is auto, cpu, cuda or cuda:N, and NULL means auto. `threads` is how many a CPU
// may use, the caller's included; 0 means every core.
#ifndef HOTLOOP_HOTLOOP_H
#define HOTLOOP_HOTLOOP_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// Such as "0.1.0": that of the library which is loaded.
const char *hl_version(void);

// The command line's exit codes.
enum { HL_ERROR_RUNTIME = 1, HL_ERROR_INPUT = 2 };

// The only struct that a program allocates. It will never change.
typedef struct {
    int32_t kind;
    char message[1024];
} HlError;

// Training

typedef enum { HL_TRAINING_FAILED, HL_TRAINING_STOPPED, HL_TRAINING_FINISHED } HlTraining;

// Lasts as long as the call that it is given to.
typedef struct HlProgress HlProgress;

// `name` is steps, seconds, mean_return, fraction (of the budget), eval/mean_reward, or one of the
// algorithm's own columns of progress.csv. NaN if it has no value.
double hl_progress_value(const HlProgress *progress, const char *name);

// Is called on the thread that trains: for each row of progress.csv, up to ten times a second
// between rows, and with the final state. After a false, the run saves and stops.
typedef bool HlProgressCallback(void *context, const HlProgress *progress);

// As `hotloop train CONFIG SETTINGS... --out FOLDER --continue`: starts the run, resumes it, or
// finds it finished. With a NULL `config`, as `hotloop train --resume FOLDER SETTINGS...`.
// `settings` are KEY=VALUE, and end with NULL. They may be NULL, and so may `callback`. A NULL
// `device` is the configuration's.
HlTraining hl_train(const char *config, const char *const *settings, const char *folder,
                    const char *device, int32_t threads, HlProgressCallback *callback,
                    void *context, HlError *error);

// Spaces

// What one instance observes and does. It lasts as long as the handle that it came from.
typedef struct HlSpaces HlSpaces;

// An observation is so many floats, or so many uint8_t.
int32_t hl_observation_size(const HlSpaces *spaces);
bool hl_observation_is_bytes(const HlSpaces *spaces);
// Its length along an axis, from 0; past the last axis, 0.
int32_t hl_observation_shape(const HlSpaces *spaces, int32_t axis);

// An action is so many floats. Each is a choice, counted from 0, or a continuous value.
int32_t hl_action_size(const HlSpaces *spaces);
// 0 for a continuous value.
int32_t hl_action_choices(const HlSpaces *spaces, int32_t component);
// Both ends belong to the range. NaN if there is no such component.
float hl_action_low(const HlSpaces *spaces, int32_t component);
float hl_action_high(const HlSpaces *spaces, int32_t component);

// A mask is so many bytes: one for each choice of each component in turn, 0 where it is illegal.
int32_t hl_mask_size(const HlSpaces *spaces);

// Whether a policy with the one can play an environment with the other.
bool hl_spaces_equal(const HlSpaces *first, const HlSpaces *second);

// Environments

typedef struct HlEnvs HlEnvs;

// `count` instances of what `env` names in a configuration. `options` are OPTION=VALUE, and end
// with NULL; they may be NULL.
HlEnvs *hl_envs_open(const char *env, const char *const *options, int32_t count, const char *device,
                     int32_t threads, HlError *error);
void hl_envs_close(HlEnvs *envs); // takes NULL
const HlSpaces *hl_envs_spaces(const HlEnvs *envs);

// In these two, each array has a row for every instance, and any output may be NULL.
bool hl_envs_reset(HlEnvs *envs, uint64_t seed, void *observations, uint8_t *masks, HlError *error);
// An instance whose episode ends starts the next at once, and `observations` and `masks` show that
// one. `final_observations` are those from before any such restart. If an action is outside its
// range or illegal, no instance steps.
bool hl_envs_step(HlEnvs *envs, const float *actions, void *observations, uint8_t *masks,
                  float *rewards, bool *terminated, bool *truncated, void *final_observations,
                  HlError *error);

// Policies

typedef struct HlPolicy HlPolicy;

// A policy file, to act for `count` instances. It needs nothing but that file. `seed` fixes sampled
// actions and whatever is random in a brain.
HlPolicy *hl_policy_open(const char *path, int32_t count, uint64_t seed, const char *device,
                         int32_t threads, HlError *error);
void hl_policy_close(HlPolicy *policy); // takes NULL
const HlSpaces *hl_policy_spaces(const HlPolicy *policy);

// From raw observations to actions within their range: the likeliest, or if `sampled` random ones.
// With NULL `masks` every choice is legal. `starts` marks the instances whose observation is the
// first of an episode, which forget the last; NULL marks none. In the first call, all start.
bool hl_policy_act(HlPolicy *policy, const void *observations, const uint8_t *masks,
                   const bool *starts, bool sampled, float *actions, HlError *error);
// What the last actions earned, for the next call of hl_policy_act. IMPALA's policies look at it,
// and take 0 where they are not told.
bool hl_policy_reward(HlPolicy *policy, const float *rewards, HlError *error);

#ifdef __cplusplus
}
#endif

#endif
