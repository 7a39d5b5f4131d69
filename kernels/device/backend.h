// What differs between a CPU and a GPU. Only the device layer includes this.
#ifndef KERNELS_DEVICE_BACKEND_H
#define KERNELS_DEVICE_BACKEND_H

#include "kernels/device/device.h"

// A function that takes a queue records its failure there. open_stream and all below it are NULL on
// a CPU, where work runs at once and there is nothing to order, wait for or replay.
struct Backend {
    int64_t (*free_bytes)(void);
    void *(*allocate)(size_t bytes, bool for_host); // for_host pins it; NULL on failure
    void (*release)(void *memory, bool for_host);
    void (*launch)(Queue *queue, const Kernel *kernel, Grid grid, const void *args);
    void (*zero)(Queue *queue, void *memory, size_t bytes);
    void (*copy)(Queue *queue, void *to, const void *from, size_t bytes, bool to_host);

    void (*open_stream)(Queue *queue);
    void (*close_stream)(Queue *queue);
    void (*wait)(Queue *queue);
    bool (*is_done)(Queue *queue);
    void *(*create_event)(Queue *queue);
    void (*destroy_event)(void *event);
    void (*record_event)(Queue *queue, void *event);
    void (*wait_event)(Queue *queue, void *event);
    void (*await_event)(Queue *queue, void *event);    // the stream waits, and not the host
    void (*name_work)(Queue *queue, const char *name); // starts a profiler range; NULL ends it
    void (*begin_graph)(Queue *queue);
    void *(*end_graph)(Queue *queue);
    void (*launch_graph)(Queue *queue, void *graph);
    void (*destroy_graph)(void *graph);
    bool (*reserve_stack)(int64_t bytes); // for each thread; it never lowers the limit
    void *(*load_module)(const void *image, Error *error);
    void *(*find_kernel)(void *module, const char *name, Error *error);
    void (*unload_module)(void *module);
};

bool cpu_open(Device *device, int threads, Error *error);
int cuda_count(Error *error);
// Whether there is a GPU, even if cuda_count or cuda_open cannot use it.
bool cuda_is_present(void);
bool cuda_open(Device *device, int index, Error *error);

static inline bool queue_is_ok(const Queue *queue) { return queue->error.kind == ERROR_NONE; }

// Reports that the device lacks the memory for this stack, and why. Returns false.
bool device_refuse_stack(const Device *device, const ThreadStack *stack, Error *error);

// If the queue has failed, copies its error and returns false.
bool queue_check(const Queue *queue, Error *error);

#endif
