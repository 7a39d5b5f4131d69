#include <stdlib.h>
#include <string.h>

#include "base/config.h"
#include "library/call.h"
#include "library/station.h"

struct HlEnvs {
    Station station; // its views are those that the next actions answer
    Sim sim;
    Outcome *outcomes; // on the host
    bool started;
};

static bool open_task(Task *task, const char *env, Assignments options, Error *error) {
    json_t *given = json_object();
    bool ok = true;
    for (int i = 0; ok && i < options.count; i++)
        ok = config_assign(given, options.items[i], error);
    ok = ok && task_open(task, env, given, "", error);
    json_decref(given);
    return ok;
}

static bool open_sim(HlEnvs *envs, Error *error) {
    Station *s = &envs->station;
    sim_plan(&envs->sim, &s->spaces.task, s->count, &s->memory);
    if (!station_commit(s, error) || !sim_open(&envs->sim, &s->queue, error)) return false;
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
              station_open(&envs->station, count, device, threads, cause) &&
              open_task(&envs->station.spaces.task, env, call_assignments(options), cause) &&
              open_sim(envs, cause);
    if (!ok) hl_envs_close(envs);
    call_end(&call, ok, error);
    return ok ? envs : NULL;
}

void hl_envs_close(HlEnvs *envs) {
    if (!envs) return;
    station_close(&envs->station);
    task_close(&envs->station.spaces.task);
    free(envs->outcomes);
    free(envs);
}

const HlSpaces *hl_envs_spaces(const HlEnvs *envs) { return &envs->station.spaces; }

static bool fetch_views(HlEnvs *envs, Error *error) {
    Station *s = &envs->station;
    return queue_download(&s->queue, s->views, envs->sim.batch.views, s->view_bytes, error);
}

static void hand_out_views(const Station *s, uint8_t *observations, uint8_t *masks) {
    size_t bytes = spaces_observation_bytes(&s->spaces), choices = (size_t)hl_mask_size(&s->spaces);
    for (int64_t i = 0; observations && i < s->count; i++)
        memcpy(observations + i * bytes, station_view(s, i), bytes);
    for (int64_t i = 0; masks && i < s->count; i++) {
        const uint8_t *legal = view_mask(&s->spaces.task.view, station_view(s, i));
        for (size_t k = 0; k < choices; k++) *masks++ = !legal || legal[k];
    }
}

bool hl_envs_reset(HlEnvs *envs, uint64_t seed, void *observations, uint8_t *masks,
                   HlError *error) {
    Call call;
    bool ok = call_begin(&call) && CALL_NEEDS(envs, &call.error);
    if (ok) {
        sim_start(&envs->sim, &envs->station.queue, seed, 0);
        ok = envs->started = fetch_views(envs, &call.error);
    }
    if (ok) hand_out_views(&envs->station, observations, masks);
    return call_end(&call, ok, error);
}

static bool take_action(const HlSpaces *spaces, const float *given, const uint8_t *legal,
                        HlAction *action, Error *error) {
    const HlActionSpace *space = &spaces->task.spec.actions;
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

// Leaves the outcomes and the views from before any restart on the host.
static bool play(HlEnvs *envs, const float *actions, Error *error) {
    Station *s = &envs->station;
    const Batch *batch = &envs->sim.batch;
    if (!envs->started) return FAIL_INPUT(error, "call hl_envs_reset before the first step");
    for (int64_t i = 0; i < s->count; i++)
        if (!take_action(&s->spaces, actions + i * batch->components,
                         view_mask(&batch->view, station_view(s, i)),
                         s->actions + i * batch->components, error))
            return FAIL_WITHIN(error, "the action of instance %lld", (long long)i);
    if (!queue_upload(&s->queue, batch->actions, s->actions, s->action_bytes, error)) return false;
    sim_step(&envs->sim, &s->queue);
    return queue_download(&s->queue, envs->outcomes, batch->outcomes,
                          sizeof(Outcome) * (size_t)s->count, error) &&
           fetch_views(envs, error);
}

// Whether any episode has ended.
static bool hand_out_outcomes(const HlEnvs *envs, float *rewards, bool *terminated,
                              bool *truncated) {
    bool ended = false;
    for (int64_t i = 0; i < envs->station.count; i++) {
        Outcome outcome = envs->outcomes[i];
        ended |= outcome.end != END_NONE;
        if (rewards) rewards[i] = outcome.reward;
        if (terminated) terminated[i] = end_is_terminal(outcome.end);
        // As in Gymnasium, a step that terminates at the time limit is also truncated.
        if (truncated)
            truncated[i] =
                outcome.end == END_TIMEOUT || outcome.episode.length == envs->sim.batch.time_limit;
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
    if (ok) hand_out_views(&envs->station, final_observations, NULL);
    if (ok && hand_out_outcomes(envs, rewards, terminated, truncated)) {
        sim_restart(&envs->sim, &envs->station.queue);
        ok = fetch_views(envs, cause);
    }
    if (ok) hand_out_views(&envs->station, observations, masks);
    return call_end(&call, ok, error);
}
