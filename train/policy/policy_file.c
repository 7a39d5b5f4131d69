// A policy as a safetensors file with Stable-Baselines3's names and layouts.
#include "base/text.h"
#include "train/policy/policy_copy.h"
#include "train/run/format.h"

static json_t *describe(const Policy *policy, const json_t *config) {
    json_t *metadata = format_metadata(FORMAT_POLICY, config);
    format_put_tree(metadata, "network", policy->design->describe(config), JSON_FORMAT);
    json_t *steps = json_object_get(json_object_get(config, "env_kwargs"), "preprocess");
    if ((policy->env_config->preprocessing || policy->env_config->stack.depth) &&
        json_is_object(steps))
        format_put_tree(metadata, "wrappers", json_incref(steps), JSON_FORMAT);
    format_put_spaces(metadata, policy->env_config);
    const NormalizeOptions *normalize = &policy->design->normalize;
    format_put_tree(
        metadata, "preprocessing",
        normalize->norm_obs
            ? json_pack("{s:b, s:o, s:f}", "norm_obs", true, "clip_obs",
                        text_json_float(normalize->clip_obs), "epsilon", normalize->epsilon)
            : json_pack("{s:b, s:i}", "norm_obs", false, "divide_by", policy_divisor(policy)),
        JSON_FORMAT);
    return metadata;
}

bool policy_save(const Policy *policy, const json_t *config, Queue *queue, const char *path,
                 Error *error) {
    Copy copy;
    bool ok = copy_open(&copy, policy, queue, error);
    const char *broken = ok ? format_find_non_finite(copy.tensors, copy.count) : NULL;
    if (broken)
        ok = FAIL_DIVERGED(error, "NaN or infinity in the weights (%s); try a lower learning_rate",
                           broken);
    if (ok) {
        json_t *metadata = describe(policy, config);
        double count = 0; // less for an input whose statistics have started anew
        for (int32_t i = 0; i < policy->env_config->obs.inputs; i++)
            count = fmax(count, copy.observations[i].count);
        // Only further training needs these, so they stay out of the state_dict.
        if (policy->observations || policy->returns)
            format_put_tree(metadata, "normaliser",
                            json_pack("{s:f, s:[f, f, f]}", "obs_count", count, "returns",
                                      copy.returns.mean, copy.returns.variance, copy.returns.count),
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
    bool ok = format_check_entry(file, ours, "network", policy->design->hint, path, error) &&
              format_check_spaces(file, policy->env_config, path, error);
    json_decref(ours);
    bool normalized = safetensors_has(file, "obs_rms.mean");
    if (ok && normalized != (policy->observations != NULL))
        return FAIL_INPUT(error, "%s was trained %s normalised observations; set normalize=%s",
                          path, normalized ? "with" : "without", normalized ? "true" : "false");
    json_t *preprocessing = format_get_tree(file, "preprocessing");
    json_int_t divisor = json_integer_value(json_object_get(preprocessing, "divide_by"));
    json_decref(preprocessing);
    return ok && (!divisor || divisor == policy_divisor(policy) ||
                  FAIL_INPUT(error, "%s divides its inputs by %lld; set scale_bytes=%s", path,
                             (long long)divisor, divisor == 1 ? "false" : "true"));
}

// Some writers keep only one name of a tensor that has several.
static bool has_other_name(const Copy *copy, const Tensor *tensor, const Safetensors *file) {
    for (const Tensor *other = copy->tensors; other < copy->tensors + copy->count; other++)
        if (other->data == tensor->data && safetensors_has(file, other->name))
            return !safetensors_has(file, tensor->name);
    return false;
}

static bool read_copy(Copy *copy, const Policy *policy, const Safetensors *file, const char *path,
                      Error *error) {
    for (int i = 0; i < copy->count; i++)
        if (!has_other_name(copy, &copy->tensors[i], file) &&
            !safetensors_read(file, &copy->tensors[i], error))
            return false;
    // Without metadata, nothing else tells a deeper network from this one.
    const char *extra = safetensors_other(file, copy->tensors, copy->count);
    if (extra)
        return FAIL_INPUT(error, "%s has a tensor '%.100s', which this network lacks; %s", path,
                          extra, policy->design->hint);
    const char *broken = format_find_non_finite(copy->tensors, copy->count);
    if (broken) return FAIL_INPUT(error, "%s: %s holds NaN or infinity", path, broken);

    json_t *normalizer = format_get_tree(file, "normaliser");
    double count = 0;
    RunningMeanStd returns = {0};
    json_unpack(normalizer, "{s:F, s:[F, F, F]}", "obs_count", &count, "returns", &returns.mean,
                &returns.variance, &returns.count);
    json_decref(normalizer);
    if (returns.count > 0) copy->returns = returns;
    for (int32_t i = 0; i < policy->env_config->obs.inputs; i++)
        copy->observations[i] = (RunningMeanStd){copy->means[i], copy->variances[i],
                                                 count > 0 ? count : copy->observations[i].count};
    return parameters_from_torch(&policy->network, copy->parameters, error);
}

bool policy_load(const Policy *policy, const json_t *config, Queue *queue, const char *path,
                 Error *error) {
    Safetensors *file = format_open(FORMAT_POLICY, path, config, error);
    if (!file) return false;
    Copy copy;
    size_t statistics =
        policy->observations ? sizeof(RunningMeanStd) * policy->env_config->obs.inputs : 0;
    bool ok = copy_open(&copy, policy, queue, error) &&
              check_fit(policy, config, file, path, error) &&
              read_copy(&copy, policy, file, path, error) &&
              queue_upload(queue, policy->network.parameters, copy.parameters,
                           sizeof(float) * (size_t)policy->network.size, error) &&
              queue_upload(queue, policy->observations, copy.observations, statistics, error) &&
              queue_upload(queue, policy->returns, &copy.returns,
                           policy->returns ? sizeof(RunningMeanStd) : 0, error);
    copy_close(&copy);
    safetensors_close(file);
    policy_rescale(policy, queue, NULL, 0);
    return ok;
}
