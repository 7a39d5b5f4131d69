// The host stepper: guard margins, random actions, and copies to and from the device.
#include "sim/host_stepper.h"

#include <stdlib.h>
#include <string.h>

enum { LEAST_MARGIN = 64, MOST_MARGIN = 4096 }; // words

static void add_margins(HostStepper *w) {
    ObsLayout *obs = &w->env_config.obs;
    const HlActionSpace *space = &w->env_config.spec.actions;
    int32_t words = obs->mask ? obs->mask : obs->words;
    int32_t margin = MIN(LEAST_MARGIN + words, MOST_MARGIN);
    w->observed_bytes = obs->inputs * (obs->bytes ? 1 : 4);
    for (int32_t j = 0; obs->mask && j < space->count; j++) w->mask_bytes += space->choices[j];
    obs->words += obs->mask ? 2 * margin : margin;
    if (obs->mask) obs->mask += margin;
}

bool stepper_open(HostStepper *w, const EnvConfig *env_config, Device *device, int64_t envs,
                  Error *error) {
    w->env_config = *env_config;
    w->envs = envs;
    add_margins(w);
    w->observations = malloc((size_t)envs * stepper_row_bytes(w));
    w->actions = calloc((size_t)envs * env_config->spec.actions.count, sizeof *w->actions);
    w->outcomes = calloc((size_t)envs, sizeof *w->outcomes);
    if (!w->observations || !w->actions || !w->outcomes)
        return FAIL_RUNTIME(error, "out of memory");
    vec_env_plan(&w->vec_env, &w->env_config, envs, &w->memory);
    MEMORY_ADD(&w->memory, w->rows, (envs + 1) * obs_stride(&w->env_config.obs))->zeroed = true;
    if (env_config->environment->draw) vec_env_plan_image(&w->vec_env, &w->memory);
    MEMORY_ADD(&w->memory, w->vec_env.batch.statistics,
               STATISTIC_STRIPES * env_config->environment->statistic_count)
        ->zeroed = true;
    if (!queue_open(&w->queue, device, error) || !memory_commit(&w->memory, &w->queue, error) ||
        !vec_env_open(&w->vec_env, &w->queue, error))
        return false;
    w->vec_env.batch.observations = w->rows + obs_stride(&w->env_config.obs);
    vec_env_start(&w->vec_env, &w->queue, 0, 0);
    return stepper_observe(w, 0, error);
}

void stepper_close(HostStepper *w) {
    Error ignored;
    if (w->queue.device) queue_wait(&w->queue, &ignored);
    memory_release(&w->memory);
    queue_close(&w->queue);
    free(w->observations);
    free(w->actions);
    free(w->outcomes);
}

bool stepper_observe(HostStepper *w, uint8_t filling, Error *error) {
    size_t bytes = (size_t)w->envs * stepper_row_bytes(w);
    memset(w->observations, filling, bytes);
    if (!queue_upload(&w->queue, w->vec_env.batch.observations, w->observations, bytes, error))
        return false;
    vec_env_observe(&w->vec_env, &w->queue);
    return queue_download(&w->queue, w->observations, w->vec_env.batch.observations, bytes, error);
}

static int32_t choose(HlRng *rng, const uint8_t *legal, int32_t choices) {
    if (!legal) return hl_rng_below(rng, choices);
    int32_t chosen = -1;
    for (int32_t i = 0, seen = 0; i < choices; i++)
        if (legal[i] && hl_rng_below(rng, ++seen) == 0) chosen = i;
    return chosen;
}

// Some environments hold each sampled action for up to 64 steps, and so reach states that dithering
// never would. A third of continuous values lie on the bounds, as a policy's clipped ones do.
int64_t stepper_choose(HostStepper *w) {
    const HlActionSpace *space = &w->env_config.spec.actions;
    for (int64_t env = 0; env < w->envs; env++) {
        HlRng rng = hl_rng(0, RANDOM_ACTION, (uint64_t)env, (uint64_t)w->steps >> env % 4 * 2);
        const uint8_t *legal = obs_mask(&w->env_config.obs, stepper_obs(w, env));
        HlAction *action = w->actions + env * space->count;
        for (int32_t j = 0; j < space->count; j++) {
            if (space->kind == HL_CONTINUOUS) {
                float low = fmaxf(space->low[j], -1e6f), high = fminf(space->high[j], 1e6f);
                action[j].value =
                    hl_clamp(low + (high - low) * hl_rng_uniform(&rng, -0.25f, 1.25f), low, high);
                continue;
            }
            if ((action[j].choice = choose(&rng, legal, space->choices[j])) < 0) return env;
            if (legal) legal += space->choices[j];
        }
    }
    return -1;
}

bool stepper_step(HostStepper *w, const HlAction *actions, Error *error) {
    const EnvBatch *batch = &w->vec_env.batch;
    w->steps++;
    if (!queue_upload(&w->queue, batch->actions, actions,
                      sizeof *actions * (size_t)(w->envs * batch->components), error))
        return false;
    vec_env_step(&w->vec_env, &w->queue);
    return queue_download(&w->queue, w->outcomes, batch->outcomes,
                          sizeof(StepResult) * (size_t)w->envs, error);
}

void stepper_restart(HostStepper *w) { vec_env_restart(&w->vec_env, &w->queue); }

uint8_t *stepper_fetch_instances(HostStepper *w, Error *error) {
    size_t bytes = (size_t)w->envs * w->env_config.environment->instance_size;
    uint8_t *instances = malloc(bytes);
    if (!instances) error_set(error, ERROR_RUNTIME, "out of memory");
    else if (queue_download(&w->queue, instances, w->vec_env.batch.instances, bytes, error))
        return instances;
    free(instances);
    return NULL;
}

bool stepper_reset_from(HostStepper *w, uint8_t *instances, Error *error) {
    const Environment *e = w->env_config.environment;
    const EnvBatch *batch = &w->vec_env.batch;
    for (int64_t env = 0; env < w->envs; env++) {
        memset(instances + (size_t)env * e->instance_size + e->state_size, 0,
               e->instance_size - e->state_size);
        w->outcomes[env].done = DONE_TERMINATED;
    }
    if (!queue_upload(&w->queue, batch->instances, instances, (size_t)w->envs * e->instance_size,
                      error) ||
        !queue_upload(&w->queue, batch->outcomes, w->outcomes, sizeof(StepResult) * (size_t)w->envs,
                      error))
        return false;
    w->steps = 0;
    stepper_restart(w);
    return stepper_observe(w, 0, error);
}
