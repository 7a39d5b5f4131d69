// Queues collectives, each with a stamp that tells the watchdog where the device is.
#include <string.h>

#include "kernels/device/backend.h"
#include "multi_gpu/group.h"

static int32_t number_of(Ranks *ranks, const char *what) {
    int32_t number = 0;
    while (number < MAX_OPERATIONS - 1 && ranks->operations[number] &&
           strcmp(ranks->operations[number], what) != 0)
        number++;
    ranks->operations[number] = what;
    return number;
}

static void stamp(const Ranks *ranks, Queue *queue, int32_t edge, size_t bytes) {
    traffic_stamp_launch(
        queue, grid_items(1, 1),
        &(Stamp){ranks->traffic.host, ranks->stamped_operation, edge, (int64_t)bytes});
}

// A graph that repeats one collective needs its stamp only once.
static bool begin(Ranks *ranks, Queue *queue, const char *what) {
    if (!ranks || !queue_is_ok(queue)) return false;
    int32_t operation = number_of(ranks, what);
    int64_t recording = queue->recording ? queue->recordings : 0;
    bool repeated =
        recording && recording == ranks->stamped_recording && operation == ranks->stamped_operation;
    ranks->stamped_operation = operation;
    ranks->stamped_recording = recording;
    if (ranks->timed || !repeated) stamp(ranks, queue, ranks->timed ? -1 : 0, 0);
    queue->launches += !queue->recording;
    // NCCL connects on first use, which waits for the other ranks.
    if (queue->stream) group_enter(ranks, what);
    return true;
}

static void end(Ranks *ranks, Queue *queue, bool ok, size_t bytes, const char *what) {
    if (!ok && queue->stream) error_prefix(&queue->error, "%s failed", what);
    if (group_leave(ranks, &queue->error) && ranks->timed) stamp(ranks, queue, 1, bytes);
}

void ranks_sum(Ranks *ranks, Queue *queue, float *values, int64_t count, const char *what) {
    if (!begin(ranks, queue, what)) return;
    Phase before = queue_phase(queue, PHASE_COLLECTIVES);
    size_t bytes = sizeof *values * (size_t)count;
    bool ok = queue->stream ? nccl_sum(&ranks->nccl, queue->stream, values, count, &queue->error)
                            : group_exchange(ranks, (Exchange){EXCHANGE_SUM, values, bytes, 0},
                                             what, &queue->error);
    end(ranks, queue, ok, bytes, what);
    queue_phase(queue, before);
}

void ranks_gather(Ranks *ranks, Queue *queue, const Gathered *parts, int count, const char *what) {
    if (!begin(ranks, queue, what)) return;
    Phase before = queue_phase(queue, PHASE_COLLECTIVES);
    bool ok = !queue->stream || nccl_gather(&ranks->nccl, queue->stream, ranks_place(ranks), parts,
                                            count, &queue->error);
    size_t bytes = 0;
    for (const Gathered *part = parts; ok && part < parts + count; part++) {
        bytes += part->bytes;
        if (!queue->stream && part->bytes)
            ok = group_exchange(ranks, (Exchange){EXCHANGE_ALL_GATHER, part->data, part->bytes, 0},
                                what, &queue->error);
    }
    end(ranks, queue, ok, bytes, what);
    queue_phase(queue, before);
}

void ranks_time(Ranks *ranks, bool timed) {
    if (ranks) ranks->timed = timed;
}

Traffic ranks_traffic(const Ranks *ranks) {
    return ranks ? *(const Traffic *)ranks->traffic.host : (Traffic){0};
}
