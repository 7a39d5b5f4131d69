// Usage: peer-record FOLDER DEVICE ITERATIONS KEY=VALUE ...
//
// Trains, and saves what a peer needs to repeat each iteration N:
//   policy-N.safetensors    the policy that it starts from
//   rollout-N.safetensors   its rollout and the order of its minibatches, with its metrics
//   gradient-N.safetensors  of its first minibatch, before clipping, if there are convolutions
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/text.h"
#include "train/ppo/ppo.h"
#include "train/settings.h"

enum { MAX_TENSORS = 8 };

typedef struct {
    Tensor tensors[MAX_TENSORS];
    int count;
} Recording;

// Returns the tensor's new memory, or NULL.
static void *add(Recording *r, Tensor tensor, Error *error) {
    tensor.data = malloc((size_t)tensor_bytes(&tensor));
    if (!tensor.data) error_set(error, ERROR_RUNTIME, "out of memory");
    r->tensors[r->count++] = tensor;
    return tensor.data;
}

static bool fetch(Recording *r, Tensor tensor, Queue *queue, Error *error) {
    void *copy = add(r, tensor, error);
    return copy && queue_download(queue, copy, tensor.data, (size_t)tensor_bytes(&tensor), error);
}

static bool add_order(Recording *r, Deal deal, int64_t iteration, Error *error) {
    deal.rollouts = &iteration;
    int64_t *order =
        add(r, (Tensor){"order", TENSOR_I64, 2, {deal.epochs, deal.samples}, NULL}, error);
    if (!order) return false;
    for (int32_t minibatch = 0; minibatch < deal.epochs * deal.minibatches; minibatch++) {
        Hand hand = deal_hand(&deal, minibatch);
        for (int32_t i = 0; i < hand.size; i++) *order++ = hand_sample(&hand, i);
    }
    return true;
}

static json_t *describe(const Trainer *trainer, const Report *report) {
    json_t *metrics = json_object();
    for (int i = 0; i < REPORT_METRICS; i++)
        if (trainer->metrics[i])
            json_object_set_new(metrics, trainer->metrics[i], text_json_number(report->metrics[i]));
    const Ppo *ppo = trainer->state;
    const ViewLayout *view = &ppo->collector.rollout.samples.view;
    json_t *facts =
        json_pack("{s:o, s:s, s:i, s:i, s:i}", "metrics", metrics, "path", trainer_path(trainer),
                  "inputs", view->inputs, "mask", view->mask, "words", view->words);
    char *text = json_dumps(facts, 0);
    json_t *metadata = json_pack("{s:s}", "facts", text);
    free(text);
    json_decref(facts);
    return metadata;
}

static Path numbered(const char *folder, const char *stem, int64_t iteration) {
    char name[64];
    snprintf(name, sizeof name, "%s-%lld.safetensors", stem, (long long)iteration);
    return path_join(folder, name);
}

static bool save_rollout(Trainer *trainer, const char *folder, int64_t iteration, Error *error) {
    const Ppo *ppo = trainer->state;
    const Rollout *rollout = &ppo->collector.rollout;
    const Samples *samples = &rollout->samples;
    int64_t steps = rollout->steps, envs = rollout->batch.count;
    const Tensor on_device[] = {
        {"records", TENSOR_F32, 3, {steps, envs, samples->stride}, samples->records},
        {"rewards", TENSOR_F32, 2, {steps, envs}, rollout->rewards},
        {"ends", TENSOR_U8, 2, {steps, envs}, rollout->ends},
        {"returns", TENSOR_F32, 2, {steps, envs}, ppo->advantages.gae.returns}};
    Recording r = {0};
    Report report;
    bool ok = trainer_read_report(trainer, &report, error) &&
              add_order(&r, ppo->control.deal, iteration, error);
    for (int i = 0; ok && i < COUNT_OF(on_device); i++)
        ok = fetch(&r, on_device[i], &trainer->queue, error);
    if (ok) {
        json_t *metadata = describe(trainer, &report);
        ok = safetensors_write(numbered(folder, "rollout", iteration).text, r.tensors, r.count,
                               metadata, error);
        json_decref(metadata);
    }
    for (int i = 0; i < r.count; i++) free(r.tensors[i].data);
    return ok;
}

// An iteration with a pause before its updates. A gradient has the layout of the parameters.
static bool iterate_saving_gradient(Trainer *trainer, const char *path, Error *error) {
    const Ppo *ppo = trainer->state;
    Queue *queue = &trainer->queue;
    Policy gradient = ppo->policy;
    gradient.network.parameters = ppo->gradient.sum;
    collector_run(&ppo->collector, queue);
    graph_run(&ppo->prepare, queue);
    gradient_compute(&ppo->gradient, queue);
    if (!policy_save(&gradient, trainer->config, queue, path, error)) return false;
    graph_run(&ppo->update, queue);
    graph_run(&ppo->conclude, queue);
    return true;
}

static bool record(Trainer *trainer, const char *folder, int64_t iterations, Error *error) {
    const Ppo *ppo = trainer->state;
    for (int64_t i = 0;
         trainer->algorithm->save_policy(trainer, numbered(folder, "policy", i).text, error); i++) {
        if (i == iterations) return true;
        if (!ppo->policy.network.trunk_count) trainer->algorithm->iterate(trainer);
        else if (!iterate_saving_gradient(trainer, numbered(folder, "gradient", i).text, error))
            break;
        if (!save_rollout(trainer, folder, i, error)) break;
    }
    return false;
}

int main(int argc, char **argv) {
    if (argc < 5) {
        fputs("usage: peer-record FOLDER DEVICE ITERATIONS KEY=VALUE ...\n", stderr);
        return ERROR_INPUT;
    }
    Error error = {0};
    Device device = {0};
    Trainer trainer = {0};
    json_t *given = json_object();
    bool ok =
        settings_assign(given, (Assignments){(const char *const *)argv + 4, argc - 4}, &error) &&
        trainer_configure(&trainer, given, &error) && device_open(&device, argv[2], 1, &error) &&
        trainer_plan(&trainer, &device, (Purpose){.trains = true}, &error) &&
        trainer_start(&trainer, &error) &&
        record(&trainer, argv[1], strtol(argv[3], NULL, 10), &error);
    if (!ok) fprintf(stderr, "peer-record: %s\n", error.message);
    trainer_close(&trainer);
    device_close(&device);
    json_decref(given);
    return ok ? EXIT_SUCCESS : (int)error.kind;
}
