// What is deployed: the network, and the statistics that scale its inputs.
#ifndef TRAIN_POLICY_POLICY_H
#define TRAIN_POLICY_POLICY_H

#include "kernels/rl/normalizer.h"
#include "sim/env_config.h"
#include "train/policy/design.h"

typedef struct {
    const EnvConfig *env_config;
    const PolicyDesign *design;
    ActorCritic network;
    ObsNormalizer normalizer;
    RunningMeanStd *observations; // [inputs], on the device; NULL without norm_obs
    RunningMeanStd *returns;      // one, on the device; NULL without norm_reward
} Policy;

bool policy_plan(Policy *policy, const EnvConfig *env_config, const PolicyDesign *design,
                 Memory *memory, Error *error);
int64_t policy_parameters(const Policy *policy);

// Of an input, without norm_obs.
static inline int32_t policy_divisor(const Policy *policy) {
    return policy->env_config->obs.bytes && !policy->design->raw_bytes ? 255 : 1;
}

// Fresh statistics, and with `weights` the first weights of this seed.
bool policy_start(const Policy *policy, Queue *queue, bool weights, uint64_t seed, Error *error);

// Merges `count` observations with these moments, unless they are NULL, and renews the scaler.
void policy_rescale(const Policy *policy, Queue *queue, const Moments *moments, int64_t count);

// Starts the statistics anew of whatever has never varied. Were it to vary from now on, it would be
// magnified thousands of times, and for as long as the run had lasted.
bool policy_forget_constants(const Policy *policy, Queue *queue, Error *error);

// docs/run-folder.md gives the format. `config` is the resolved configuration.
bool policy_save(const Policy *policy, const json_t *config, Queue *queue, const char *path,
                 Error *error);
bool policy_load(const Policy *policy, const json_t *config, Queue *queue, const char *path,
                 Error *error);

// Two parts of the above.
bool policy_lay_out(ActorCritic *network, const EnvConfig *env_config, const PolicyDesign *design,
                    Error *error);
void policy_draw_weights(const Policy *policy, uint64_t seed, float *parameters);

#endif
