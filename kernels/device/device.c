// Devices, queues and readbacks, on top of a Backend.
#include "kernels/device/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/common.h"
#include "base/text.h"
#include "kernels/device/backend.h"
#include "kernels/device/module.h"
#include "kernels/device/multirun/launch_list.h"
#include "kernels/device/phase.h"
#include "kernels/device/watchdog_state.h"
#include "kernels/device/workers.h"

int device_count_gpus(Error *error) {
#ifdef HOTLOOP_CUDA
    return cuda_count(error);
#else
    return FAIL_INPUT(error, "this hotloop was built without CUDA; rebuild it with nvcc on PATH");
#endif
}

bool device_is_any_gpu(const char *request) {
    return strcasecmp(request, "auto") == 0 || strcasecmp(request, "cuda") == 0;
}

static bool open_gpu(Device *device, int index, Error *error) {
#ifdef HOTLOOP_CUDA
    return cuda_open(device, index, error);
#else
    (void)device, (void)index;
    return device_count_gpus(error) > 0;
#endif
}

static bool gpu_is_present(void) {
#ifdef HOTLOOP_CUDA
    return cuda_is_present();
#else
    return false;
#endif
}

bool device_open(Device *device, const char *request, int threads, Error *error) {
    *device = (Device){0};
    if (strcasecmp(request, "cpu") == 0) return cpu_open(device, threads, error);
    if (strcasecmp(request, "auto") == 0) {
        Error why = {.message = "the first CUDA GPU"};
        bool found = open_gpu(device, 0, &why);
        snprintf(device->reason, sizeof device->reason, "%.250s", why.message);
        device->gpu_unusable = !found && gpu_is_present();
        return found || cpu_open(device, threads, error);
    }
    const char *index = strncasecmp(request, "cuda:", 5) == 0 ? request + 5 : "";
    if (strcasecmp(request, "cuda") == 0) index = "0";
    size_t digits = strlen(index);
    if (digits == 0 || digits > 4 || strspn(index, "0123456789") != digits)
        return FAIL_INPUT(error, "unknown device '%s'; use auto, cpu, cuda or cuda:N", request);
    return open_gpu(device, (int)strtol(index, NULL, 10), error) ||
           FAIL_WITHIN(error, "cannot use --device %s (--device cpu needs no GPU)", request);
}

void device_close(Device *device) {
    workers_stop(device->workers);
    *device = (Device){0};
}

int64_t device_free_bytes(const Device *device) { return device->backend->free_bytes(); }

double device_stack_cost(const Device *device, const ThreadStack *stack) {
    return (double)MAX(stack->bytes - device->stack.bytes, 0) * (double)device->resident_threads;
}

bool device_refuse_stack(const Device *device, const ThreadStack *stack, Error *error) {
    error_set(error, ERROR_INPUT,
              "not enough memory on %s: %s of stack for each of its %lld threads take %s, and %s "
              "are free; %s",
              device->id, text_bytes((double)stack->bytes).text,
              (long long)device->resident_threads,
              text_bytes(device_stack_cost(device, stack)).text,
              text_bytes((double)device_free_bytes(device)).text,
              stack->recursive[0] ? "write it as a loop, or define a lower HL_STACK_BYTES"
                                  : "move the environment's large local arrays into State");
    if (stack->recursive[0]) error_prefix(error, "recursion in '%s'", stack->recursive);
    return false;
}

bool device_reserve_stack(Device *device, const ThreadStack *stack, Error *error) {
    if (device_stack_cost(device, stack) > 0) {
        if (!device->backend->reserve_stack(stack->bytes))
            return device_refuse_stack(device, stack, error);
        device->stack.bytes = stack->bytes;
    }
    if (stack->recursive[0])
        memcpy(device->stack.recursive, stack->recursive, sizeof stack->recursive);
    return true;
}

void *module_load(const Device *device, const Blob *image, Error *error) {
    if (device->backend->load_module) return device->backend->load_module(image->data, error);
    error_set(error, ERROR_INPUT, "a C file runs on a GPU only in a build with CUDA 12.8 or later");
    return NULL;
}

bool module_find(const Device *device, void *module, Kernel *kernel, Error *error) {
    char name[128];
    snprintf(name, sizeof name, "%s_gpu", kernel->name);
    void *found = device->backend->find_kernel(module, name, error);
    memcpy(&kernel->gpu, &found, sizeof found);
    return found != NULL;
}

void module_unload(const Backend *backend, void *module) { backend->unload_module(module); }

bool queue_check(const Queue *queue, Error *error) {
    if (!queue_is_ok(queue)) *error = queue->error;
    return queue_is_ok(queue);
}

static bool open_stream(Queue *queue, Error *error) {
    if (queue->device->is_gpu) queue->device->backend->open_stream(queue);
    return queue_check(queue, error);
}

bool queue_open(Queue *queue, Device *device, Error *error) {
    *queue = (Queue){.device = device, .use_graphs = true};
    return open_stream(queue, error);
}

bool queue_open_beside(Queue *queue, const Queue *first, Error *error) {
    *queue = (Queue){.device = first->device,
                     .timer = first->timer ? first->timer + 1 : NULL,
                     .high_priority = true,
                     .use_graphs = first->use_graphs};
    return open_stream(queue, error);
}

