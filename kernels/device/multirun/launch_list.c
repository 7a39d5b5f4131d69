// Appending to launch lists, and comparing them.
#include "kernels/device/multirun/launch_list.h"

#include <string.h>

#include "base/common.h"

static bool check_capacity(Queue *queue, bool fits) {
    return fits || FAIL_RUNTIME(&queue->error, "an iteration has too many launches to share them");
}

void launch_list_add(Queue *queue, const Kernel *kernel, Grid grid, const void *args) {
    LaunchList *launch_list = queue->launch_list;
    size_t end = launch_list->bytes + ROUND_UP(kernel->args_size, 16);
    if (!check_capacity(queue, launch_list->launch_count < LAUNCH_LIST_LAUNCHES &&
                                   end <= LAUNCH_LIST_BYTES))
        return;
    launch_list->launches[launch_list->launch_count++] =
        (ListedLaunch){kernel, grid, launch_list->bytes};
    memcpy(launch_list->args + launch_list->bytes, args, kernel->args_size);
    launch_list->bytes = end;
    launch_list->queue = queue;
}

// Neighbouring segments that run once are merged, so that they make one graph.
void launch_list_end_segment(Queue *queue, int64_t repeats) {
    LaunchList *launch_list = queue->launch_list;
    int count = launch_list->segment_count;
    if (launch_list->launch_count == segment_start(launch_list, count)) return;
    if (repeats == 1 && count && launch_list->segments[count - 1].repeats == 1)
        launch_list->segment_count--;
    if (check_capacity(queue, launch_list->segment_count < LAUNCH_LIST_SEGMENTS))
        launch_list->segments[launch_list->segment_count++] =
            (LaunchSegment){launch_list->launch_count, repeats};
}

bool launch_lists_match(const LaunchList *a, const LaunchList *b) {
    bool same = a->launch_count == b->launch_count && a->segment_count == b->segment_count;
    for (int i = 0; same && i < a->segment_count; i++)
        same = a->segments[i].end == b->segments[i].end &&
               a->segments[i].repeats == b->segments[i].repeats;
    for (int i = 0; same && i < a->launch_count; i++) {
        const ListedLaunch *x = &a->launches[i], *y = &b->launches[i];
        same = strcmp(x->kernel->name, y->kernel->name) == 0 && x->grid.count == y->grid.count &&
               x->grid.lanes == y->grid.lanes && x->grid.scratch == y->grid.scratch;
    }
    return same;
}
