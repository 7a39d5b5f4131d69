#include "library/station.h"

#include <stdlib.h>

#include "library/call.h"

bool station_open(Station *s, int32_t count, const char *device, int32_t threads, Error *error) {
    if (count < 1 || count > STATION_MAX_COUNT)
        return FAIL_INPUT(error, "count must be 1 to %d, not %d", STATION_MAX_COUNT, count);
    s->count = count;
    return call_open_device(&s->device, device, threads, error) &&
           queue_open(&s->queue, &s->device, error);
}

bool station_commit(Station *s, Error *error) {
    if (!memory_commit(&s->memory, &s->queue, error)) return false;
    s->view_bytes = sizeof(float) * (size_t)s->count * (size_t)view_stride(&s->spaces.task.view);
    s->action_bytes = sizeof(HlAction) * (size_t)s->count * (size_t)hl_action_size(&s->spaces);
    s->views = calloc(1, s->view_bytes);
    s->actions = calloc(1, s->action_bytes);
    return (s->views && s->actions) || FAIL_RUNTIME(error, "out of memory");
}

void station_close(Station *s) {
    Error ignored;
    if (s->queue.device) queue_wait(&s->queue, &ignored);
    memory_release(&s->memory);
    queue_close(&s->queue);
    device_close(&s->device);
    free(s->views);
    free(s->actions);
}
