// Loads a policy file and lets it play an environment, of any spaces. Prints the return of each
// instance's first episode. A deployment would take its observations from elsewhere.
//
//   act runs/first/policy.safetensors CartPole-v1 [OPTION=VALUE ...]
#include <hotloop/hotloop.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 8 };

static bool play(HlPolicy *policy, HlEnvs *envs, float *returns, HlError *error) {
    const HlSpaces *spaces = hl_policy_spaces(policy);
    size_t number = hl_observation_is_bytes(spaces) ? 1 : sizeof(float);
    void *observations = calloc(COUNT, number * hl_observation_size(spaces));
    uint8_t *masks = calloc(COUNT, hl_mask_size(spaces) + 1);
    float *actions = calloc(COUNT, sizeof(float) * hl_action_size(spaces)), rewards[COUNT];
    bool terminated[COUNT], truncated[COUNT], starts[COUNT] = {false}, over[COUNT] = {false};

    *error = (HlError){HL_ERROR_RUNTIME, "out of memory"};
    bool ok =
        observations && masks && actions && hl_envs_reset(envs, 0, observations, masks, error);
    for (int left = COUNT; ok && left > 0;) {
        ok = hl_policy_act(policy, observations, masks, starts, false, actions, error) &&
             hl_envs_step(envs, actions, observations, masks, rewards, terminated, truncated, NULL,
                          error) &&
             hl_policy_reward(policy, rewards, error); // IMPALA's policies look at it
        for (int i = 0; ok && i < COUNT; i++) {
            starts[i] = terminated[i] || truncated[i]; // a recurrent policy must be told
            if (over[i]) continue;
            returns[i] += rewards[i];
            over[i] = starts[i];
            left -= over[i];
        }
    }
    free(observations);
    free(masks);
    free(actions);
    return ok;
}

int main(int argc, char **argv) {
    if (argc < 3) {
        fprintf(stderr, "usage: act POLICY ENV [OPTION=VALUE ...]\n");
        return 2;
    }
    const char *const *options = (const char *const *)argv + 3; // argv ends with NULL
    HlError error;
    HlPolicy *policy = hl_policy_open(argv[1], COUNT, 0, "auto", 1, &error);
    HlEnvs *envs = policy ? hl_envs_open(argv[2], options, COUNT, "auto", 1, &error) : NULL;
    bool fits = envs && hl_spaces_equal(hl_policy_spaces(policy), hl_envs_spaces(envs));
    if (envs && !fits) error = (HlError){HL_ERROR_INPUT, "the policy is for other spaces"};

    float returns[COUNT] = {0};
    bool ok = fits && play(policy, envs, returns, &error);
    hl_envs_close(envs);
    hl_policy_close(policy);
    if (!ok) {
        fprintf(stderr, "%s\n", error.message);
        return error.kind;
    }
    for (int i = 0; i < COUNT; i++) printf("%.9g\n", returns[i]);
    return 0;
}