// A stream waits for an event's latest recording, so one event can be reused for every call.
void queue_follow(Queue *queue, Queue *other) {
    const Backend *backend = queue->device->backend;
    if (other->stream && !other->event) other->event = backend->create_event(other);
    if (other->event) {
        backend->record_event(other, other->event);
        backend->await_event(queue, other->event);
    }
    if (queue_is_ok(queue)) queue->error = other->error;
}

const char *const phase_names[PHASES] = {"idle",          "waiting",    "simulation", "drawing",
                                         "preprocessing", "inference",  "fused",      "search",
                                         "learning",      "collectives"};

Phase queue_phase(Queue *queue, Phase phase) {
    Phase before = queue->phase;
    if (phase == before) return before;
    queue->phase = phase;
    if (queue->stream)
        queue->device->backend->name_work(queue,
                                          phase < PHASE_FIRST_BUSY ? NULL : phase_names[phase]);
    if (queue->timer)
        phase_change_launch(queue, grid_items(1, 1), &(PhaseChange){queue->timer, phase});
    return before;
}

void queue_close(Queue *queue) {
    if (queue->range) queue->device->backend->name_work(queue, NULL);
    if (queue->event) queue->device->backend->destroy_event(queue->event);
    if (queue->stream) queue->device->backend->close_stream(queue);
    *queue = (Queue){0};
}

void queue_launch(Queue *queue, const Kernel *kernel, Grid grid, const void *args) {
    if (!queue_is_ok(queue) || grid.count == 0) return;
    if (grid.scratch > queue->device->scratch_per_team) {
        error_set(&queue->error, ERROR_RUNTIME, "%s needs %d bytes of scratch memory; %s has %d",
                  kernel->name, grid.scratch, queue->device->name, queue->device->scratch_per_team);
        return;
    }
    if (queue->launch_list) {
        launch_list_add(queue, kernel, grid, args);
        return;
    }
    queue->launches += !queue->recording;
    queue->device->backend->launch(queue, kernel, grid, args);
}

void queue_zero(Queue *queue, void *device_memory, size_t bytes) {
    if (queue->launch_list)
        error_set(&queue->error, ERROR_RUNTIME, "only kernels can go on a launch list");
    if (queue_is_ok(queue) && bytes) queue->device->backend->zero(queue, device_memory, bytes);
}

// Tells the watchdog that a wait has ended. If it cancelled the work, the queue fails.
static bool end_wait(Queue *queue, Error *error) {
    WatchdogState *watchdog_state = queue->device->watchdog_state;
    if (watchdog_state) {
        watchdog_state->progress++;
        if (watchdog_state->cancelled) queue->error = watchdog_state->cause;
        watchdog_state->device_failed |= !queue_is_ok(queue);
    }
    return queue_check(queue, error);
}

bool queue_wait(Queue *queue, Error *error) {
    queue->waits++;
    // Also after a failure: the caller may be about to free memory that a copy is still using.
    if (queue->stream) queue->device->backend->wait(queue);
    return end_wait(queue, error);
}

bool queue_is_done(Queue *queue) {
    return !queue->stream || queue->device->backend->is_done(queue);
}

static void queue_copy(Queue *queue, void *to, const void *from, size_t bytes, bool to_host) {
    if (queue_is_ok(queue) && bytes) queue->device->backend->copy(queue, to, from, bytes, to_host);
}

bool queue_upload(Queue *queue, void *device_memory, const void *host, size_t bytes, Error *error) {
    queue_copy(queue, device_memory, host, bytes, false);
    return queue_wait(queue, error);
}

bool queue_download(Queue *queue, void *host, const void *device_memory, size_t bytes,
                    Error *error) {
    queue_copy(queue, host, device_memory, bytes, true);
    return queue_wait(queue, error);
}

bool readback_open(AsyncReadback *readback, Queue *queue, size_t bytes, Error *error) {
    const Backend *backend = queue->device->backend;
    *readback = (AsyncReadback){.host = backend->allocate(bytes, true), .bytes = bytes};
    if (!readback->host) return FAIL_RUNTIME(error, "cannot allocate %zu bytes on the host", bytes);
    if (queue->stream) readback->event = backend->create_event(queue);
    return queue_check(queue, error);
}

void readback_close(AsyncReadback *readback, Queue *queue) {
    if (readback->event) queue->device->backend->destroy_event(readback->event);
    if (readback->host) queue->device->backend->release(readback->host, true);
    *readback = (AsyncReadback){0};
}

void readback_post(AsyncReadback *readback, Queue *queue, const void *device_memory) {
    queue_copy(queue, readback->host, device_memory, readback->bytes, true);
    if (readback->event) queue->device->backend->record_event(queue, readback->event);
}

const void *readback_read(AsyncReadback *readback, Queue *queue, Error *error) {
    if (readback->event) queue->device->backend->wait_event(queue, readback->event);
    return end_wait(queue, error) ? readback->host : NULL;
}

void *queue_fetch(Queue *queue, const void *memory, size_t bytes, Error *error) {
    void *copy = malloc(bytes);
    if (!copy) error_set(error, ERROR_RUNTIME, "out of memory");
    else if (queue_download(queue, copy, memory, bytes, error)) return copy;
    free(copy);
    return NULL;
}
