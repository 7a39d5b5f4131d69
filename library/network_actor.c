// A policy of PPO or IMPALA acts by the first half of a rollout step on the general path, in fp32.
#include <stdlib.h>
#include <sys/stat.h>

#include "kernels/rl/collect.h"
#include "library/actor.h"
#include "train/impala/options.h"
#include "train/policy/collector.h"
#include "train/ppo/options.h"

typedef struct {
    PolicyDesign design;
    Policy policy;
    ActorCriticPass pass;
    Blas blas;
    Rollout rollout; // of one step
    // What a recurrent network is told of the last step: on the host, and on the device.
    StepResult *outcomes, *sent;
    bool has_acted;
} NetworkActor;

static bool configure_ppo(NetworkActor *a, const EnvConfig *env_config, json_t *config,
                          const char *path, Error *error) {
    static const HlOption kind = {"policy", HL_OPTION_CHOICE, 0, "MlpPolicy", 0,
                                  0,        POLICY_KINDS,     ""};
    if (!ppo_config_from_policy(config, path, error)) return false;
    PpoOptions options = {.use_sde = json_is_true(json_object_get(config, "use_sde")),
                          .scale_bytes = json_is_true(json_object_get(config, "scale_bytes"))};
    if (!json_object_get(config, "use_sde") || !json_object_get(config, "normalize") ||
        (options.use_sde && env_config->spec.actions.kind != HL_CONTINUOUS))
        return FAIL_INPUT(error, "%s is damaged: its network or preprocessing makes no sense",
                          path);
    bool ok = option_read(&kind, &options.policy, json_object_get(config, kind.name), "", error) &&
              ppo_resolve_network(&options, env_config, config, error);
    a->design = options.design;
    return ok || FAIL_WITHIN(error, "%s", path);
}

static bool configure_impala(NetworkActor *a, const EnvConfig *env_config, json_t *config,
                             const char *path, Error *error) {
    if (!impala_config_from_policy(config, path, error)) return false;
    ImpalaOptions options = {0};
    bool ok = true;
    for (const HlOption *row = impala_options; ok && row->name; row++)
        ok = option_read(row, &options, json_object_get(config, row->name), "", error);
    ok = ok && impala_design(&options, env_config, error);
    a->design = options.design;
    return ok || FAIL_WITHIN(error, "%s", path);
}

static bool plan(NetworkActor *a, HandleContext *s, Error *error) {
    const EnvConfig *env_config = &s->spaces.env_config;
    const ActorCritic *network = &a->policy.network;
    Memory *memory = &s->memory;
    if (!policy_plan(&a->policy, env_config, &a->design, memory, error)) return false;
    actor_critic_plan(&a->pass, network, (PassShape){1, s->count, .depth = 1}, &s->device, memory);
    blas_plan(&a->blas, memory, &s->device);

    Rollout *r = &a->rollout;
    *r = collector_layout(&a->policy, 1);
    MEMORY_ADD(memory, r->clock, 1)->zeroed = true;
    MEMORY_ADD(memory, r->fault, 1);
    MEMORY_ADD(memory, r->samples.records, (double)s->count * r->samples.stride);
    if (!network->core_depth) return true;
    MEMORY_ADD(memory, a->sent, s->count);
    a->outcomes = calloc((size_t)s->count, sizeof *a->outcomes);
    return a->outcomes || FAIL_RUNTIME(error, "out of memory");
}

// So that a few words of metadata claim no more memory than the weights beside them.
static bool check_size(const NetworkActor *a, const char *path, Error *error) {
    long long bytes = 4 * policy_parameters(&a->policy);
    struct stat file;
    return stat(path, &file) != 0 || bytes <= file.st_size ||
           FAIL_INPUT(error, "%s is too short for its network: %s of weights is needed", path,
                      text_bytes((double)bytes).text);
}

static bool start(NetworkActor *a, HandleContext *s, Error *error) {
    Error missing; // plain loops serve without cuBLAS or oneDNN
    blas_open(&a->blas, &s->queue, &missing);
    if (!policy_start(&a->policy, &s->queue, false, 0, error) ||
        !actor_critic_open(&a->pass, &a->blas, NULL, &s->queue, error))
        return false;
    a->rollout.normalizer = a->policy.normalizer;
    a->rollout.rnn_state.now = a->pass.states;
    // A file does not say how long gSDE's noise lasted. Noise that is new on every step is a draw
    // with the variances of the forward pass.
    a->rollout.head.sde_inputs = 0;
    return true;
}

static bool open_actor(HlPolicy *policy, const Safetensors *file, const char *path, Error *error) {
    NetworkActor *a = policy->state;
    HandleContext *s = &policy->context;
    json_t *config = json_pack("{s:s, s:s}", "algo", policy->actor->algo, "env",
                               safetensors_metadata(file, "env"));
    bool ok = (policy->actor == &ppo_actor ? configure_ppo : configure_impala)(
                  a, &s->spaces.env_config, config, path, error) &&
              plan(a, s, error) && check_size(a, path, error) && context_commit(s, error) &&
              start(a, s, error) && policy_load(&a->policy, config, &s->queue, path, error);
    if (ok) actor_critic_load(&a->pass, &s->queue);
    ok = ok && queue_wait(&s->queue, error);
    json_decref(config);
    a->rollout.batch = policy->batch;
    a->rollout.batch.outcomes = a->sent;
    return ok;
}

static bool remember(HlPolicy *policy, const bool *starts, Error *error) {
    NetworkActor *a = policy->state;
    HandleContext *s = &policy->context;
    if (!a->outcomes || !a->has_acted) return true;
    for (int32_t i = 0; i < s->count; i++)
        a->outcomes[i] = (StepResult){policy->rewards[i],
                                      .done = starts && starts[i] ? DONE_TERMINATED : DONE_NONE};
    if (!queue_upload(&s->queue, a->sent, a->outcomes, sizeof *a->sent * (size_t)s->count, error))
        return false;
    collector_advance_states(&a->rollout, &s->queue);
    return true;
}

static bool act(HlPolicy *policy, const bool *starts, bool sampled, Error *error) {
    NetworkActor *a = policy->state;
    Queue *queue = &policy->context.queue;
    Rollout *r = &a->rollout;
    if (!remember(policy, starts, error)) return false;
    a->has_acted = true;
    r->deterministic = !sampled;
    queue_zero(queue, r->fault, sizeof *r->fault);
    collector_act(r, &a->pass, queue);
    clock_advance_launch(queue, grid_items(1, 1), &(ClockArgs){r->clock, 1});
    uint64_t fault = 0;
    return queue_download(queue, &fault, r->fault, sizeof fault, error) &&
           (!fault || actor_fail(fault_decode(fault, r->batch.count).env, error));
}

static void close_actor(HlPolicy *policy) {
    NetworkActor *a = policy->state;
    actor_critic_close(&a->pass);
    blas_close(&a->blas);
    free(a->outcomes);
}

const Actor ppo_actor = {"ppo", sizeof(NetworkActor), open_actor, act, close_actor};
const Actor impala_actor = {"impala", sizeof(NetworkActor), open_actor, act, close_actor};
