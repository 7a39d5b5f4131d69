#include <stdlib.h>

#include "tests/peers/record.h"
#include "train/ppo/ppo.h"

static bool save_rollout(Trainer *trainer, const char *path, int64_t iteration, Error *error) {
    const Ppo *ppo = trainer->state;
    const Rollout *rollout = &ppo->collector.rollout;
    MinibatchSampler sampler = ppo->control.sampler;
    sampler.rollouts = &iteration;
    Tensor returns = {"returns",
                      TENSOR_F32,
                      2,
                      {rollout->steps, rollout->batch.count},
                      ppo->advantages.gae.returns};
    Tensor order = {"order", TENSOR_I64, 2, {sampler.epochs, sampler.samples}, NULL};
    int64_t *next = order.data = malloc((size_t)tensor_bytes(&order));
    if (!next) return FAIL_RUNTIME(error, "out of memory");
    for (int32_t minibatch = 0; minibatch < sampler.epochs * sampler.minibatches; minibatch++) {
        MinibatchIndices indices = minibatch_indices(&sampler, minibatch);
        for (int32_t i = 0; i < indices.size; i++) *next++ = sampler_index(&sampler, &indices, i);
    }
    bool ok = recording_save_rollout(trainer, rollout, &returns, &order, path, error);
    free(order.data);
    return ok;
}

// An iteration with a pause before its updates.
static bool iterate_saving_gradient(Trainer *trainer, const char *path, Error *error) {
    const Ppo *ppo = trainer->state;
    Queue *queue = &trainer->queue;
    collector_run(&ppo->collector, queue);
    graph_run(&ppo->prepare, queue);
    gradient_compute(&ppo->gradient, queue);
    if (!recording_save_gradient(trainer, &ppo->policy, ppo->optimizer.gradient, path, error))
        return false;
    graph_run(&ppo->update, queue);
    graph_run(&ppo->conclude, queue);
    return true;
}

bool record_ppo(Trainer *trainer, const char *folder, int64_t iteration, Error *error) {
    const Policy *policy = &((const Ppo *)trainer->state)->policy;
    Path gradient = recording_path(folder, "gradient", iteration);
    if (!policy_has_trunk(policy) && !policy_is_recurrent(policy))
        trainer->algorithm->iterate(trainer);
    else if (!iterate_saving_gradient(trainer, gradient.text, error)) return false;
    return save_rollout(trainer, recording_path(folder, "rollout", iteration).text, iteration,
                        error);
}
