// What NCCL's collectives compute, and when.
#include <stdio.h>

#include "tests/emulator/checks/peers.h"

// Longer than two of the stand-in's chunks, and no multiple of any count of ranks.
enum { LONG = 140009 };

static void check_library(Test *t, bool installed) {
    Nccl nccl;
    int version = 0;
    CHECK(nccl_find_calls(&nccl, &t->error) == installed);
    CHECK(!installed || (!nccl.version(&version) && version == NCCL_VERSION_CODE));
}

TEST(nccl_can_be_absent) {
    CHECK_PASSES(SET("NCCL", ""), check_library(t, true));
    CHECK_PASSES(SET("NCCL", "0"), check_library(t, false));
}

// Rank n gives 2^n times a whole number, so every partial sum is exact and names its ranks.
static float unit(size_t i) { return (float)(i % 4099) - 2000; }

static void check_reduction(Test *t, Peer *r, size_t count, ncclRedOp_t reduction, bool in_place) {
    size_t bytes = (count + 1) * sizeof(float);
    float *values = test_allocate(t, bytes);
    for (size_t i = 0; i <= count; i++) values[i] = unit(i) * (1 << r->rank);
    float *in = peer_upload(r, values, bytes), *out = in_place ? in : peer_upload(r, values, bytes);
    CHECK(!r->nccl.all_reduce(in, out, count, ncclFloat32, reduction, r->comm, r->stream));
    const float *result = peer_download(t, r, out, bytes);
    for (size_t i = 0; i < count; i++) {
        int of_maximum = unit(i) < 0 ? 1 : 1 << (r->ranks - 1);
        CHECK(result[i] == unit(i) * (reduction == ncclSum ? (1 << r->ranks) - 1 : of_maximum));
    }
    CHECK(result[count] == values[count]);
    CHECK(in_place || !memcmp(peer_download(t, r, in, bytes), values, bytes));
}

static void reduce_each_size(Test *t, Peer *r) {
    const size_t counts[] = {0, 1, 5, 65536, LONG};
    for (int i = 0; i < COUNT_OF(counts); i++) {
        check_reduction(t, r, counts[i], ncclSum, false);
        check_reduction(t, r, counts[i], ncclSum, true);
    }
    check_reduction(t, r, 5000, ncclMax, false);
    CHECK(!r->nccl.destroy(r->comm));
}

TEST(an_all_reduce_is_exact) {
    CHECK_PASSES(peers_run(t, 1, reduce_each_size, 0));
    CHECK_PASSES(peers_run(t, 3, reduce_each_size, 0));
    CHECK_PASSES(peers_run(t, 8, reduce_each_size, 0));
    CHECK_PASSES(SET("EAGER", "1"), peers_run(t, 2, reduce_each_size, 0));
}

static uint8_t byte_of(int rank, size_t i) { return (uint8_t)(i % 251 + 7 * rank); }

static void check_gather(Test *t, Peer *r, ncclDataType_t type, size_t size, size_t count,
                         bool in_place) {
    size_t part = count * size, whole = r->ranks * part;
    uint8_t *values = test_allocate(t, whole), *own = values + r->rank * part;
    for (size_t i = 0; i < part; i++) own[i] = byte_of(r->rank, i);
    uint8_t *out = in_place ? peer_upload(r, values, whole) : probe_device_memory(whole);
    const uint8_t *in = in_place ? out + r->rank * part : peer_upload(r, own, part);
    CHECK(!r->nccl.all_gather(in, out, count, type, r->comm, r->stream));
    const uint8_t *result = peer_download(t, r, out, whole);
    for (size_t i = 0; i < whole; i++) CHECK(result[i] == byte_of(i / part, i % part));
}

static void gather_each_size(Test *t, Peer *r) {
    check_gather(t, r, ncclInt8, 1, 3, false);
    check_gather(t, r, ncclUint8, 1, 4 * LONG + 1, true);
    check_gather(t, r, ncclBfloat16, 2, 7, true);
    check_gather(t, r, ncclFloat64, 8, LONG / 2, false);
}

TEST(an_all_gather_is_in_rank_order) {
    CHECK_PASSES(peers_run(t, 1, gather_each_size, 0));
    CHECK_PASSES(peers_run(t, 3, gather_each_size, 0));
}

