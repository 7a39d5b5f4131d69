#include "train/ppo/policy.h"

#include <stdlib.h>

#include "kernels/nn/elementwise.h"
#include "kernels/optim/adam.h"
#include "train/weights.h"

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
        int32_t inputs = task->view.inputs;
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

void policy_plan(Policy *policy, const Task *task, const PpoOptions *options, Memory *memory) {
    *policy = (Policy){.task = task, .options = options};
    const NormalizeOptions *normalize = &options->normalize;
    ActorCritic *network = &policy->network;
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
}

int64_t policy_parameters(const Policy *policy) {
    int64_t count = policy->network.spreads;
    for (int tower = 0; tower < TOWERS; tower++) {
        const Mlp *mlp = &policy->network.towers[tower];
        for (int i = 0; i < mlp->depth; i++)
            count += (int64_t)mlp->layers[i].outputs * (mlp->layers[i].inputs + 1);
    }
    return count;
}

static void draw_weights(const Policy *policy, uint64_t seed, float *parameters) {
    const ActorCritic *network = &policy->network;
    const PolicyOptions *kwargs = &policy->options->policy_kwargs;
    for (int tower = 0; tower < TOWERS; tower++) {
        const Mlp *mlp = &network->towers[tower];
        for (int i = 0; i < mlp->depth; i++) {
            float gain = i + 1 < mlp->depth ? sqrtf(2.0f) : tower == POLICY_TOWER ? 0.01f : 1.0f;
            uint64_t stream = (uint64_t)tower << 8 | (uint64_t)i;
            if (kwargs->ortho_init)
                weights_orthogonal(parameters, &mlp->layers[i], gain, seed, stream);
            else weights_uniform(parameters, &mlp->layers[i], seed, stream);
        }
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
