// The transport between forked ranks: each writes its slot, waits at a barrier, and reads.
#include "multi_gpu/local.h"

#include <string.h>
#include <sys/wait.h>

#include "base/clock.h"

static bool barrier(Ranks *ranks) {
    atomic_ullong *arrivals = &((SharedSegment *)ranks->channel)->arrivals[ranks->count];
    unsigned long long size = (unsigned long long)ranks->count;
    unsigned long long goal = (atomic_fetch_add(arrivals, 1) / size + 1) * size;
    for (double began = clock_seconds(); *arrivals < goal;)
        if (!group_pause(ranks, began)) return false;
    return true;
}

// In put and take, `piece` lies within rank 0's part of the data.
static void put(const Ranks *ranks, Exchange e, const char *piece, size_t bytes) {
    SharedSegment *segment = ranks->channel;
    if (e.kind == EXCHANGE_SCATTER)
        for (int rank = 1; ranks->index == 0 && rank < ranks->count; rank++)
            memcpy(segment->slots[rank], piece + rank * e.bytes, bytes);
    else if (e.kind != EXCHANGE_BROADCAST || ranks->index == e.root)
        memcpy(segment->slots[ranks->index],
               piece + (e.kind == EXCHANGE_ALL_GATHER ? ranks->index * e.bytes : 0), bytes);
}

static void take(const Ranks *ranks, Exchange e, char *piece, size_t bytes) {
    const SharedSegment *segment = ranks->channel;
    if (e.kind == EXCHANGE_BROADCAST || e.kind == EXCHANGE_SUM || e.kind == EXCHANGE_MAX)
        memcpy(piece, segment->slots[e.root], bytes);
    if (e.kind == EXCHANGE_SCATTER && ranks->index > 0)
        memcpy(piece, segment->slots[ranks->index], bytes);
    if (e.kind == EXCHANGE_ALL_GATHER || (e.kind == EXCHANGE_GATHER && ranks->index == 0))
        for (int rank = 0; rank < ranks->count; rank++)
            memcpy(piece + rank * e.bytes, segment->slots[rank], bytes);
    for (int rank = 1; e.kind == EXCHANGE_SUM && rank < ranks->count; rank++)
        for (size_t i = 0; i < bytes / sizeof(float); i++)
            ((float *)piece)[i] += segment->slots[rank][i];
    for (int rank = 1; e.kind == EXCHANGE_MAX && rank < ranks->count; rank++)
        for (size_t i = 0; i < bytes / sizeof(int64_t); i++) {
            int64_t *own = (int64_t *)piece + i, other;
            memcpy(&other, segment->slots[rank] + 2 * i, sizeof other);
            *own = MAX(*own, other);
        }
}

// Fails only if the ranks are broken, and then the cause is already recorded.
static bool local_exchange(Ranks *ranks, Exchange e, Error *error) {
    (void)error;
    const size_t most = sizeof(float) * LOCAL_SLOT_FLOATS;
    for (size_t done = 0; done < e.bytes; done += most) {
        put(ranks, e, (char *)e.data + done, MIN(most, e.bytes - done));
        if (!barrier(ranks)) return false;
        take(ranks, e, (char *)e.data + done, MIN(most, e.bytes - done));
        if (!barrier(ranks)) return false;
    }
    return true;
}

static bool local_find_loss(const Ranks *ranks, Error *error) {
    const SharedSegment *segment = ranks->channel;
    if (!segment->lost) return false;
    int status = segment->lost_status;
    error_set(error, ERROR_RUNTIME, "rank %d %s %d", segment->lost - 1,
              WIFSIGNALED(status) ? "was killed by signal" : "exited with status",
              WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
    return true;
}

static void local_close(Ranks *ranks) {
    ((SharedSegment *)ranks->channel)->closed[ranks->index] = !ranks_broken(ranks);
}

const Transport local_transport = {"shared memory", local_exchange, NULL, local_find_loss,
                                   local_close};
