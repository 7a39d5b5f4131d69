// A PPO policy acts by the first half of a rollout step on the general path, in fp32.
#include <string.h>

#include "kernels/rl/collect.h"
#include "library/actor.h"
#include "train/ppo/collector.h"

typedef struct {
    PpoOptions options;
    Policy policy;
    ActorCriticPass pass;
    Blas blas;
    Rollout rollout; // of one step
} PpoActor;

static bool configure(PpoActor *a, const Task *task, json_t *config, const char *path,
                      Error *error) {
    if (!policy_adopt(config, path, error)) return false;
    const char *kind = json_string_value(json_object_get(config, "policy"));
    a->options.policy = kind && strcmp(kind, "CnnPolicy") == 0 ? POLICY_CNN : POLICY_MLP;
    a->options.use_sde = json_is_true(json_object_get(config, "use_sde"));
    if (!json_object_get(config, "use_sde") || !json_object_get(config, "normalize") ||
        (a->options.use_sde && task->spec.actions.kind != HL_CONTINUOUS))
        return FAIL_INPUT(error, "%s is damaged: its network or preprocessing makes no sense",
                          path);
    return ppo_resolve_network(&a->options, config, error) || FAIL_WITHIN(error, "%s", path);
}

static bool plan(PpoActor *a, Station *s, Error *error) {
    const Task *task = &s->spaces.task;
    const ActorCritic *network = &a->policy.network;
    Memory *memory = &s->memory;
    if (!policy_plan(&a->policy, task, &a->options, memory, error)) return false;
    actor_critic_plan(&a->pass, network, (PassShape){s->count, .depth = 1}, &s->device, memory);
    blas_plan(&a->blas, memory, &s->device);

    Rollout *r = &a->rollout;
    *r = collector_layout(&a->policy, 1);
    MEMORY_ADD(memory, r->clock, 1)->zeroed = true;
    MEMORY_ADD(memory, r->fault, 1);
    MEMORY_ADD(memory, r->samples.records, (double)s->count * r->samples.stride);
    return true;
}

static bool start(PpoActor *a, Station *s, Error *error) {
    Error missing; // plain loops serve without cuBLAS or oneDNN
    blas_open(&a->blas, &s->queue, &missing);
    if (!policy_start(&a->policy, &s->queue, false, 0, error) ||
        !actor_critic_open(&a->pass, &a->blas, NULL, &s->queue, error))
        return false;
    a->rollout.scaler = a->policy.scaler;
    // A file does not say how long gSDE's noise lasted. Noise that is new on every step is a draw
    // with the variances of the forward pass.
    a->rollout.head.sde_inputs = 0;
    return true;
}

static bool open_actor(HlPolicy *policy, const Safetensors *file, const char *path, Error *error) {
    PpoActor *a = policy->state;
    Station *s = &policy->station;
    json_t *config = json_pack("{s:s, s:s, s:s}", "algo", "ppo", "policy", "MlpPolicy", "env",
                               safetensors_metadata(file, "env"));
    bool ok = configure(a, &s->spaces.task, config, path, error) && plan(a, s, error) &&
              station_commit(s, error) && start(a, s, error) &&
              policy_load(&a->policy, config, &s->queue, path, error);
    if (ok) actor_critic_load(&a->pass, &s->queue);
    ok = ok && queue_wait(&s->queue, error);
    json_decref(config);
    a->rollout.batch = policy->batch;
    return ok;
}

static bool act(HlPolicy *policy, const bool *starts, bool sampled, Error *error) {
    (void)starts;
    PpoActor *a = policy->state;
    Queue *queue = &policy->station.queue;
    Rollout *r = &a->rollout;
    r->deterministic = !sampled;
    queue_zero(queue, r->fault, sizeof *r->fault);
    collector_act(r, &a->pass, queue);
    clock_advance_launch(queue, grid_items(1, 1), &(ClockArgs){r->clock, 1});
    uint64_t fault = 0;
    return queue_download(queue, &fault, r->fault, sizeof fault, error) &&
           (!fault || actor_fail(fault_decode(fault, r->batch.count).env, error));
}

static void close_actor(HlPolicy *policy) {
    PpoActor *a = policy->state;
    actor_critic_close(&a->pass);
    blas_close(&a->blas);
}

const Actor ppo_actor = {"ppo", sizeof(PpoActor), open_actor, act, close_actor};
