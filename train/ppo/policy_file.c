// A policy as a safetensors file with Stable-Baselines3's names and layouts.
#include "base/text.h"
#include "train/format.h"
#include "train/ppo/policy.h"
#include <stdlib.h>

enum { MAX_TENSORS = 2 * TOWERS * (MLP_MAX_HIDDEN + 1) + 3 };

// A policy on the host.
typedef struct {
    float *parameters;
    Running *observations;
    double *means, *variances;
    Running returns;
    Tensor tensors[MAX_TENSORS];
    int count;
} Copy;

static Tensor *add_tensor(Copy *copy, const char *name, const char *suffix, void *data,
                          int64_t rows, int64_t columns) {
    Tensor *tensor = &copy->tensors[copy->count++];
    *tensor = (Tensor){"", TENSOR_F32, columns ? 2 : 1, {rows, columns}, data};
    snprintf(tensor->name, sizeof tensor->name, "%s%s", name, suffix);
    return tensor;
}

static void list_tensors(Copy *copy, const Policy *policy) {
    static const char *const towers[] = {"policy_net", "value_net"};
    static const char *const heads[] = {"action_net", "value_net"};
    const ActorCritic *network = &policy->network;
    int32_t outputs = network->head.outputs, hidden = network->head.sde_inputs;
    if (network->spreads)
        add_tensor(copy, "log_std", "", copy->parameters + network->log_std,
                   hidden ? hidden : outputs, hidden ? outputs : 0);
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

static void copy_close(Copy *copy) {
    free(copy->parameters);
    free(copy->observations);
    free(copy->means);
}

static bool copy_open(Copy *copy, const Policy *policy, Queue *queue, Error *error) {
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
    return true;
}

static const char *find_non_finite(const Copy *copy) {
    for (const Tensor *tensor = copy->tensors; tensor < copy->tensors + copy->count; tensor++) {
        int64_t count = tensor_bytes(tensor) / tensor_type_size(tensor->type);
        for (int64_t i = 0; i < count; i++)
            if (!isfinite(tensor->type == TENSOR_F32 ? ((float *)tensor->data)[i]
                                                     : ((double *)tensor->data)[i]))
                return tensor->name;
    }
    return NULL;
}

static json_t *describe(const Policy *policy, const json_t *config) {
    const json_t *kwargs = json_object_get(config, "policy_kwargs");
    json_t *metadata = format_metadata(FORMAT_POLICY, config);
    format_put_tree(metadata, "network",
                    json_pack("{s:O, s:O, s:O, s:O}", "policy", json_object_get(config, "policy"),
                              "net_arch", json_object_get(kwargs, "net_arch"), "activation_fn",
                              json_object_get(kwargs, "activation_fn"), "use_sde",
                              json_object_get(config, "use_sde")),
                    JSON_FORMAT);
    format_put_spaces(metadata, policy->task);
    const NormalizeOptions *normalize = &policy->options->normalize;
    format_put_tree(metadata, "preprocessing",
                    normalize->norm_obs ? json_pack("{s:b, s:o, s:f}", "norm_obs", true, "clip_obs",
                                                    text_json_float(normalize->clip_obs), "epsilon",
                                                    normalize->epsilon)
                                        : json_pack("{s:b, s:i}", "norm_obs", false, "divide_by",
                                                    policy->task->view.bytes ? 255 : 1),
                    JSON_FORMAT);
    return metadata;
}

bool policy_save(const Policy *policy, const json_t *config, Queue *queue, const char *path,
                 Error *error) {
    Copy copy;
    bool ok = copy_open(&copy, policy, queue, error);
    const char *broken = ok ? find_non_finite(&copy) : NULL;
    if (broken)
        ok = FAIL_RUNTIME(error, "NaN or infinity in the weights (%s); try a lower learning_rate",
                          broken);
    if (ok) {
        json_t *metadata = describe(policy, config);
        // Only further training needs these, so they stay out of the state_dict.
        if (policy->observations || policy->returns)
            format_put_tree(metadata, "normaliser",
                            json_pack("{s:f, s:[f, f, f]}", "obs_count", copy.observations[0].count,
                                      "returns", copy.returns.mean, copy.returns.variance,
                                      copy.returns.count),
                            0);
        ok = safetensors_write(path, copy.tensors, copy.count, metadata, error);
        json_decref(metadata);
    }
    copy_close(&copy);
    return ok;
}

static bool check_fit(const Policy *policy, const json_t *config, const Safetensors *file,
                      const char *path, Error *error) {
    json_t *ours = describe(policy, config);
    bool ok = format_check_entry(file, ours, "network",
                                 "set policy_kwargs and use_sde as they were", path, error) &&
              format_check_spaces(file, policy->task, path, error);
    json_decref(ours);
    bool normalised = safetensors_has(file, "obs_rms.mean");
    if (ok && normalised != (policy->observations != NULL))
        return FAIL_INPUT(error, "%s was trained %s normalised observations; set normalize=%s",
                          path, normalised ? "with" : "without", normalised ? "true" : "false");
    return ok;
}

static bool read_copy(Copy *copy, const Policy *policy, const Safetensors *file, const char *path,
                      Error *error) {
    for (int i = 0; i < copy->count; i++)
        if (!safetensors_read(file, &copy->tensors[i], error)) return false;
    // Without metadata, nothing else tells a deeper network from this one.
    const char *extra = safetensors_other(file, copy->tensors, copy->count);
    if (extra)
        return FAIL_INPUT(error,
                          "%s has a tensor '%.100s', which this network lacks; set "
                          "policy_kwargs.net_arch to that of the file",
                          path, extra);
    const char *broken = find_non_finite(copy);
    if (broken) return FAIL_INPUT(error, "%s: %s holds NaN or infinity", path, broken);

    json_t *normaliser = format_get_tree(file, "normaliser");
    double count = 0;
    Running returns = {0};
    json_unpack(normaliser, "{s:F, s:[F, F, F]}", "obs_count", &count, "returns", &returns.mean,
                &returns.variance, &returns.count);
    json_decref(normaliser);
    if (returns.count > 0) copy->returns = returns;
    for (int32_t i = 0; i < policy->task->view.inputs; i++)
        copy->observations[i] = (Running){copy->means[i], copy->variances[i],
                                          count > 0 ? count : copy->observations[i].count};
    return true;
}

bool policy_load(const Policy *policy, const json_t *config, Queue *queue, const char *path,
                 Error *error) {
    Safetensors *file = format_open(FORMAT_POLICY, path, config, error);
    if (!file) return false;
    Copy copy;
    size_t statistics = policy->observations ? sizeof(Running) * policy->task->view.inputs : 0;
    bool ok = copy_open(&copy, policy, queue, error) &&
              check_fit(policy, config, file, path, error) &&
              read_copy(&copy, policy, file, path, error) &&
              queue_upload(queue, policy->network.parameters, copy.parameters,
                           sizeof(float) * (size_t)policy->network.size, error) &&
              queue_upload(queue, policy->observations, copy.observations, statistics, error) &&
              queue_upload(queue, policy->returns, &copy.returns,
                           policy->returns ? sizeof(Running) : 0, error);
    copy_close(&copy);
    safetensors_close(file);
    policy_rescale(policy, queue, NULL, 0);
    return ok;
}

bool policy_adopt(json_t *config, const char *path, Error *error) {
    Safetensors *file = format_open(FORMAT_POLICY, path, config, error);
    if (!file) return false;
    json_t *network = format_get_tree(file, "network"),
           *preprocessing = format_get_tree(file, "preprocessing");
    safetensors_close(file);
    if (network) {
        json_object_set(config, "use_sde", json_object_get(network, "use_sde"));
        json_object_del(network, "use_sde");
        json_object_del(network, "policy");
        json_object_set_new(config, "policy_kwargs", network);
    }
    if (preprocessing) {
        json_object_del(preprocessing, "divide_by");
        json_object_set_new(config, "normalize", preprocessing);
    }
    return true;
}
