#include "train/run/upgrade.h"

#include <stdlib.h>
#include <string.h>

#include "base/config.h"
#include "train/algorithm.h"

// The key whose default has changed for this configuration's algorithm, or NULL.
static const char *changed_key(const json_t *config, json_t **former) {
    const Algorithm *algorithm =
        algorithm_named(json_string_value(json_object_get(config, "algo")));
    const char *key = algorithm ? algorithm->config->changed_key : NULL;
    *former = key ? json_loads(algorithm->config->former_default, JSON_DECODE_ANY, NULL) : NULL;
    return key;
}

void upgrade_settings(json_t *saved) {
    json_t *former;
    const char *key = changed_key(saved, &former);
    if (key && !json_object_get(saved, key)) json_object_set(saved, key, former);
    json_decref(former);
}

void upgrade_keep_choices(json_t *kept, const json_t *given, const json_t *saved) {
    json_t *former;
    const char *key = changed_key(saved, &former);
    if (key && !json_object_get(given, key) && json_equal(former, json_object_get(saved, key)))
        json_object_set(kept, key, former);
    json_decref(former);
    // An Atari id's frame skip used to stay under preprocessing's.
    json_t *skip = json_object_get(json_object_get(saved, "env_kwargs"), "frameskip");
    json_t *options = json_deep_copy(given);
    if (skip && config_expand(options, "env_kwargs", &(Error){0})) {
        json_t *both = json_pack("{s:O}", "frameskip", skip);
        json_object_update(both, json_object_get(options, "env_kwargs"));
        json_object_set_new(kept, "env_kwargs", both);
    }
    json_decref(options);
}

// In version 1 an instance lacked its last field, so the wrappers' state and images lay earlier.
static bool read_instances(const Safetensors *file, const Tensor *wanted,
                           const EnvConfig *env_config, Error *error) {
    const Environment *e = env_config->environment;
    const size_t own = env_config->preprocessing ? e->wrapped.own_size : 0;
    const size_t instance = ROUND_UP(e->rounding_offset + sizeof(float), e->instance_alignment);
    const size_t old_instance = ROUND_UP(e->rounding_offset, e->instance_alignment);
    const size_t padding = own ? MAX(e->instance_alignment, 16) : 1;
    const size_t images = ROUND_UP(instance + own, padding);
    const size_t old_images = ROUND_UP(old_instance + own, padding);
    const size_t old_size = e->instance_size - images + old_images;
    const size_t count = (size_t)wanted->shape[0] / e->instance_size;

    Tensor old = *wanted;
    old.shape[0] = (int64_t)(count * old_size);
    if (!(old.data = malloc(count * old_size))) return FAIL_RUNTIME(error, "out of memory");
    bool ok = safetensors_read(file, &old, error);
    for (size_t i = 0; ok && i < count; i++) {
        const char *from = (const char *)old.data + i * old_size;
        char *to = memset((char *)wanted->data + i * e->instance_size, 0, e->instance_size);
        memcpy(to, from, e->rounding_offset);
        memcpy(to + instance, from + old_instance, own);
        memcpy(to + images, from + old_images, e->instance_size - images);
    }
    free(old.data);
    return ok;
}

// Version 1 kept episode n of the run at n % size. Each entry is now attributed to the environment
// that owns its position in the window, until that environment's episodes replace it.
static bool read_counts(const Safetensors *file, const Tensor *wanted, Error *error) {
    int64_t all, sources = wanted->shape[0], *counts = wanted->data;
    if (!safetensors_read(file, &(Tensor){"episodes.count", TENSOR_I64, 1, {1}, &all}, error))
        return false;
    for (int64_t i = 0; i < sources; i++)
        counts[i] = all < 0 ? all : all / sources + (i < all % sources);
    return true;
}

bool upgrade_read_tensor(const Safetensors *file, const Tensor *wanted, const EnvConfig *env_config,
                         Error *error) {
    const char *name = wanted->name;
    if (strcmp(name, "environments") == 0 || strcmp(name, "beginnings.environments") == 0)
        return read_instances(file, wanted, env_config, error);
    if (strcmp(name, "episodes.counts") == 0) return read_counts(file, wanted, error);
    if (strncmp(name, "statistics.", 11) != 0) return safetensors_read(file, wanted, error);
    memset(wanted->data, 0, (size_t)tensor_bytes(wanted));
    return true;
}
