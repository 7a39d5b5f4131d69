#include "tests/emulator/checks/peers.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "kernels/device/library.h"

enum { MAX_RANKS = 8 };

bool nccl_find_calls(Nccl *nccl, Error *error) {
    const LibrarySymbol symbols[] = {{"ncclGetVersion", &nccl->version},
                                     {"ncclGetUniqueId", &nccl->make_id},
                                     {"ncclCommInitRank", &nccl->join},
                                     {"ncclCommGetAsyncError", &nccl->poll},
                                     {"ncclCommAbort", &nccl->abort},
                                     {"ncclCommDestroy", &nccl->destroy},
                                     {"ncclGetErrorString", &nccl->error_string},
                                     {"ncclGetLastError", &nccl->last_error},
                                     {"ncclAllReduce", &nccl->all_reduce},
                                     {"ncclAllGather", &nccl->all_gather},
                                     {"ncclGroupStart", &nccl->group_start},
                                     {"ncclGroupEnd", &nccl->group_end}};
    return library_open("libnccl.so.2", symbols, COUNT_OF(symbols), error) != NULL;
}

static void insist(bool condition) {
    if (!condition) _exit(EXIT_FAILURE);
}

// The id comes after the fork, so that the ranks have nothing else in common.
static void start_rank(Test *t, Peer *r, const int id_pipe[2], bool join) {
    alarm(60);
    insist(nccl_find_calls(&r->nccl, &t->error));
    if (r->rank > 0) insist(read(id_pipe[0], &r->id, sizeof r->id) == sizeof r->id);
    else insist(!r->nccl.make_id(&r->id));
    for (int i = 1; i < r->ranks && r->rank == 0; i++)
        insist(write(id_pipe[1], &r->id, sizeof r->id) == sizeof r->id);
    if (!join) return;
    insist(!cudaSetDevice(r->rank) && !r->nccl.join(&r->comm, r->ranks, r->id, r->rank));
    insist(!cudaStreamCreateWithFlags(&r->stream, cudaStreamNonBlocking));
}

static void fork_ranks(Test *t, Peer r, PeerFunction *function, bool join) {
    pid_t pids[MAX_RANKS];
    int id_pipe[2];
    SET("DEVICES", "8");
    insist(r.ranks <= MAX_RANKS && pipe(id_pipe) == 0);
    for (r.rank = 0; r.rank < r.ranks; r.rank++) {
        insist((pids[r.rank] = fork()) >= 0);
        if (pids[r.rank] == 0) start_rank(t, &r, id_pipe, join), function(t, &r), child_exit(t);
    }
    // The verdicts make one line, such as "ranks ended: 0 9 0.", with 128 + n for signal n.
    char verdicts[8 * MAX_RANKS] = "";
    for (int rank = 0, length = 0; rank < r.ranks; rank++) {
        int status = 0;
        insist(waitpid(pids[rank], &status, 0) == pids[rank]);
        length += snprintf(verdicts + length, sizeof verdicts - length, " %d",
                           WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
        t->failed |= status != 0;
    }
    fprintf(stderr, "ranks ended:%s.\n", verdicts);
}

void peers_fork(Test *t, int ranks, PeerFunction *function, int variant) {
    fork_ranks(t, (Peer){.ranks = ranks, .variant = variant}, function, false);
}

void peers_run(Test *t, int ranks, PeerFunction *function, int variant) {
    fork_ranks(t, (Peer){.ranks = ranks, .variant = variant}, function, true);
}

void *peer_upload(const Peer *r, const void *values, size_t bytes) {
    void *memory = probe_device_memory(bytes);
    insist(!cudaMemcpyAsync(memory, values, bytes, cudaMemcpyHostToDevice, r->stream));
    insist(!cudaStreamSynchronize(r->stream));
    return memory;
}

void *peer_download(Test *t, const Peer *r, const void *device_memory, size_t bytes) {
    void *host = test_allocate(t, bytes);
    insist(!cudaMemcpyAsync(host, device_memory, bytes, cudaMemcpyDeviceToHost, r->stream));
    insist(!cudaStreamSynchronize(r->stream));
    return host;
}

ncclResult_t peer_sum(const Peer *r, float *values, size_t count) {
    return r->nccl.all_reduce(values, values, count, ncclFloat32, ncclSum, r->comm, r->stream);
}

cudaGraphExec_t peer_capture_sum(const Peer *r, float *values, size_t count) {
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    insist(!cudaStreamBeginCapture(r->stream, cudaStreamCaptureModeThreadLocal));
    insist(!peer_sum(r, values, count) && !cudaStreamEndCapture(r->stream, &graph));
    insist(!cudaGraphInstantiate(&executable, graph, 0) && !cudaGraphDestroy(graph));
    return executable;
}
