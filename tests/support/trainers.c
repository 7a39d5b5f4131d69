#include "tests/support/trainers.h"

#include <stdarg.h>

#include "base/config.h"

static void close_trainer(void *trainer) { trainer_close(trainer); }

Trainer *test_trainer_for(Test *t, const Queue *where, TrainerMode mode, const char *format, ...) {
    char inside[2000], text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(inside, sizeof inside, format, arguments);
    va_end(arguments);
    snprintf(text, sizeof text, "{%s}", inside);

    Trainer *trainer = test_allocate(t, sizeof *trainer);
    test_defer(t, close_trainer, trainer);
    json_t *given = config_parse(text, strlen(text), "the test's settings", &t->error);
    bool ok = given && trainer_configure(trainer, given, &t->error) &&
              trainer_plan(trainer, where->device, mode, &t->error) &&
              trainer_start(trainer, &t->error);
    json_decref(given);
    return ok ? trainer : NULL;
}

bool test_lacks_fused_path(const Test *t) {
    const Device *device = t->queue->device;
    return device->is_gpu && device->capability != 90 &&
           (strstr(t->error.message, "sm_80") || strstr(t->error.message, "shared memory"));
}

void *trainer_fetch(Test *t, Trainer *trainer, const void *device_memory, size_t bytes) {
    Queue *own = t->queue;
    t->queue = &trainer->queue;
    void *copy = test_fetch(t, device_memory, bytes);
    t->queue = own;
    return copy;
}

Rollout trainer_rollout(Test *t, Trainer *trainer) {
    Rollout r = ppo_of(trainer)->collector.rollout;
    size_t samples = (size_t)(r.steps * r.batch.count), inputs = (size_t)r.batch.obs.inputs;
    r.samples.records =
        trainer_fetch(t, trainer, r.samples.records, sizeof(float) * samples * r.samples.stride);
    r.rewards = trainer_fetch(t, trainer, r.rewards, sizeof(float) * samples);
    r.dones = trainer_fetch(t, trainer, r.dones, samples);
    r.next_values = trainer_fetch(t, trainer, r.next_values, sizeof(float) * samples);
    r.episodes = trainer_fetch(t, trainer, r.episodes, sizeof(Episode) * samples);
    r.normalizer.shift = trainer_fetch(t, trainer, r.normalizer.shift, sizeof(float) * inputs);
    r.normalizer.scale = trainer_fetch(t, trainer, r.normalizer.scale, sizeof(float) * inputs);
    if (r.frame_buffer.frames)
        r.frame_buffer.frames =
            trainer_fetch(t, trainer, r.frame_buffer.frames,
                          (samples + (size_t)((r.frame_buffer.depth - 1) * r.batch.count)) *
                              r.frame_buffer.stride);
    r.fault = trainer_fetch(t, trainer, r.fault, sizeof *r.fault);
    return r;
}

bool trainers_equal(Test *t, Trainer *first, Trainer *second) {
    for (int i = 0; i < first->memory.count; i++) {
        const Buffer *one = first->memory.buffers[i];
        if (!one->saved_as) continue;
        const Buffer *other = test_saved_buffer(&second->memory, one->saved_as);
        size_t bytes = (size_t)one->bytes;
        if (!other || other->bytes != one->bytes ||
            memcmp(trainer_fetch(t, first, one->data, bytes),
                   trainer_fetch(t, second, other->data, bytes), bytes) != 0)
            return FAIL_RUNTIME(&t->error, "%s differs", one->saved_as);
    }
    return true;
}

const float *policy_disturb(Test *t, Trainer *trainer, const Policy *policy, float amount) {
    size_t bytes = sizeof(float) * (size_t)policy->net.size;
    float *parameters = trainer_fetch(t, trainer, policy->parameters, bytes);
    const float *noise = test_random(t, policy->net.size, amount, 77);
    for (int64_t i = 0; i < policy->net.size; i++) parameters[i] += noise[i];
    return queue_upload(&trainer->queue, policy->parameters, parameters, bytes, &t->error)
               ? parameters
               : NULL;
}

const float *trainer_disturb(Test *t, Trainer *trainer, float amount) {
    return policy_disturb(t, trainer, &ppo_of(trainer)->policy, amount);
}

int64_t tensor_offset(const Trainer *trainer, const char *name) {
    const Net *net = &ppo_of(trainer)->policy.net;
    for (const Param *p = net->params; p < net->params + net->param_count; p++)
        if (!strcmp(p->name, name)) return p->offset;
    abort();
}
