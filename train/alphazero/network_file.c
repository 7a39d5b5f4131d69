#include "train/alphazero/network_file.h"

#include <stdlib.h>

#include "kernels/nn/init.h"
#include "train/run/format.h"

#define HINT "set num_blocks and num_channels as they were"

enum { NORM_VECTORS = 4, UNIT_TENSORS = 2 + NORM_VECTORS + 1 };

static const char *const shape_keys[] = {"num_blocks", "num_channels"};
static const char *const search_keys[] = {
    "mcts", "numMCTSSims", "cpuct", "max_num_considered_actions", "value_scale", "maxvisit_init"};

// Each unit's values are its weights, biases and normalisation, without padding. Weights are
// [outputs][channels][height][width].
typedef struct {
    const BoardNet *net;
    float *parameters, *values;
    float *starts[BOARDNET_MAX_UNITS];
    Tensor tensors[BOARDNET_MAX_UNITS * UNIT_TENSORS];
    int count;
} StateDict;

static Tensor *add_tensor(StateDict *d, const char *layer, const char *name, float *data,
                          int64_t rows) {
    Tensor *tensor = &d->tensors[d->count++];
    *tensor = (Tensor){"", TENSOR_F32, 1, {rows}, data};
    snprintf(tensor->name, sizeof tensor->name, "%s.%s", layer, name);
    return tensor;
}

static void add_layer(StateDict *d, const Unit *unit, const char *name, int64_t first,
                      int64_t rows) {
    const Extent patch = unit->patch;
    float *start = d->starts[unit - d->net->units];
    Tensor *weight = add_tensor(d, name, "weight", start + first * extent_size(patch), rows);
    weight->rank = unit->dense ? 2 : 4;
    weight->shape[1] = unit->dense ? extent_size(patch) : patch.channels;
    if (!unit->dense) weight->shape[2] = patch.height, weight->shape[3] = patch.width;
    add_tensor(d, name, "bias", start + unit->outputs * extent_size(patch) + first, rows);
}

static void dict_close(StateDict *d) {
    if (d) free(d->parameters);
    free(d);
}

static StateDict *dict_open(const BoardNet *net, Error *error) {
    static const char *const norm_names[] = {"weight", "bias", "running_mean", "running_var"};
    StateDict *d = calloc(1, sizeof *d);
    if (!d || !(d->parameters = calloc(2 * (size_t)net->size, sizeof(float)))) {
        error_set(error, ERROR_RUNTIME, "out of memory");
        return dict_close(d), NULL;
    }
    d->net = net;
    float *next = d->values = d->parameters + net->size;
    for (const Unit *unit = net->units; unit < boardnet_last(net); unit++) {
        d->starts[unit - net->units] = next;
        add_layer(d, unit, unit->name, 0, unit->outputs);
        next += unit->outputs * (extent_size(unit->patch) + 1);
        for (int i = 0; i < NORM_VECTORS; i++, next += unit->outputs)
            add_tensor(d, unit->norm_name, norm_names[i], next, unit->outputs);
    }
    d->starts[net->depth - 1] = next;
    add_layer(d, boardnet_last(net), "fc3", 0, net->moves);
    add_layer(d, boardnet_last(net), "fc4", net->moves, 1);
    return d;
}

static void exchange(float *value, float *parameter, bool to_values) {
    if (to_values) *value = *parameter;
    else *parameter = *value;
}

static void dict_exchange(StateDict *d, bool to_values) {
    float *value = d->values;
    for (const Unit *unit = d->net->units; unit <= boardnet_last(d->net); unit++) {
        for (int32_t output = 0; output < unit->outputs; output++)
            for (int32_t channel = 0; channel < unit->patch.channels; channel++)
                for (int32_t pixel = 0; pixel < extent_pixels(unit->patch); pixel++)
                    exchange(value++, d->parameters + unit_weight(unit, output, pixel, channel),
                             to_values);
        const int64_t vectors[] = {unit->biases, unit->scales, unit->shifts, unit->means,
                                   unit->variances};
        for (int i = 0; i <= (unit < boardnet_last(d->net) ? NORM_VECTORS : 0); i++)
            for (int32_t output = 0; output < unit->outputs; output++)
                exchange(value++, d->parameters + vectors[i] + output, to_values);
    }
}