static void compare_bits(Test *t, Peer *r) {
    enum { COUNT = 1000, BYTES = COUNT * sizeof(float) };
    float *sums = peer_upload(r, test_random(t, COUNT, 1, r->rank), BYTES);
    float *all = probe_device_memory(r->ranks * BYTES), in_order[COUNT] = {0};
    CHECK(!peer_sum(r, sums, COUNT));
    CHECK(!r->nccl.all_gather(sums, all, BYTES, ncclInt8, r->comm, r->stream));
    const uint8_t *copies = peer_download(t, r, all, r->ranks * BYTES);
    for (int rank = 0; rank < r->ranks; rank++) {
        CHECK(!memcmp(copies, copies + rank * BYTES, BYTES));
        const float *terms = test_random(t, COUNT, 1, rank);
        for (int i = 0; i < COUNT; i++) in_order[i] += terms[i];
    }
    double distance = test_distance(peer_download(t, r, sums, BYTES), in_order, COUNT);
    CHECK(distance > 0 && distance <= 1e-6);
}

TEST(ranks_get_the_same_bits_but_not_those_of_rank_order) {
    CHECK_PASSES(peers_run(t, 4, compare_bits, 0));
}

static cudaError_t clear(const Peer *r, float *value) {
    return cudaMemsetAsync(value, 0, sizeof *value, r->stream);
}

// Rank 0 clears its value after the call. In a group, that is still before the collective.
static void clear_after_call(Test *t, Peer *r) {
    float *grouped = peer_upload(r, (float[]){1, 1}, 8), *alone = peer_upload(r, &(float){1}, 4);
    CHECK(!peer_sum(r, alone, 1) && (r->rank > 0 || !clear(r, alone)));
    CHECK(!r->nccl.group_start() && !r->nccl.group_start() && !peer_sum(r, grouped, 1));
    CHECK(!r->nccl.group_end() && !peer_sum(r, grouped + 1, 1));
    CHECK((r->rank > 0 || !clear(r, grouped)) && !r->nccl.group_end());
    const float *result = peer_download(t, r, grouped, 8);
    CHECK(result[0] == 2 && result[1] == 3);
    CHECK(*(float *)peer_download(t, r, alone, 4) == (r->rank > 0 ? 3 : 0));
}

TEST(a_group_is_queued_at_its_outermost_end) { CHECK_PASSES(peers_run(t, 3, clear_after_call, 0)); }

static void replay(Test *t, Peer *r) {
    float *values = peer_upload(r, (float[]){1, 2}, 8), *all = probe_device_memory(12);
    cudaGraphExec_t graph = peer_capture_sum(r, values, 2);
    CHECK(*(float *)peer_download(t, r, values, 4) == 1);
    CHECK(!cudaGraphLaunch(graph, r->stream) && !peer_sum(r, values, 1));
    CHECK(!cudaGraphLaunch(graph, r->stream) && !cudaGraphExecDestroy(graph));
    CHECK(!cudaSetDevice(7)); // which NCCL does not mind
    CHECK(!r->nccl.all_gather(values, all, 1, ncclFloat32, r->comm, r->stream));
    CHECK(!r->nccl.destroy(r->comm) && !cudaSetDevice(r->rank));
    const float *result = peer_download(t, r, values, 8);
    CHECK(result[0] == 27 && result[1] == 18);
}

TEST(a_graph_replays_its_collective_and_the_log_lists_each_run) {
    Path prefix = path_join(t->folder.text, "log");
    CHECK_PASSES(SET("NCCL_LOG", prefix.text), peers_run(t, 3, replay, 0));
    const char *files[] = {"log.0", "log.1", "log.2"};
    for (int rank = 0; rank < 3; rank++) {
        char log[256] = "";
        FILE *file = fopen(path_join(t->folder.text, files[rank]).text, "r");
        CHECK(file);
        size_t length = fread(log, 1, sizeof log - 1, file);
        CHECK(!fclose(file) && length > 0);
        CHECK(!strcmp(log, "all-reduce 8 graph\nall-reduce 4 stream\nall-reduce 8 graph\n"
                           "all-gather 4 stream\n"));
    }
}
