// What NCCL's manual forbids is caught, and the correct variants pass.
#include <stdio.h>
#include <unistd.h>

#include "tests/emulator/checks/peers.h"

enum { CORRECT, ORDER, KIND, COUNT, TYPE, REDUCTION, GROUPING, CAPTURE, OTHER_GRAPH };

// The last rank makes the mistake.
static void disagree(Test *t, Peer *r) {
    int mistake = r->rank == r->ranks - 1 ? r->variant : CORRECT;
    const Nccl *nccl = &r->nccl;
    float *a = probe_device_memory(64), *b = probe_device_memory(64);
    cudaGraphExec_t first = peer_capture_sum(r, a, 4), second = peer_capture_sum(r, b, 4);

    CHECK(!peer_sum(r, a, mistake == ORDER ? 2 : 1) && !peer_sum(r, a, mistake == ORDER ? 1 : 2));
    if (mistake == KIND) CHECK(!nccl->all_gather(a, b, 3, ncclFloat32, r->comm, r->stream));
    else
        CHECK(!nccl->all_reduce(a, b, mistake == COUNT ? 0 : 3, ncclFloat32,
                                mistake == REDUCTION ? ncclMax : ncclSum, r->comm, r->stream));
    CHECK(
        !nccl->all_gather(a, b, 1, mistake == TYPE ? ncclInt32 : ncclFloat32, r->comm, r->stream));
    if (mistake == CAPTURE) CHECK(!peer_sum(r, a, 4));
    else CHECK(!cudaGraphLaunch(mistake == OTHER_GRAPH ? second : first, r->stream));
    CHECK(mistake == GROUPING || !nccl->group_start());
    CHECK(!peer_sum(r, a, 5) && !peer_sum(r, b, 5));
    CHECK(mistake == GROUPING || !nccl->group_end());
    CHECK(!cudaStreamSynchronize(r->stream));
}

TEST(ranks_must_agree) {
    const char *sides[][2] = {
        [ORDER] = {"all-reduce (sum) of 1 ", "all-reduce (sum) of 2 "},
        [KIND] = {"all-reduce (sum) of 3 ", "all-gather of 3 "},
        [COUNT] = {"all-reduce (sum) of 3 ", "all-reduce (sum) of 0 "},
        [TYPE] = {"all-gather of 1 float32", "all-gather of 1 int32"},
        [REDUCTION] = {"all-reduce (sum) of 3 ", "all-reduce (max) of 3 "},
        [GROUPING] = {"all-reduce (sum) of 5 float32 from a stream, part 1 of 2",
                      "all-reduce (sum) of 5 float32 from a stream, part 1 of 1"},
        [CAPTURE] = {"all-reduce (sum) of 4 float32 from a graph",
                     "all-reduce (sum) of 4 float32 from a stream"},
        [OTHER_GRAPH] = {"all-reduce (sum) of 4 float32 from a graph, part 1 of 1 of launch 1",
                         "all-reduce (sum) of 4 float32 from a graph, part 1 of 1 of launch 2"}};
    CHECK_PASSES(peers_run(t, 3, disagree, CORRECT));
    for (int mistake = ORDER; mistake <= OTHER_GRAPH; mistake++) {
        Child child;
        if (child_start(&child)) peers_run(t, 3, disagree, mistake), child_exit(t);
        for (int side = 0; side < 2; side++) {
            char line[128];
            snprintf(line, sizeof line, "\n  rank %d: %s", 2 * side, sides[mistake][side]);
            CHECK_THAT(strstr(child.errors, line) && strstr(child.errors, "ended: 134 134 134."),
                       "'%s' should be in '%s'", line, child.errors);
        }
    }
}

enum {
    PAGEABLE = 1,
    PINNED,
    OTHER_GPU,
    TOO_SHORT,
    FREED,
    MISALIGNED,
    SHIFTED,
    WRONG_PART,
    CHAINED
};

