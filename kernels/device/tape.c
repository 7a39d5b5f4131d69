#include "kernels/device/tape.h"

#include <string.h>

#include "base/common.h"

static bool has_room(Queue *queue, bool room) {
    return room || FAIL_RUNTIME(&queue->error, "an iteration has too many launches to share them");
}

void tape_add(Queue *queue, const Kernel *kernel, Grid grid, const void *args) {
    Tape *tape = queue->tape;
    size_t end = tape->bytes + ROUND_UP(kernel->args_size, 16);
    if (!has_room(queue, tape->launch_count < TAPE_LAUNCHES && end <= TAPE_BYTES)) return;
    tape->launches[tape->launch_count++] = (TapedLaunch){kernel, grid, tape->bytes};
    memcpy(tape->args + tape->bytes, args, kernel->args_size);
    tape->bytes = end;
    tape->queue = queue;
}

// Passages that run once are joined, so that they make one graph.
void tape_end_passage(Queue *queue, int64_t repeats) {
    Tape *tape = queue->tape;
    int count = tape->passage_count;
    if (tape->launch_count == passage_start(tape, count)) return;
    if (repeats == 1 && count && tape->passages[count - 1].repeats == 1) tape->passage_count--;
    if (has_room(queue, tape->passage_count < TAPE_PASSAGES))
        tape->passages[tape->passage_count++] = (Passage){tape->launch_count, repeats};
}

bool tapes_match(const Tape *a, const Tape *b) {
    bool same = a->launch_count == b->launch_count && a->passage_count == b->passage_count;
    for (int i = 0; same && i < a->passage_count; i++)
        same = a->passages[i].end == b->passages[i].end &&
               a->passages[i].repeats == b->passages[i].repeats;
    for (int i = 0; same && i < a->launch_count; i++) {
        const TapedLaunch *x = &a->launches[i], *y = &b->launches[i];
        same = strcmp(x->kernel->name, y->kernel->name) == 0 && x->grid.count == y->grid.count &&
               x->grid.lanes == y->grid.lanes && x->grid.scratch == y->grid.scratch;
    }
    return same;
}
