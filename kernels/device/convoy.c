#include "kernels/device/convoy.h"

#include <stdlib.h>
#include <string.h>

#include "base/common.h"
#include "base/crash.h"
#include "kernels/device/backend.h"
#include "kernels/device/workers.h"

static void launch_shared(void *context, Queue *queue) {
    const struct Leg *leg = context;
    const Convoy *c = leg->convoy;
    const Tape *tape = c->tapes[0];
    for (int i = passage_start(tape, leg->passage); i < tape->passages[leg->passage].end; i++) {
        const TapedLaunch *launch = &tape->launches[i];
        const uint8_t *rows = c->table + launch->args * (size_t)c->count;
        Grid grid = launch->grid;
        grid.runs = c->count;
        if (launch->kernel->shared) queue_launch(queue, launch->kernel->shared, grid, &rows);
        else error_set(&queue->error, ERROR_RUNTIME, "runs cannot share %s", launch->kernel->name);
    }
}

static bool upload_table(Convoy *c, Error *error) {
    const Tape *first = c->tapes[0];
    size_t count = (size_t)c->count;
    uint8_t *table = calloc(count, first->bytes);
    if (!table) return FAIL_RUNTIME(error, "out of memory");
    for (const TapedLaunch *l = first->launches; l < first->launches + first->launch_count; l++)
        for (size_t run = 0; run < count; run++)
            memcpy(table + l->args * count + run * l->kernel->args_size,
                   c->tapes[run]->args + l->args, l->kernel->args_size);
    MEMORY_ADD(&c->memory, c->table, count * first->bytes)->initial = table;
    bool ok = memory_commit(&c->memory, &c->queue, error);
    free(table);
    return ok;
}

bool convoy_open(Convoy *c, Device *device, bool graphs, const Tape *const *tapes, int32_t count,
                 Error *error) {
    c->tapes = tapes;
    c->count = count;
    if (!queue_open(&c->queue, device, error)) return false;
    if (!device->is_gpu) return true;
    c->queue.use_graphs = graphs;
    if (!upload_table(c, error)) return false;
    for (int i = 0; i < tapes[0]->passage_count; i++) {
        c->legs[i] = (struct Leg){.convoy = c, .passage = i};
        graph_record(&c->legs[i].graph, &c->queue, tapes[0]->passages[i].repeats, launch_shared,
                     &c->legs[i]);
    }
    return queue_check(&c->queue, error);
}

// Through its queue, or with scratch memory on this thread alone.
static void play(const Tape *tape, void *scratch) {
    Queue *queue = tape->queue;
    for (int passage = 0; passage < tape->passage_count; passage++)
        for (int64_t round = 0; round < tape->passages[passage].repeats; round++)
            for (int i = passage_start(tape, passage); i < tape->passages[passage].end; i++) {
                const TapedLaunch *l = &tape->launches[i];
                const void *args = tape->args + l->args;
                if (!scratch) queue_launch(queue, l->kernel, l->grid, args);
                int crash =
                    scratch ? workers_call(l->kernel->cpu, args, 0, l->grid.count, scratch) : 0;
                if (!crash) continue;
                crash_fail(crash, queue->user_file, &queue->error);
                return;
            }
}

static void play_tapes(const void *tapes, int64_t begin, int64_t end, void *scratch) {
    for (int64_t i = begin; i < end; i++) play(((const Tape *const *)tapes)[i], scratch);
}

void convoy_run(Convoy *c) {
    static const Kernel player = {"play_tapes", .teams = true, .cpu = play_tapes};
    const Device *device = c->queue.device;
    if (device->is_gpu)
        for (int i = 0; i < c->tapes[0]->passage_count; i++)
            graph_run(&c->legs[i].graph, &c->queue);
    else if (c->count >= device->processors)
        queue_launch(&c->queue, &player, grid_teams(c->count, 1, 0, INT32_MAX), c->tapes);
    else
        for (int32_t i = 0; i < c->count; i++) play(c->tapes[i], NULL);
}

void convoy_close(Convoy *c) {
    Error ignored;
    if (!c->queue.device) return;
    queue_wait(&c->queue, &ignored);
    for (int i = 0; i < TAPE_PASSAGES; i++) graph_close(&c->legs[i].graph, &c->queue);
    memory_release(&c->memory);
    queue_close(&c->queue);
}
