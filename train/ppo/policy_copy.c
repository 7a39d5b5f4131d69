#include "train/ppo/policy_copy.h"

#include <stdlib.h>
#include <string.h>

static Tensor *add_tensor(Copy *copy, const char *name, const char *suffix, void *data,
                          int64_t rows, int64_t columns) {
    Tensor *tensor = &copy->tensors[copy->count++];
    *tensor = (Tensor){"", TENSOR_F32, columns ? 2 : 1, {rows, columns}, data};
    snprintf(tensor->name, sizeof tensor->name, "%s%s", name, suffix);
    return tensor;
}

// The first name is the policy's trunk again.
static void list_trunks(Copy *copy, const ActorCritic *network) {
    static const char *const owners[] = {"", "pi_", "vf_"};
    for (int owner = 0; network->trunk_count && owner < COUNT_OF(owners); owner++) {
        const Trunk *trunk = &network->trunks[owner == 2 ? network->trunk_count - 1 : 0];
        for (int i = 0; i < trunk->depth; i++) {
            const Layer *layer = &trunk->layers[i].layer;
            char name[64];
            snprintf(name, sizeof name, "%sfeatures_extractor.%s", owners[owner],
                     trunk->layers[i].name);
            Tensor *weights =
                add_tensor(copy, name, ".weight", copy->parameters + layer->weights, 0, 0);
            weights->rank = trunk_torch_shape(trunk, i, weights->shape);
            add_tensor(copy, name, ".bias", copy->parameters + layer->biases, layer->outputs, 0);
        }
    }
}

static bool reorder(const ActorCritic *network, float *values, bool to_torch, Error *error) {
    for (const Trunk *trunk = network->trunks; trunk < network->trunks + network->trunk_count;
         trunk++)
        for (int i = 0; i < trunk->depth; i++) {
            const Layer *layer = &trunk->layers[i].layer;
            int64_t count = (int64_t)layer->outputs * layer->inputs;
            float *weights = values + layer->weights,
                  *before = malloc(sizeof *before * (size_t)count);
            if (!before) return FAIL_RUNTIME(error, "out of memory");
            memcpy(before, weights, sizeof *before * (size_t)count);
            for (int64_t theirs = 0; theirs < count; theirs++) {
                int64_t ours = trunk_torch_index(trunk, i, theirs);
                weights[to_torch ? theirs : ours] = before[to_torch ? ours : theirs];
            }
            free(before);
        }
    return true;
}

bool parameters_to_torch(const ActorCritic *network, float *values, Error *error) {
    return reorder(network, values, true, error);
}

bool parameters_from_torch(const ActorCritic *network, float *values, Error *error) {
    return reorder(network, values, false, error);
}

static void list_tensors(Copy *copy, const Policy *policy) {
    static const char *const towers[] = {"policy_net", "value_net"};
    static const char *const heads[] = {"action_net", "value_net"};
    const ActorCritic *network = &policy->network;
    int32_t outputs = network->head.outputs, hidden = network->head.sde_inputs;
    if (network->spreads)
        add_tensor(copy, "log_std", "", copy->parameters + network->log_std,
                   hidden ? hidden : outputs, hidden ? outputs : 0);
    list_trunks(copy, network);
    for (int tower = 0; tower < TOWERS; tower++) {
        const Mlp *mlp = &network->towers[tower];
        for (int i = 0; i < mlp->depth; i++) {
            const Layer *layer = &mlp->layers[i];
            char name[64];
            if (i + 1 == mlp->depth) snprintf(name, sizeof name, "%s", heads[tower]);
            else snprintf(name, sizeof name, "mlp_extractor.%s.%d", towers[tower], 2 * i);
            add_tensor(copy, name, ".weight", copy->parameters + layer->weights, layer->outputs,
                       layer->inputs);
            add_tensor(copy, name, ".bias", copy->parameters + layer->biases, layer->outputs, 0);
        }
    }
    const int32_t *shape = policy->task->spec.observation_shape;
    for (int i = 0; policy->observations && i < 2; i++) {
        Tensor *tensor = add_tensor(copy, "obs_rms", i ? ".var" : ".mean",
                                    i ? copy->variances : copy->means, 0, 0);
        tensor->type = TENSOR_F64;
        for (tensor->rank = 0; tensor->rank < HL_MAX_DIMENSIONS && shape[tensor->rank];
             tensor->rank++)
            tensor->shape[tensor->rank] = shape[tensor->rank];
    }
}

void copy_close(Copy *copy) {
    free(copy->parameters);
    free(copy->observations);
    free(copy->means);
}

bool copy_open(Copy *copy, const Policy *policy, Queue *queue, Error *error) {
    size_t inputs = (size_t)policy->task->view.inputs, size = (size_t)policy->network.size;
    *copy = (Copy){calloc(size, sizeof(float)), calloc(inputs, sizeof(Running)),
                   .means = calloc(2 * inputs, sizeof(double))};
    if (!copy->parameters || !copy->observations || !copy->means)
        return FAIL_RUNTIME(error, "out of memory");
    copy->variances = copy->means + inputs;
    list_tensors(copy, policy);
    if (!queue_download(queue, copy->parameters, policy->network.parameters, size * sizeof(float),
                        error) ||
        !queue_download(queue, copy->observations, policy->observations,
                        policy->observations ? inputs * sizeof(Running) : 0, error) ||
        !queue_download(queue, &copy->returns, policy->returns,
                        policy->returns ? sizeof(Running) : 0, error))
        return false;
    for (size_t i = 0; i < inputs; i++) {
        copy->means[i] = copy->observations[i].mean;
        copy->variances[i] = copy->observations[i].variance;
    }
    return parameters_to_torch(&policy->network, copy->parameters, error);
}
