#include "library/handle_context.h"

#include <stdlib.h>

#include "library/call.h"

bool context_open(HandleContext *s, int32_t count, const char *device, int32_t threads,
                  Error *error) {
    if (count < 1 || count > RUNNER_MAX_COUNT)
        return FAIL_INPUT(error, "count must be 1 to %d, not %d", RUNNER_MAX_COUNT, count);
    s->count = count;
    return call_open_device(&s->device, device, threads, error) &&
           queue_open(&s->queue, &s->device, error);
}

bool context_start(HandleContext *s, Error *error) {

    s->obs_bytes = sizeof(float) * (size_t)s->count * (size_t)obs_stride(&s->spaces.env_config.obs);
    s->action_bytes = sizeof(HlAction) * (size_t)s->count * (size_t)hl_action_size(&s->spaces);
    s->observations = calloc(1, s->obs_bytes);
    s->actions = calloc(1, s->action_bytes);
    return (s->observations && s->actions) || FAIL_RUNTIME(error, "out of memory");
}

void context_close(HandleContext *s) {
    Error ignored;
    if (s->queue.device) queue_wait(&s->queue, &ignored);
    memory_release(&s->memory);
    queue_close(&s->queue);
    device_close(&s->device);
    free(s->observations);
    free(s->actions);
}
