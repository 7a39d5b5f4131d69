#include "library/handle_context.h"

#include <stdlib.h>

#include "library/call.h"

bool context_open(HandleContext *c, int32_t count, const char *device, int32_t threads,
                  Error *error) {
    if (count < 1 || count > RUNNER_MAX_COUNT)
        return FAIL_INPUT(error, "count must be 1 to %d, not %d", RUNNER_MAX_COUNT, count);
    c->count = count;
    return call_open_device(&c->device, device, threads, error) &&
           queue_open(&c->queue, &c->device, error);
}

bool context_start(HandleContext *c, Error *error) {

    c->obs_bytes = sizeof(float) * (size_t)c->count * (size_t)obs_stride(&c->spaces.env_config.obs);
    c->action_bytes = sizeof(HlAction) * (size_t)c->count * (size_t)hl_action_size(&c->spaces);
    c->observations = calloc(1, c->obs_bytes);
    c->actions = calloc(1, c->action_bytes);
    return (c->observations && c->actions) || FAIL_RUNTIME(error, "out of memory");
}

void context_close(HandleContext *c) {
    Error ignored;
    if (c->queue.device) queue_wait(&c->queue, &ignored);
    memory_release(&c->memory);
    queue_close(&c->queue);
    device_close(&c->device);
    free(c->observations);
    free(c->actions);
}
