// Chooses the first-person level from the environment's id.
#include "sim/envs/hooks.h"

#include <string.h>

#include "sim/envs/lab/state.h"

static bool choose_level(EnvConfig *env_config, const char *prefix, bool preprocesses,
                         Error *error) {
    (void)prefix, (void)preprocesses, (void)error;
    LabOptions *options = env_config->options;
    options->level =
        strcmp(env_config->registration->id, LAB_ARENA_ID) == 0 ? LAB_ARENA : LAB_PUZZLE;
    env_config->earliest_truncation = lab_steps(options);
    return true;
}

const EnvHostHooks lab_hooks = {
    .open = choose_level, .scores_sampled = true, .clips_rewards = true};
