#include <stdlib.h>
#include <string.h>

#include "base/config.h"
#include "library/call.h"
#include "library/handle_context.h"

struct HlEnvs {
    HandleContext context; // holds the observations that the next actions respond to
    VecEnv vec_env;
    StepResult *outcomes; // on the host
    bool started;
};

static bool open_env(EnvConfig *env_config, const char *env, Assignments options, Error *error) {
    json_t *given = json_object();
    bool ok = true;
    for (int i = 0; ok && i < options.count; i++)
        ok = config_assign(given, options.items[i], error);
    ok = ok && env_config_open(env_config, env, given, "", error);
    json_decref(given);
    return ok;
}

static bool open_vec_env(HlEnvs *envs, Error *error) {
    HandleContext *s = &envs->context;
    vec_env_plan(&envs->vec_env, &s->spaces.env_config, s->count, &s->memory);
    if (!memory_commit(&s->memory, &s->queue, error) || !context_start(s, error) ||
        !vec_env_open(&envs->vec_env, &s->queue, error))
        return false;
    envs->outcomes = calloc((size_t)s->count, sizeof *envs->outcomes);
    return envs->outcomes || FAIL_RUNTIME(error, "out of memory");
}

HlEnvs *hl_envs_open(const char *env, const char *const *options, int32_t count, const char *device,
                     int32_t threads, HlError *error) {
    Call call;
    Error *cause = &call.error;
    HlEnvs *envs = NULL;
    bool ok = call_begin(&call) && CALL_NEEDS(env, cause) &&
              ((envs = calloc(1, sizeof *envs)) || FAIL_RUNTIME(cause, "out of memory")) &&
              context_open(&envs->context, count, device, threads, cause) &&
              open_env(&envs->context.spaces.env_config, env, call_assignments(options), cause) &&
              open_vec_env(envs, cause);
    if (!ok) hl_envs_close(envs);
    call_end(&call, ok, error);
    return ok ? envs : NULL;
}

void hl_envs_close(HlEnvs *envs) {
    if (!envs) return;
    context_close(&envs->context);
    env_config_close(&envs->context.spaces.env_config);
    free(envs->outcomes);
    free(envs);
}

const HlSpaces *hl_envs_spaces(const HlEnvs *envs) { return &envs->context.spaces; }

static bool fetch_observations(HlEnvs *envs, Error *error) {
    HandleContext *s = &envs->context;
    return queue_download(&s->queue, s->observations, envs->vec_env.batch.observations,
                          s->obs_bytes, error);
}

static void hand_out_observations(const HandleContext *s, uint8_t *observations, uint8_t *masks) {
    size_t bytes = spaces_observation_bytes(&s->spaces), choices = (size_t)hl_mask_size(&s->spaces);
    for (int64_t i = 0; observations && i < s->count; i++)
        memcpy(observations + i * bytes, context_obs(s, i), bytes);
    for (int64_t i = 0; masks && i < s->count; i++) {
        const uint8_t *legal = obs_mask(&s->spaces.env_config.obs, context_obs(s, i));
        for (size_t k = 0; k < choices; k++) *masks++ = !legal || legal[k];
    }
}

bool hl_envs_reset(HlEnvs *envs, uint64_t seed, void *observations, uint8_t *masks,
                   HlError *error) {
    Call call;
    bool ok = call_begin(&call) && CALL_NEEDS(envs, &call.error);
    if (ok) {
        vec_env_start(&envs->vec_env, &envs->context.queue, seed, 0);
        ok = envs->started = fetch_observations(envs, &call.error);
    }
    if (ok) hand_out_observations(&envs->context, observations, masks);
    return call_end(&call, ok, error);
}

static bool take_action(const HlSpaces *spaces, const float *given, const uint8_t *legal,
                        HlAction *action, Error *error) {
    const HlActionSpace *space = &spaces->env_config.spec.actions;
    for (int32_t j = 0, first = 0; j < space->count; first += space->choices[j++]) {
        float x = given[j];
        if (space->kind == HL_CONTINUOUS) {
            if (!isfinite(x) || x < space->low[j] || x > space->high[j])
                return FAIL_INPUT(error, "component %d is %.9g, not a finite number from %g to %g",
                                  j, x, space->low[j], space->high[j]);
            action[j].value = x;
            continue;
        }
        if (!(x >= 0 && x < (float)space->choices[j] && x == (float)(int32_t)x))
            return FAIL_INPUT(error, "component %d is %.9g, not a whole number from 0 to %d", j, x,
                              space->choices[j] - 1);
        action[j].choice = (int32_t)x;
        if (legal && !legal[first + action[j].choice])
            return FAIL_INPUT(error, "component %d is %g, which its mask forbids", j, x);
    }
    return true;
}

// Steps, and copies the results and the observations from before any reset to the host.
static bool play(HlEnvs *envs, const float *actions, Error *error) {
    HandleContext *s = &envs->context;
    const EnvBatch *batch = &envs->vec_env.batch;
    if (!envs->started) return FAIL_INPUT(error, "call hl_envs_reset before the first step");
    for (int64_t i = 0; i < s->count; i++)
        if (!take_action(&s->spaces, actions + i * batch->components,
                         obs_mask(&batch->obs, context_obs(s, i)),
                         s->actions + i * batch->components, error))
            return FAIL_WITHIN(error, "the action of instance %lld", (long long)i);
    if (!queue_upload(&s->queue, batch->actions, s->actions, s->action_bytes, error)) return false;
    vec_env_step(&envs->vec_env, &s->queue);
    return queue_download(&s->queue, envs->outcomes, batch->outcomes,
                          sizeof(StepResult) * (size_t)s->count, error) &&
           fetch_observations(envs, error);
}

// Whether any episode has ended.
static bool hand_out_outcomes(const HlEnvs *envs, float *rewards, bool *terminated,
                              bool *truncated) {
    bool ended = false;
    for (int64_t i = 0; i < envs->context.count; i++) {
        StepResult outcome = envs->outcomes[i];
        ended |= outcome.done != DONE_NONE;
        if (rewards) rewards[i] = outcome.reward;
        if (terminated) terminated[i] = done_is_terminal(outcome.done);
        // As in Gymnasium, a step that terminates at the time limit is also truncated.
        if (truncated)
            truncated[i] = outcome.done == DONE_TRUNCATED ||
                           outcome.episode.length == envs->vec_env.batch.time_limit;
    }
    return ended;
}

bool hl_envs_step(HlEnvs *envs, const float *actions, void *observations, uint8_t *masks,
                  float *rewards, bool *terminated, bool *truncated, void *final_observations,
                  HlError *error) {
    Call call;
    Error *cause = &call.error;
    bool ok = call_begin(&call) && CALL_NEEDS(envs, cause) && CALL_NEEDS(actions, cause) &&
              play(envs, actions, cause);
    if (ok) hand_out_observations(&envs->context, final_observations, NULL);
    if (ok && hand_out_outcomes(envs, rewards, terminated, truncated)) {
        vec_env_restart(&envs->vec_env, &envs->context.queue);
        ok = fetch_observations(envs, cause);
    }
    if (ok) hand_out_observations(&envs->context, observations, masks);
    return call_end(&call, ok, error);
}