static void misplace(Test *t, Peer *r) {
    const Nccl *nccl = &r->nccl;
    int mistake = r->variant;
    CHECK(!cudaSetDevice(mistake == OTHER_GPU ? 7 : r->rank));
    float *in = probe_device_memory(16), host[2];
    CHECK(!cudaSetDevice(r->rank));
    float *out = probe_device_memory(mistake == TOO_SHORT ? 15 : 16);
    const void *source = mistake == PAGEABLE     ? host
                         : mistake == PINNED     ? probe_pinned_memory(8)
                         : mistake == MISALIGNED ? (void *)((char *)in + 2)
                         : mistake == WRONG_PART ? out + 2 * (1 - r->rank)
                                                 : in;
    CHECK(!nccl->all_gather(source, out, 2, ncclFloat32, r->comm, r->stream));
    CHECK(!nccl->group_start() && !peer_sum(r, in + (mistake == CHAINED ? 2 : 0), 1));
    CHECK(!nccl->all_reduce(in + 2, mistake == SHIFTED ? in + 1 : out, 2, ncclFloat32, ncclSum,
                            r->comm, r->stream));
    CHECK(!nccl->group_end());
    cudaGraphExec_t graph = peer_capture_sum(r, in, 1);
    CHECK(!cudaFree(mistake == FREED ? in : out));
    CHECK(!cudaGraphLaunch(graph, r->stream) && !cudaStreamSynchronize(r->stream));
}

TEST(buffers_are_whole_on_the_gpu_and_apart_unless_in_place) {
    CHECK_PASSES(peers_run(t, 2, misplace, CORRECT));
    for (int mistake = PAGEABLE; mistake <= OTHER_GPU; mistake++)
        CHECK_CAUGHT("all-gather's input are not within", peers_run(t, 2, misplace, mistake));
    CHECK_CAUGHT("all-gather's output are not within", peers_run(t, 2, misplace, TOO_SHORT));
    CHECK_CAUGHT("all-reduce's input are not within", peers_run(t, 2, misplace, FREED));
    CHECK_CAUGHT("misaligned address", peers_run(t, 2, misplace, MISALIGNED));
    CHECK_CAUGHT("all-reduce's buffers overlap", peers_run(t, 2, misplace, SHIFTED));
    CHECK_CAUGHT("all-gather's buffers overlap", peers_run(t, 2, misplace, WRONG_PART));
    CHECK_CAUGHT("another buffer of its group", peers_run(t, 2, misplace, CHAINED));
}

static void pass_bad_arguments(Test *t, Peer *r) {
    const Nccl *nccl = &r->nccl;
    float *value = peer_upload(r, &(float){1}, 4);
    ncclComm_t other;
    cudaStream_t elsewhere;
    CHECK(peer_sum(r, NULL, 1) == ncclInvalidArgument && strstr(nccl->last_error(NULL), "null"));
    CHECK(nccl->all_gather(value, value, 1, ncclNumTypes, r->comm, NULL) == ncclInvalidArgument);
    CHECK(nccl->join(&other, 2, r->id, 2) == ncclInvalidArgument);
    CHECK(nccl->join(&other, 2, (ncclUniqueId){{0}}, 0) == ncclSystemError);
    CHECK(!peer_sum(r, value, 1) && *(float *)peer_download(t, r, value, 4) == 2);

    CHECK(nccl->group_end() == ncclInvalidUsage);
    CHECK(strstr(nccl->error_string(ncclInvalidUsage), "usage"));
    CHECK(!cudaSetDevice(7) && !cudaStreamCreateWithFlags(&elsewhere, cudaStreamNonBlocking));
    CHECK(nccl->all_reduce(value, value, 1, ncclFloat32, ncclSum, r->comm, elsewhere) ==
          ncclUnhandledCudaError);
    CHECK(!cudaStreamBeginCapture(elsewhere, cudaStreamCaptureModeThreadLocal));
    CHECK(nccl->join(&other, 1, r->id, 0) == ncclUnhandledCudaError);
}

