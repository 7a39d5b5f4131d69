// Work that is recorded once and replayed: a CUDA graph on a GPU, a function call on a CPU.
//
// Recording freezes every argument. Whatever changes between replays lives in device memory.
#ifndef KERNELS_DEVICE_GRAPH_H
#define KERNELS_DEVICE_GRAPH_H

#include "kernels/device/device.h"

// Only queues work: it allocates nothing, waits for nothing and changes nothing on the host. It
// must call queue_phase first. The phase returns to idle once the graph has run.
typedef void GraphBody(void *context, Queue *queue);

typedef struct {
    GraphBody *body;
    void *context;
    int64_t repeats;  // of the body in one graph_run
    int64_t unrolled; // of the body in the recording
    void *recording;
    const char *name; // of a replay, for a GPU's profiler
} Graph;

// Records the body without running it. A failure sticks to the queue.
void graph_record(Graph *graph, Queue *queue, int64_t repeats, GraphBody *body, void *context);
void graph_run(const Graph *graph, Queue *queue);
void graph_close(Graph *graph, Queue *queue);

#endif
