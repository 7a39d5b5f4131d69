// Ranks that fail, and ncclCommAbort from a thread of its own.
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/emulator/checks/peers.h"

// Gives a thread that must stay blocked the chance to go on.
static void linger(void) { usleep(50000); }

// One blocking call, on its own thread.
typedef struct Job {
    int (*call)(struct Job *job);
    Peer *r;
    float *value;
    pthread_t thread;
    atomic_int id; // the system's for the thread, once it runs
    atomic_bool returned;
    int result;
} Job;

static void *work(void *context) {
    Job *job = context;
    job->id = gettid();
    job->result = job->call(job);
    job->returned = true;
    return NULL;
}

static bool is_asleep(int id) {
    char path[64], status[128] = "";
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", id);
    FILE *file = fopen(path, "r");
    bool asleep = file && fgets(status, sizeof status, file) && strstr(status, ") S ");
    if (file) fclose(file);
    return asleep;
}

static bool blocks(Job *job) {
    if (pthread_create(&job->thread, NULL, work, job)) return false;
    while (!job->returned && !is_asleep(job->id)) usleep(1000);
    linger();
    return !job->returned;
}

static bool succeeds(Job *job) { return !pthread_join(job->thread, NULL) && !job->result; }

static int wait_for_stream(Job *job) { return cudaStreamSynchronize(job->r->stream); }
static int abort_communicator(Job *job) { return job->r->nccl.abort(job->r->comm); }
static int queue_sum(Job *job) { return peer_sum(job->r, job->value, 1); }

static ncclResult_t state(const Peer *r) {
    ncclResult_t result = ncclInternalError;
    return r->nccl.poll(r->comm, &result) ? ncclInternalError : result;
}

static float fetch(Test *t, const Peer *r, const float *value) {
    return *(float *)peer_download(t, r, value, sizeof *value);
}

// Rank 1 takes part in one sum. Then it exits, or with the variant aborts.
static void lose_peer(Test *t, Peer *r) {
    float *value = peer_upload(r, &(float){1}, 4), *later = peer_upload(r, (float[]){1, 1}, 8);
    CHECK(!peer_sum(r, value, 1) && fetch(t, r, value) == 2);
    if (r->rank == 1) {
        CHECK(!r->variant || !r->nccl.abort(r->comm));
        return;
    }
    Job waiting = {.call = wait_for_stream, .r = r};
    CHECK(!peer_sum(r, value, 1));
    CHECK(!r->nccl.all_gather(later, later, 1, ncclFloat32, r->comm, r->stream));
    CHECK(blocks(&waiting) && state(r) == ncclSuccess);
    CHECK(!r->nccl.abort(r->comm) && succeeds(&waiting));
    CHECK(isnan(fetch(t, r, value)) && isnan(fetch(t, r, later)) && isnan(fetch(t, r, later + 1)));
}

TEST(a_lost_peer_blocks_a_collective_silently_until_an_abort) {
    CHECK_PASSES(SET("EAGER", "0"), peers_run(t, 2, lose_peer, 0));
    CHECK_PASSES(SET("EAGER", "0"), peers_run(t, 2, lose_peer, 1));
}

static void abort_with_graph(Test *t, Peer *r) {
    float *value = peer_upload(r, &(float){1}, 4);
    cudaGraphExec_t graph = peer_capture_sum(r, value, 1);
    if (r->rank == 1) return;
    Job aborting = {.call = abort_communicator, .r = r};
    CHECK(blocks(&aborting));
    CHECK(!cudaGraphLaunch(graph, r->stream) && isnan(fetch(t, r, value)));
    linger();
    CHECK(!aborting.returned && !cudaGraphLaunch(graph, r->stream));
    CHECK(!cudaGraphExecDestroy(graph) && succeeds(&aborting));
    CHECK(!cudaStreamSynchronize(r->stream));
}

TEST(an_abort_acts_at_once_but_returns_after_the_last_graph) {
    CHECK_PASSES(peers_run(t, 2, abort_with_graph, 0));
}

