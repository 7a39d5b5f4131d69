#include "train/policy/policy_copy.h"

#include <stdlib.h>
#include <string.h>

static Tensor *add_tensor(Copy *copy, const char *name, const char *suffix, int64_t offset,
                          int64_t rows, int64_t columns) {
    Tensor *tensor = &copy->tensors[copy->count++];
    *tensor = (Tensor){"",
                       TENSOR_F32,
                       columns ? 2 : 1,
                       {rows, columns},
                       copy->parameters ? copy->parameters + offset : NULL};
    snprintf(tensor->name, sizeof tensor->name, "%s%s", name, suffix);
    return tensor;
}

// The first name is the policy's trunk again. Without `repeats`, each trunk has one name.
static void list_trunks(Copy *copy, const ActorCritic *network, bool repeats) {
    static const char *const owners[] = {"", "pi_", "vf_"};
    for (int owner = 0; network->trunk_count && owner < COUNT_OF(owners); owner++) {
        if (!repeats && owner > 0 && (owner == 1 || network->trunk_count == 1)) continue;
        const Trunk *trunk = &network->trunks[owner == 2 ? network->trunk_count - 1 : 0];
        for (int i = 0; i < trunk->depth; i++) {
            const Layer *layer = &trunk->layers[i].layer;
            char name[64];
            snprintf(name, sizeof name, "%sfeatures_extractor.%s", owners[owner],
                     trunk->layers[i].name);
            Tensor *weights = add_tensor(copy, name, ".weight", layer->weights, 0, 0);
            weights->rank = trunk_torch_shape(trunk, i, weights->shape);
            add_tensor(copy, name, ".bias", layer->biases, layer->outputs, 0);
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

static void add_layer(Copy *copy, const char *name, const Layer *layer) {
    add_tensor(copy, name, ".weight", layer->weights, layer->outputs, layer->inputs);
    add_tensor(copy, name, ".bias", layer->biases, layer->outputs, 0);
}

// PyTorch numbers the activations too. `head` is the last layer's name, or NULL.
static void list_mlp(Copy *copy, const char *owner, const char *head, const Mlp *mlp) {
    for (int i = 0; i < mlp->depth; i++) {
        char name[64];
        snprintf(name, sizeof name, "%s.%d", owner, 2 * i);
        add_layer(copy, head && i + 1 == mlp->depth ? head : name, &mlp->layers[i]);
    }
}

static void list_lstm(Copy *copy, const char *owner, const Lstm *lstm, int index) {
    const LstmKind *kind = &lstm->kind;
    int64_t size = kind->size, gates = 4 * size, normed = kind->normalized ? size : 0;
    const struct {
        const char *name;
        int64_t offset, rows, columns;
    } tensors[] = {{"weight_ih", lstm->input.weights, gates, lstm->input.inputs},
                   {"weight_hh", lstm->recurrent.weights, gates, size},
                   {"bias_ih", lstm->input.biases, gates, 0},
                   {"bias_hh", lstm->recurrent.biases, kind->two_biases ? gates : 0, 0},
                   {"weight_feedback", lstm->feedback_weights, kind->feedbacks, gates},
                   {"gain_ih", lstm->gains + GAINS_INPUT * size, 4 * normed, 0},
                   {"gain_hh", lstm->gains + GAINS_RECURRENT * size, 4 * normed, 0},
                   {"gain_cell", lstm->gains + GAINS_CELL * size, normed, 0},
                   {"bias_cell", lstm->gains + SHIFTS_CELL * size, normed, 0}};
    for (int i = 0; i < COUNT_OF(tensors); i++) {
        char suffix[32];
        snprintf(suffix, sizeof suffix, ".%s_l%d", tensors[i].name, index);
        if (tensors[i].rows)
            add_tensor(copy, owner, suffix, tensors[i].offset, tensors[i].rows, tensors[i].columns);
    }
}

static void list_network(Copy *copy, const ActorCritic *network, bool repeats_trunks) {
    int32_t outputs = network->head.outputs, hidden = network->head.sde_inputs;
    if (network->log_std_count)
        add_tensor(copy, "log_std", "", network->log_std, hidden ? hidden : outputs,
                   hidden ? outputs : 0);
    list_trunks(copy, network, repeats_trunks);
    list_mlp(copy, "features_extractor", NULL, &network->encoder);
    list_mlp(copy, "mlp_extractor.policy_net", "action_net", &network->towers[POLICY_TOWER]);
    list_mlp(copy, "mlp_extractor.value_net", "value_net", &network->towers[VALUE_TOWER]);
    for (int core = 0; core < core_count(network); core++)
        for (int i = 0; i < network->core_depth; i++)
            list_lstm(copy, core ? "lstm_critic" : "lstm_actor", &network->cores[core][i], i);
    list_mlp(copy, "", "critic", &network->linear_critic);
}

int64_t policy_parameters(const Policy *policy) {
    Copy copy = {0};
    list_network(&copy, &policy->network, false);
    int64_t count = 0;
    for (int i = 0; i < copy.count; i++) count += tensor_bytes(&copy.tensors[i]) / 4;
    return count;
}

static void list_tensors(Copy *copy, const Policy *policy) {
    list_network(copy, &policy->network, policy->design->repeats_trunks);
    const int32_t *shape = policy->env_config->spec.observation_shape;
    for (int i = 0; policy->observations && i < 2; i++) {
        Tensor *tensor = add_tensor(copy, "obs_rms", i ? ".var" : ".mean", 0, 0, 0);
        tensor->data = i ? copy->variances : copy->means;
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
    size_t inputs = (size_t)policy->env_config->obs.inputs, size = (size_t)policy->network.size;
    *copy = (Copy){calloc(size, sizeof(float)), calloc(inputs, sizeof(RunningMeanStd)),
                   .means = calloc(2 * inputs, sizeof(double))};
    if (!copy->parameters || !copy->observations || !copy->means)
        return FAIL_RUNTIME(error, "out of memory");
    copy->variances = copy->means + inputs;
    list_tensors(copy, policy);
    if (!queue_download(queue, copy->parameters, policy->network.parameters, size * sizeof(float),
                        error) ||
        !queue_download(queue, copy->observations, policy->observations,
                        policy->observations ? inputs * sizeof(RunningMeanStd) : 0, error) ||
        !queue_download(queue, &copy->returns, policy->returns,
                        policy->returns ? sizeof(RunningMeanStd) : 0, error))
        return false;
    for (size_t i = 0; i < inputs; i++) {
        copy->means[i] = copy->observations[i].mean;
        copy->variances[i] = copy->observations[i].variance;
    }
    return parameters_to_torch(&policy->network, copy->parameters, error);
}