TEST(bad_arguments_are_refused) { CHECK_PASSES(peers_run(t, 2, pass_bad_arguments, 0)); }

enum { SAME_GPU = 1, OTHER_COUNT, SAME_RANK };

// Each rank sees one GPU, as device 0. A rank that is refused reports why.
static void join(Test *t, Peer *r) {
    int mistake = r->rank == 1 ? r->variant : CORRECT;
    setenv("CUDA_VISIBLE_DEVICES", r->rank == 0 || mistake == SAME_GPU ? "5" : "2", 1);
    ncclResult_t result = r->nccl.join(&r->comm, mistake == OTHER_COUNT ? 3 : 2, r->id,
                                       mistake == SAME_RANK ? 0 : r->rank);
    CHECK(!r->comm == (result != ncclSuccess));
    if (result) _exit(2);
}

TEST(each_rank_joins_once_with_its_own_gpu_and_the_same_count) {
    CHECK_PASSES(peers_fork(t, 2, join, CORRECT));
    CHECK_CAUGHT("ranks 0 and 1 are both on GPU 5", peers_fork(t, 2, join, SAME_GPU));
    CHECK_CAUGHT("ranks, and another counts", peers_fork(t, 2, join, OTHER_COUNT));
    CHECK_CAUGHT("rank 0 has joined twice", peers_fork(t, 2, join, SAME_RANK));
    for (int mistake = SAME_GPU; mistake <= SAME_RANK; mistake++)
        CHECK_CAUGHT("ranks ended: 2 2.", peers_fork(t, 2, join, mistake));
}

enum { GRAPH_LIVES = 1, EXECUTABLE_LIVES };

static void destroy_after_capture(Test *t, Peer *r) {
    float *value = probe_device_memory(4);
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CHECK(!cudaStreamBeginCapture(r->stream, cudaStreamCaptureModeGlobal));
    CHECK(!peer_sum(r, value, 1) && !cudaStreamEndCapture(r->stream, &graph));
    CHECK(!cudaGraphInstantiate(&executable, graph, 0));
    CHECK(r->variant == GRAPH_LIVES || !cudaGraphDestroy(graph));
    CHECK(r->variant == EXECUTABLE_LIVES || !cudaGraphExecDestroy(executable));
    CHECK(!r->nccl.destroy(r->comm));
}

TEST(graphs_go_before_their_communicator) {
    CHECK_PASSES(peers_run(t, 1, destroy_after_capture, CORRECT));
    CHECK_CAUGHT("would hang", peers_run(t, 1, destroy_after_capture, GRAPH_LIVES));
    CHECK_CAUGHT("would hang", peers_run(t, 1, destroy_after_capture, EXECUTABLE_LIVES));
}

enum { SUM, POLL, ABORT, DESTROY, CALLS };

static ncclResult_t call(const Peer *r, int which) {
    if (which == SUM) return peer_sum(r, probe_device_memory(4), 1);
    if (which == POLL) return r->nccl.poll(r->comm, &(ncclResult_t){ncclSuccess});
    return which == ABORT ? r->nccl.abort(r->comm) : r->nccl.destroy(r->comm);
}

static void call_twice(Test *t, Peer *r) {
    CHECK(!call(r, r->variant / CALLS) && !call(r, r->variant % CALLS));
}

TEST(a_communicator_that_has_ended_takes_no_call) {
    for (int second = SUM; second < CALLS; second++) {
        CHECK_PASSES(peers_run(t, 1, call_twice, SUM * CALLS + second));
        CHECK_CAUGHT("was aborted", peers_run(t, 1, call_twice, ABORT * CALLS + second));
        CHECK_CAUGHT("was destroyed", peers_run(t, 1, call_twice, DESTROY * CALLS + second));
    }
}
