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
    const BatchedLaunch *b = segment_graph->batched_launch;
    const LaunchList *launch_list = b->launch_lists[0];
    for (int i = segment_start(launch_list, segment_graph->segment);
         i < launch_list->segments[segment_graph->segment].end; i++) {
        const ListedLaunch *launch = &launch_list->launches[i];
        const uint8_t *rows = b->table + launch->args * (size_t)b->count;
        Grid grid = launch->grid;
        grid.runs = b->count;
        if (launch->kernel->multirun) queue_launch(queue, launch->kernel->multirun, grid, &rows);
        else error_set(&queue->error, ERROR_RUNTIME, "runs cannot share %s", launch->kernel->name);
    }
}

static bool upload_table(BatchedLaunch *b, Error *error) {
    const LaunchList *first = b->launch_lists[0];
    size_t count = (size_t)b->count;
    uint8_t *table = calloc(count, first->bytes);
    if (!table) return FAIL_RUNTIME(error, "out of memory");
    for (const ListedLaunch *l = first->launches; l < first->launches + first->launch_count; l++)
        for (size_t run = 0; run < count; run++)
            memcpy(table + l->args * count + run * l->kernel->args_size,
                   b->launch_lists[run]->args + l->args, l->kernel->args_size);
    MEMORY_ADD(&b->memory, b->table, count * first->bytes)->initial = table;
    bool ok = memory_commit(&b->memory, &b->queue, error);
    free(table);
    return ok;
}

bool batched_launch_open(BatchedLaunch *b, Device *device, bool graphs,
                         const LaunchList *const *launch_lists, int32_t count, Error *error) {
    b->launch_lists = launch_lists;
    b->count = count;
    if (!queue_open(&b->queue, device, error)) return false;
    if (!device->is_gpu) return true;
    b->queue.use_graphs = graphs;
    if (!upload_table(b, error)) return false;
    for (int i = 0; i < launch_lists[0]->segment_count; i++) {
        b->graphs[i] = (struct SegmentGraph){.batched_launch = b, .segment = i};
        graph_record(&b->graphs[i].graph, &b->queue, launch_lists[0]->segments[i].repeats,
                     launch_batched, &b->graphs[i]);
    }
    return queue_check(&b->queue, error);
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

void batched_launch_run(BatchedLaunch *b) {
    static const Kernel list_runner = {"play_launch_lists", .teams = true,
                                       .cpu = play_launch_lists};
    const Device *device = b->queue.device;
    if (device->is_gpu)
        for (int i = 0; i < b->launch_lists[0]->segment_count; i++)
            graph_run(&b->graphs[i].graph, &b->queue);
    else if (b->count >= device->processors)
        queue_launch(&b->queue, &list_runner, grid_teams(b->count, 1, 0, INT32_MAX),
                     b->launch_lists);
    else
        for (int32_t i = 0; i < b->count; i++) run_launch_list(b->launch_lists[i], NULL);
}

void batched_launch_close(BatchedLaunch *b) {
    Error ignored;
    if (!b->queue.device) return;
    queue_wait(&b->queue, &ignored);
    for (int i = 0; i < LAUNCH_LIST_SEGMENTS; i++) graph_close(&b->graphs[i].graph, &b->queue);
    memory_release(&b->memory);
    queue_close(&b->queue);
}
