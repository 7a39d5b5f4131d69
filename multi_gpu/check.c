// A self-test of the collectives, on small integers whose sums are exact in any order.
#include <stdlib.h>

#include "kernels/device/graph.h"
#include "kernels/device/memory.h"
#include "multi_gpu/collectives.h"

// Odd, and more than one piece for any transport.
enum { SUMMED = 100003, GATHERED = 37 };

typedef struct {
    Ranks *ranks;
    float *values; // SUMMED, then GATHERED for each rank
} Check;

static float contribution(int rank, int64_t i) { return (float)((i + 7 * (int64_t)rank) % 251); }

static void exchange(void *context, Queue *queue) {
    const Check *check = context;
    ranks_sum(check->ranks, queue, check->values, SUMMED, "the test all-reduce");
    ranks_gather(check->ranks, queue, &(Gathered){check->values + SUMMED, GATHERED * sizeof(float)},
                 1, "the test all-gather");
}

static void fill(float *host, Rank rank) {
    for (int64_t i = 0; i < SUMMED; i++) host[i] = contribution(rank.index, i);
    for (int64_t i = 0; i < GATHERED * (int64_t)rank_count(rank); i++)
        host[SUMMED + i] = i / GATHERED == rank.index ? contribution(rank.index, i) : -1;
}

static bool verify(const float *host, int count, Error *error) {
    float sums[251] = {0};
    for (int i = 0; i < COUNT_OF(sums); i++)
        for (int rank = 0; rank < count; rank++) sums[i] += contribution(rank, i);
    for (int64_t i = 0; i < SUMMED; i++)
        if (host[i] != sums[i % COUNT_OF(sums)])
            return FAIL_RUNTIME(error, "a test all-reduce gave %g in place of %g", host[i],
                                sums[i % COUNT_OF(sums)]);
    for (int64_t i = 0; i < GATHERED * (int64_t)count; i++)
        if (host[SUMMED + i] != contribution((int)(i / GATHERED), i))
            return FAIL_RUNTIME(error, "a test all-gather lost what rank %d sent",
                                (int)(i / GATHERED));
    return true;
}

bool ranks_check(Ranks *ranks, Device *device, Error *error) {
    Rank rank = ranks_place(ranks);
    size_t floats = SUMMED + (size_t)GATHERED * rank_count(rank), bytes = floats * sizeof(float);
    float *host = malloc(bytes);
    Check check = {ranks, NULL};
    Memory memory = {0};
    Queue queue = {0};
    MEMORY_ADD(&memory, check.values, floats);
    bool ok = (host || FAIL_RUNTIME(error, "out of memory")) && queue_open(&queue, device, error) &&
              memory_commit(&memory, &queue, error);
    for (int graphs = 0; (ok = ranks_agree(ranks, ok, "the trial", error) && ok) && graphs < 2;
         graphs++) {
        Graph graph;
        queue.use_graphs = graphs;
        graph_record(&graph, &queue, 1, exchange, &check);
        fill(host, rank);
        ok = queue_upload(&queue, check.values, host, bytes, error);
        graph_run(&graph, &queue);
        ok = ok && queue_download(&queue, host, check.values, bytes, error) &&
             verify(host, rank_count(rank), error);
        graph_close(&graph, &queue);
    }
    memory_release(&memory);
    queue_close(&queue);
    free(host);
    return ok;
}
