#include "train/ppo/policy.h"

#include <stdlib.h>

#include "kernels/nn/elementwise.h"
#include "kernels/optim/adam.h"
#include "train/weights.h"

static bool lay_out_trunks(ActorCritic *network, const Task *task, const PpoOptions *options,
                           Error *error) {
    const PolicyOptions *kwargs = &options->policy_kwargs;
    const int32_t *shape = task->spec.observation_shape;
    if (kwargs->trunk == TRUNK_NONE) return true;
    if (!shape[1] || !task->view.bytes)
        return FAIL_INPUT(
            error, "CnnPolicy needs pictures of bytes, and %s observes %s; use policy=MlpPolicy",
            task->registration->id, shape[1] ? "floats" : "a vector");
    if (options->normalize.norm_obs)
        return FAIL_INPUT(error, "CnnPolicy divides pictures by 255, and cannot standardise them; "
                                 "set normalize.norm_obs=false");
    network->trunk_count = kwargs->share_features_extractor ? 1 : TOWERS;
    for (int i = 0; i < network->trunk_count; i++)
        if (!trunk_lay_out(&network->trunks[i], kwargs->trunk, shape[0], shape[1], MAX(shape[2], 1),
                           kwargs->features, &network->size, error))
            return FAIL_WITHIN(error, "CnnPolicy on %s", task->registration->id);
    return true;
}

static void lay_out(ActorCritic *network, const Task *task, const PpoOptions *options) {
    const PolicyOptions *kwargs = &options->policy_kwargs;
    Head *head = &network->head;
    head->space = task->spec.actions;
    bool chooses = head->space.kind == HL_DISCRETE || head->space.kind == HL_MULTI_DISCRETE;
    for (int j = 0; j < head->space.count; j++)
        head->outputs += chooses ? head->space.choices[j] : 1;

    for (int tower = 0; tower < TOWERS; tower++) {
        Mlp *mlp = &network->towers[tower];
        mlp->activation = (Activation)kwargs->activation_fn;
        int32_t inputs = network->trunk_count ? kwargs->features : task->view.inputs;
        for (int i = 0; i < kwargs->depths[tower]; inputs = kwargs->widths[tower][i++])
            mlp_append(mlp, inputs, kwargs->widths[tower][i], &network->size);
        mlp_append(mlp, inputs, tower == POLICY_TOWER ? head->outputs : 1, &network->size);
        if (tower == POLICY_TOWER && options->use_sde) head->sde_inputs = inputs;
    }
    if (head->space.kind == HL_CONTINUOUS)
        network->spreads = (int64_t)head->outputs * MAX(head->sde_inputs, 1);
    network->log_std = parameters_reserve(&network->size, network->spreads);
    network->size = ROUND_UP(network->size, GRADIENT_CHUNK);
}

bool policy_plan(Policy *policy, const Task *task, const PpoOptions *options, Memory *memory,
                 Error *error) {
    *policy = (Policy){.task = task, .options = options};
    const NormalizeOptions *normalize = &options->normalize;
    ActorCritic *network = &policy->network;
    if (!lay_out_trunks(network, task, options, error)) return false;
    lay_out(network, task, options);
    buffer_persist(MEMORY_ADD(memory, network->parameters, network->size), "parameters",
                   TENSOR_F32);
    MEMORY_ADD(memory, policy->scaler.shift, task->view.inputs)->zeroed = true;
    MEMORY_ADD(memory, policy->scaler.scale, task->view.inputs);
    policy->scaler.clip = normalize->norm_obs ? normalize->clip_obs : INFINITY;
    if (normalize->norm_obs)
        buffer_persist(MEMORY_ADD(memory, policy->observations, task->view.inputs),
                       "normaliser.observations", TENSOR_F64);
    if (normalize->norm_reward)
        buffer_persist(MEMORY_ADD(memory, policy->returns, 1), "normaliser.returns", TENSOR_F64);
    return true;
}

static int64_t layer_parameters(const Layer *layer) {
    return (int64_t)layer->outputs * (layer->inputs + 1);
}

int64_t policy_parameters(const Policy *policy) {
    int64_t count = policy->network.spreads;
    for (int tower = 0; tower < TOWERS; tower++) {
        const Mlp *mlp = &policy->network.towers[tower];
        const Trunk *trunk = &policy->network.trunks[tower];
        for (int i = 0; i < mlp->depth; i++) count += layer_parameters(&mlp->layers[i]);
        for (int i = 0; i < trunk->depth; i++) count += layer_parameters(&trunk->layers[i].layer);
    }
    return count;
}

static void draw_layer(const PolicyOptions *kwargs, float *parameters, const Layer *layer,
                       float gain, uint64_t seed, int part, int index) {
    uint64_t stream = (uint64_t)part << 8 | (uint64_t)index;
    if (kwargs->ortho_init) weights_orthogonal(parameters, layer, gain, seed, stream);
    else weights_uniform(parameters, layer, seed, stream);
}

static void draw_weights(const Policy *policy, uint64_t seed, float *parameters) {
    const ActorCritic *network = &policy->network;
    const PolicyOptions *kwargs = &policy->options->policy_kwargs;
    for (int tower = 0; tower < TOWERS; tower++) {
        const Mlp *mlp = &network->towers[tower];
        for (int i = 0; i < mlp->depth; i++) {
            float gain = i + 1 < mlp->depth ? sqrtf(2.0f) : tower == POLICY_TOWER ? 0.01f : 1.0f;
            draw_layer(kwargs, parameters, &mlp->layers[i], gain, seed, tower, i);
        }
        const Trunk *trunk = &network->trunks[tower];
        for (int i = 0; i < trunk->depth; i++)
            draw_layer(kwargs, parameters, &trunk->layers[i].layer, sqrtf(2.0f), seed,
                       TOWERS + tower, i);
    }
    for (int64_t i = 0; i < network->spreads; i++)
        parameters[network->log_std + i] = kwargs->log_std_init;
}

static bool start_weights(const Policy *policy, Queue *queue, uint64_t seed, Error *error) {
    size_t size = (size_t)policy->network.size;
    float *parameters = calloc(size, sizeof *parameters);
    if (!parameters) return FAIL_RUNTIME(error, "out of memory");
    draw_weights(policy, seed, parameters);
    bool ok =
        queue_upload(queue, policy->network.parameters, parameters, size * sizeof(float), error);
    free(parameters);
    return ok;
}

bool policy_start(const Policy *policy, Queue *queue, bool weights, uint64_t seed, Error *error) {
    const ViewLayout *view = &policy->task->view;
    fill_launch(queue, grid_items(view->inputs, 1),
                &(Elementwise){policy->scaler.scale, .constant = view->bytes ? 1.0f / 255 : 1.0f});
    running_start_launch(queue, grid_items(policy->observations ? view->inputs : 0, 1),
                         &(RunningArgs){policy->observations});
    running_start_launch(queue, grid_items(policy->returns ? 1 : 0, 1),
                         &(RunningArgs){policy->returns});
    policy_rescale(policy, queue, NULL, 0);
    return !weights || start_weights(policy, queue, seed, error);
}

void policy_rescale(const Policy *policy, Queue *queue, const Moments *moments, int64_t count) {
    if (!policy->observations) return;
    observations_merge_launch(queue, grid_items(policy->task->view.inputs, 20),
                              &(ObservationArgs){policy->observations, moments, (double)count,
                                                 policy->options->normalize.epsilon,
                                                 policy->scaler});
}
