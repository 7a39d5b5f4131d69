#include "kernels/nn/state_dict.h"

#include <stdio.h>
#include <stdlib.h>

Tensor *state_dict_add(StateDict *d, const char *prefix, const Tensor *tensor) {
    Tensor *added = &d->tensors[d->count++];
    *added = *tensor;
    snprintf(added->name, sizeof added->name, "%s%.80s", prefix, tensor->name);
    return added;
}

bool state_dict_open(StateDict *d, const Net *net, Error *error) {
    *d = (StateDict){.net = net,
                     .flat = calloc(2 * (size_t)net->size, sizeof(float)),
                     .tensors = calloc(4 * (size_t)net->param_count + 4, sizeof(Tensor))};
    if (!d->flat || !d->tensors) return FAIL_RUNTIME(error, "out of memory");
    d->values = d->flat + net->size;
    for (const Param *p = net->params; p < net->params + net->param_count; p++) {
        Tensor t = {.type = TENSOR_F32, .rank = p->rank, .data = d->values + p->offset};
        t.shape[0] = p->rank == 1 ? param_size(p) : p->rows;
        if (p->rank > 1) t.shape[1] = p->rank == 2 ? extent_size(p->row) : p->row.channels;
        if (p->rank > 2) t.shape[2] = p->row.height, t.shape[3] = p->row.width;
        state_dict_add(d, p->name, &t);
    }
    return true;
}

void state_dict_close(StateDict *d) {
    free(d->flat);
    free(d->tensors);
}

static void reorder(StateDict *d, bool to_values) {
    for (const Param *p = d->net->params; p < d->net->params + d->net->param_count; p++) {
        const int64_t pixels = extent_pixels(p->row);
        float *value = d->values + p->offset;
        for (int64_t row = 0; row < p->rows; row++)
            for (int64_t channel = 0; channel < p->row.channels; channel++)
                for (int64_t pixel = 0; pixel < pixels; pixel++, value++) {
                    float *own = d->flat + p->offset + (row * pixels + pixel) * p->pitch + channel;
                    if (to_values) *value = *own;
                    else *own = *value;
                }
    }
}

bool state_dict_download(StateDict *d, const float *parameters, Queue *queue, Error *error) {
    bool ok = queue_download(queue, d->flat, parameters, sizeof(float) * d->net->size, error);
    reorder(d, true);
    return ok;
}

bool state_dict_upload(StateDict *d, float *parameters, Queue *queue, Error *error) {
    reorder(d, false);
    return queue_upload(queue, parameters, d->flat, sizeof(float) * d->net->size, error);
}

bool state_dict_write(const StateDict *d, json_t *metadata, const char *path, const char *hint,
                      Error *error) {
    const char *broken = tensors_find_non_finite(d->tensors, d->count);
    return broken ? FAIL_DIVERGED(error, "NaN or infinity in the weights (%s); %s", broken, hint)
                  : safetensors_write(path, d->tensors, d->count, metadata, error);
}

// Some writers keep only one name of a tensor that has several.
static bool has_only_other_name(const StateDict *d, const Tensor *tensor, const Safetensors *file) {
    for (const Tensor *other = d->tensors; other < d->tensors + d->count; other++)
        if (other->data == tensor->data && safetensors_has(file, other->name))
            return !safetensors_has(file, tensor->name);
    return false;
}

bool state_dict_read(StateDict *d, const Safetensors *file, const char *path, const char *hint,
                     Error *error) {
    for (const Tensor *tensor = d->tensors; tensor < d->tensors + d->count; tensor++)
        if (!has_only_other_name(d, tensor, file) && !safetensors_read(file, tensor, error))
            return false;
    const int count = d->count;
    // PyTorch's own files have these too.
    for (const Op *op = d->net->ops; op < d->net->ops + d->net->op_count; op++)
        if (op->kind == OP_BATCH_NORM)
            state_dict_add(d, op->name, &(Tensor){.name = ".num_batches_tracked"});
    // Without metadata, nothing else tells a deeper network from this one.
    const char *extra = safetensors_other(file, d->tensors, d->count);
    d->count = count;
    if (extra)
        return FAIL_INPUT(error, "%s has a tensor '%.100s', which this network lacks; %s", path,
                          extra, hint);
    const char *broken = tensors_find_non_finite(d->tensors, d->count);
    return !broken || FAIL_INPUT(error, "%s: %s holds NaN or infinity", path, broken);
}