static int join_as_one_of_two(Job *job) {
    return job->r->nccl.join(&job->r->comm, 2, job->r->id, 0);
}

static void join_alone(Test *t, Peer *r) {
    static Job joining = {.call = join_as_one_of_two};
    joining.r = r;
    CHECK(blocks(&joining));
}

TEST(joining_waits_for_every_rank) { CHECK_PASSES(peers_fork(t, 1, join_alone, 0)); }

enum { POLL, ABORT, QUEUE };

// Rank 1 never makes its first call, so rank 0's cannot return.
static void disturb_call(Test *t, Peer *r) {
    static Job queueing = {.call = queue_sum};
    if (r->rank == 1) return;
    queueing.r = r, queueing.value = probe_device_memory(4);
    CHECK(blocks(&queueing));
    if (r->variant == POLL) CHECK(state(r) == ncclSuccess);
    else CHECK(!(r->variant == ABORT ? abort_communicator : queue_sum)(&queueing));
}

static void abort_in_group(Test *t, Peer *r) {
    CHECK(!r->nccl.group_start() && !peer_sum(r, probe_device_memory(4), 1));
    CHECK(!r->nccl.abort(r->comm));
}

TEST(only_a_poll_may_overlap_another_call) {
    CHECK_PASSES(peers_run(t, 2, disturb_call, POLL));
    CHECK_CAUGHT("ncclCommAbort while ncclAllReduce", peers_run(t, 2, disturb_call, ABORT));
    CHECK_CAUGHT("ncclAllReduce while ncclAllReduce", peers_run(t, 2, disturb_call, QUEUE));
    CHECK_CAUGHT("ncclCommAbort while a group", peers_run(t, 1, abort_in_group, 0));
}

enum { EXIT, STALL, ERROR };

// Rank 1's third all-reduce, the second from the graph, is where the fault is injected.
static void meet_trouble(Test *t, Peer *r) {
    static Job waiting = {.call = wait_for_stream}, aborting = {.call = abort_communicator};
    waiting.r = aborting.r = r;
    float *value = peer_upload(r, &(float){1}, 4), *all = probe_device_memory(8);
    cudaGraphExec_t graph = peer_capture_sum(r, value, 1);
    CHECK(!peer_sum(r, value, 1) && !cudaGraphLaunch(graph, r->stream));
    CHECK(!r->nccl.all_gather(value, all, 1, ncclFloat32, r->comm, r->stream));
    CHECK(fetch(t, r, value) == 4 && state(r) == ncclSuccess);
    CHECK(!cudaGraphLaunch(graph, r->stream) && !cudaGraphExecDestroy(graph) && blocks(&waiting));
    if (r->rank == 1 && r->variant == EXIT) pthread_join(waiting.thread, NULL);
    if (r->rank == 1 && r->variant == ERROR)
        while (state(r) != ncclRemoteError) usleep(1000);
    else CHECK(state(r) == ncclSuccess);
    if (r->rank == 1 && r->variant == STALL) CHECK(blocks(&aborting) && !waiting.returned);
    else CHECK(!r->nccl.abort(r->comm) && succeeds(&waiting) && isnan(fetch(t, r, value)));
}

static void plant(Test *t, const char *trouble, int variant) {
    SET("EAGER", "0"), SET("NCCL_TROUBLE", trouble);
    peers_run(t, 2, meet_trouble, variant);
}

TEST(an_injected_fault_hits_one_rank_at_one_all_reduce) {
    CHECK_CAUGHT("ranks ended: 0 9.", plant(t, "exit:1:3", EXIT));
    CHECK_PASSES(plant(t, "stall:1:3", STALL));
    CHECK_PASSES(plant(t, "error:1:3", ERROR));
}

TEST(a_bad_fault_setting_is_named) {
    const char *values[] = {"exit:1", "hang:1:3", "exit:-1:3", "exit:1:0"};
    for (int i = 0; i < COUNT_OF(values); i++)
        CHECK_CAUGHT(values[i], SET("NCCL_TROUBLE", values[i]), cudaSetDevice(0));
}
