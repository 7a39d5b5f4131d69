// Batched launches: a graph per segment on a GPU, and a loop over each launch list on a CPU.
#include "kernels/device/multirun/batched_launch.h"

#include <stdlib.h>
#include <string.h>

#include "base/common.h"
#include "base/crash.h"
#include "kernels/device/backend.h"
#include "kernels/device/workers.h"

static void launch_batched(void *context, Queue *queue) {
    const struct SegmentGraph *segment_graph = context;
    const BatchedLaunch *c = segment_graph->batched_launch;
    const LaunchList *launch_list = c->launch_lists[0];
    for (int i = segment_start(launch_list, segment_graph->segment);
         i < launch_list->segments[segment_graph->segment].end; i++) {
        const ListedLaunch *launch = &launch_list->launches[i];
        const uint8_t *rows = c->table + launch->args * (size_t)c->count;
        Grid grid = launch->grid;
        grid.runs = c->count;
        if (launch->kernel->multirun) queue_launch(queue, launch->kernel->multirun, grid, &rows);
        else error_set(&queue->error, ERROR_RUNTIME, "runs cannot share %s", launch->kernel->name);
    }
}

static bool upload_table(BatchedLaunch *c, Error *error) {
    const LaunchList *first = c->launch_lists[0];
    size_t count = (size_t)c->count;
    uint8_t *table = calloc(count, first->bytes);
    if (!table) return FAIL_RUNTIME(error, "out of memory");
    for (const ListedLaunch *l = first->launches; l < first->launches + first->launch_count; l++)
        for (size_t run = 0; run < count; run++)
            memcpy(table + l->args * count + run * l->kernel->args_size,
                   c->launch_lists[run]->args + l->args, l->kernel->args_size);
    MEMORY_ADD(&c->memory, c->table, count * first->bytes)->initial = table;
    bool ok = memory_commit(&c->memory, &c->queue, error);
    free(table);
    return ok;
}

bool batched_launch_open(BatchedLaunch *c, Device *device, bool graphs,
                         const LaunchList *const *launch_lists, int32_t count, Error *error) {
    c->launch_lists = launch_lists;
    c->count = count;
    if (!queue_open(&c->queue, device, error)) return false;
    if (!device->is_gpu) return true;
    c->queue.use_graphs = graphs;
    if (!upload_table(c, error)) return false;
    for (int i = 0; i < launch_lists[0]->segment_count; i++) {
        c->graphs[i] = (struct SegmentGraph){.batched_launch = c, .segment = i};
        graph_record(&c->graphs[i].graph, &c->queue, launch_lists[0]->segments[i].repeats,
                     launch_batched, &c->graphs[i]);
    }
    return queue_check(&c->queue, error);
}

// Runs one list on a CPU: through its queue or, given `scratch`, on this thread alone.
static void run_launch_list(const LaunchList *launch_list, void *scratch) {
    Queue *queue = launch_list->queue;
    for (int segment = 0; segment < launch_list->segment_count; segment++)
        for (int64_t round = 0; round < launch_list->segments[segment].repeats; round++)
            for (int i = segment_start(launch_list, segment);
                 i < launch_list->segments[segment].end; i++) {
                const ListedLaunch *l = &launch_list->launches[i];
                const void *args = launch_list->args + l->args;
                if (!scratch) queue_launch(queue, l->kernel, l->grid, args);
                int crash =
                    scratch ? workers_call(l->kernel->cpu, args, 0, l->grid.count, scratch) : 0;
                if (!crash) continue;
                crash_fail(crash, queue->user_file, &queue->error);
                return;
            }
}

static void play_launch_lists(const void *launch_lists, int64_t begin, int64_t end, void *scratch) {
    for (int64_t i = begin; i < end; i++)
        run_launch_list(((const LaunchList *const *)launch_lists)[i], scratch);
}

void batched_launch_run(BatchedLaunch *c) {
    static const Kernel list_runner = {"play_launch_lists", .teams = true,
                                       .cpu = play_launch_lists};
    const Device *device = c->queue.device;
    if (device->is_gpu)
        for (int i = 0; i < c->launch_lists[0]->segment_count; i++)
            graph_run(&c->graphs[i].graph, &c->queue);
    else if (c->count >= device->processors)
        queue_launch(&c->queue, &list_runner, grid_teams(c->count, 1, 0, INT32_MAX),
                     c->launch_lists);
    else
        for (int32_t i = 0; i < c->count; i++) run_launch_list(c->launch_lists[i], NULL);
}

void batched_launch_close(BatchedLaunch *c) {
    Error ignored;
    if (!c->queue.device) return;
    queue_wait(&c->queue, &ignored);
    for (int i = 0; i < LAUNCH_LIST_SEGMENTS; i++) graph_close(&c->graphs[i].graph, &c->queue);
    memory_release(&c->memory);
    queue_close(&c->queue);
}
