// Recording and replaying graphs.
#include "kernels/device/graph.h"

#include "base/common.h"
#include "kernels/device/backend.h"
#include "kernels/device/multirun/launch_list.h"

// Copies of the body in one graph: enough to hide a graph launch, few enough to bound its size.
enum { MAX_UNROLLED = 16 };

void graph_record(Graph *graph, Queue *queue, int64_t repeats, GraphBody *body, void *context) {
    *graph = (Graph){.body = body, .context = context, .repeats = repeats};
    if (!queue->stream || !queue->use_graphs || !queue_is_ok(queue)) return;

    graph->unrolled = MIN(repeats, MAX_UNROLLED);
    while (repeats % graph->unrolled != 0) graph->unrolled--;
    queue_phase(queue, PHASE_IDLE);
    queue->device->backend->begin_graph(queue);
    queue->recording = true;
    queue->recordings++;
    for (int64_t i = 0; i < graph->unrolled; i++) body(context, queue);
    graph->name = queue_phase(queue, PHASE_IDLE) == PHASE_LEARNING ? "learning" : "acting";
    queue->recording = false;
    graph->recording = queue->device->backend->end_graph(queue);
}

void graph_run(const Graph *graph, Queue *queue) {
    if (queue->launch_list && graph->repeats) {
        launch_list_end_segment(queue, 1);
        graph->body(graph->context, queue);
        launch_list_end_segment(queue, graph->repeats);
        return;
    }
    int64_t stride = graph->recording ? graph->unrolled : 1;
    const Backend *backend = queue->device->backend;
    if (graph->recording) backend->name_work(queue, graph->name);
    for (int64_t done = 0; done < graph->repeats && queue_is_ok(queue); done += stride) {
        if (graph->recording) {
            queue->launches++;
            backend->launch_graph(queue, graph->recording);
        } else {
            graph->body(graph->context, queue);
        }
    }
    // A recorded graph already ends with the change to PHASE_IDLE.
    if (graph->recording) backend->name_work(queue, NULL), queue->phase = PHASE_IDLE;
    queue_phase(queue, PHASE_IDLE);
}

void graph_close(Graph *graph, Queue *queue) {
    if (graph->recording) queue->device->backend->destroy_graph(graph->recording);
    *graph = (Graph){0};
}