static bool dict_upload(StateDict *d, Weights w, Error *error) {
    dict_exchange(d, false);
    return queue_upload(w.queue, w.parameters, d->parameters, sizeof(float) * (size_t)w.net->size,
                        error);
}

bool network_initialize(Weights w, uint64_t seed, Error *error) {
    StateDict *d = dict_open(w.net, error);
    for (int32_t i = 0; d && i < w.net->depth; i++) {
        const int32_t outputs = w.net->units[i].outputs;
        const int32_t inputs = (int32_t)extent_size(w.net->units[i].patch);
        const Layer layer = {inputs, outputs, 0, (int64_t)outputs * inputs};
        weights_uniform(d->starts[i], &layer, seed, i);
        float *norm = d->starts[i] + layer.biases + outputs;
        for (int32_t j = 0; i < w.net->depth - 1 && j < outputs; j++)
            norm[j] = norm[(NORM_VECTORS - 1) * outputs + j] = 1.0f;
    }
    bool ok = d && dict_upload(d, w, error);
    dict_close(d);
    return ok;
}

static json_t *describe(const Trainer *owner) {
    json_t *metadata = format_metadata(FORMAT_POLICY, owner->config);
    format_put_tree(metadata, "network",
                    format_pick_keys(owner->config, shape_keys, COUNT_OF(shape_keys)), JSON_FORMAT);
    format_put_tree(metadata, "search",
                    format_pick_keys(owner->config, search_keys, COUNT_OF(search_keys)),
                    JSON_FORMAT);
    format_put_spaces(metadata, &owner->env_config);
    return metadata;
}

bool network_save(Weights w, const char *path, Error *error) {
    StateDict *d = dict_open(w.net, error);
    bool ok = d && queue_download(w.queue, d->parameters, w.parameters,
                                  sizeof(float) * (size_t)w.net->size, error);
    if (ok) dict_exchange(d, true);
    const char *broken = ok ? format_find_non_finite(d->tensors, d->count) : NULL;
    if (broken)
        ok = FAIL_DIVERGED(error, "NaN or infinity in the weights (%s); try a lower lr", broken);
    json_t *metadata = describe(w.owner);
    ok = ok && safetensors_write(path, d->tensors, d->count, metadata, error);
    json_decref(metadata);
    dict_close(d);
    return ok;
}

static bool dict_read(StateDict *d, const Safetensors *file, const char *path, Error *error) {
    for (int i = 0; i < d->count; i++)
        if (!safetensors_read(file, &d->tensors[i], error)) return false;
    const char *broken = format_find_non_finite(d->tensors, d->count);
    if (broken) return FAIL_INPUT(error, "%s: %s holds NaN or infinity", path, broken);
    // PyTorch's own files have these too.
    for (const Unit *unit = d->net->units; unit < boardnet_last(d->net); unit++)
        add_tensor(d, unit->norm_name, "num_batches_tracked", NULL, 0);
    const char *extra = safetensors_other(file, d->tensors, d->count);
    return !extra || FAIL_INPUT(error, "%s has a tensor '%.100s', which this network lacks; " HINT,
                                path, extra);
}

bool network_load(Weights w, const char *path, Error *error) {
    Safetensors *file = format_open(FORMAT_POLICY, path, w.owner->config, error);
    StateDict *d = file ? dict_open(w.net, error) : NULL;
    json_t *ours = describe(w.owner);
    bool ok = d && format_check_spaces(file, &w.owner->env_config, path, error) &&
              format_check_entry(file, ours, "network", HINT, path, error) &&
              dict_read(d, file, path, error) && dict_upload(d, w, error);
    json_decref(ours);
    dict_close(d);
    safetensors_close(file);
    return ok;
}

bool network_config_from_policy(json_t *config, const char *path, Error *error) {
    return format_config_from_network(config, path, shape_keys, COUNT_OF(shape_keys), error);
}
