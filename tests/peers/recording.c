// The files that peer-record saves.
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "tests/peers/record.h"

enum { MAX_TENSORS = 5 };

Path recording_path(const char *folder, const char *stem, int64_t iteration) {
    char name[64];
    snprintf(name, sizeof name, "%s-%lld.safetensors", stem, (long long)iteration);
    return path_join(folder, name);
}

// Points the tensor at a new copy on the host, or at NULL.
static bool fetch(Tensor *tensor, Queue *queue, Error *error) {
    const void *source = tensor->data;
    size_t bytes = (size_t)tensor_bytes(tensor);
    tensor->data = malloc(bytes);
    if (!tensor->data) return FAIL_RUNTIME(error, "out of memory");
    return queue_download(queue, tensor->data, source, bytes, error);
}

static json_t *describe(const Trainer *trainer, const ObsLayout *obs, const Report *report) {
    json_t *metrics = json_object();
    for (int i = 0; i < REPORT_METRICS; i++)
        if (trainer->metrics[i])
            json_object_set_new(metrics, trainer->metrics[i], text_json_number(report->metrics[i]));
    json_t *facts =
        json_pack("{s:o, s:s, s:i, s:i, s:i}", "metrics", metrics, "path", trainer_path(trainer),
                  "inputs", obs->inputs, "mask", obs->mask, "words", obs->words);
    char *text = json_dumps(facts, 0);
    json_t *metadata = json_pack("{s:s}", "facts", text);
    free(text);
    json_decref(facts);
    return metadata;
}

bool recording_save_rollout(Trainer *trainer, const Rollout *rollout, const Tensor *device,
                            const Tensor *host, const char *path, Error *error) {
    const Samples *samples = &rollout->samples;
    int64_t steps = rollout->steps, envs = rollout->batch.count;
    Tensor tensors[MAX_TENSORS] = {
        {"records", TENSOR_F32, 3, {steps, envs, samples->stride}, samples->records},
        {"rewards", TENSOR_F32, 2, {steps, envs}, rollout->rewards},
        {"ends", TENSOR_U8, 2, {steps, envs}, rollout->dones}};
    int count = 3, fetched = 0;
    if (device) tensors[count++] = *device;
    Report report;
    bool ok = trainer_read_report(trainer, &report, error);
    while (ok && fetched < count) ok = fetch(&tensors[fetched++], &trainer->queue, error);
    if (host) tensors[count++] = *host;
    if (ok) {
        json_t *metadata = describe(trainer, &samples->obs, &report);
        ok = safetensors_write(path, tensors, count, metadata, error);
        json_decref(metadata);
    }
    for (int i = 0; i < fetched; i++) free(tensors[i].data);
    return ok;
}

bool recording_save_gradient(Trainer *trainer, const Policy *policy, float *gradient,
                             const char *path, Error *error) {
    Policy grads = *policy;
    grads.parameters = gradient;
    return policy_save(&grads, trainer->config, &trainer->queue, path, error);
}
