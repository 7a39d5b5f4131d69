// Forked ranks, for the checks of NCCL.
#ifndef TESTS_EMULATOR_CHECKS_PEERS_H
#define TESTS_EMULATOR_CHECKS_PEERS_H

#include <nccl.h>

#include "tests/emulator/checks/child.h"
#include "tests/emulator/checks/probe.h"

typedef struct {
    __typeof__(ncclGetVersion) *version;
    __typeof__(ncclGetUniqueId) *make_id;
    __typeof__(ncclCommInitRank) *join;
    __typeof__(ncclCommGetAsyncError) *poll;
    __typeof__(ncclCommAbort) *abort;
    __typeof__(ncclCommDestroy) *destroy;
    __typeof__(ncclGetErrorString) *error_string;
    __typeof__(ncclGetLastError) *last_error;
    __typeof__(ncclAllReduce) *all_reduce;
    __typeof__(ncclAllGather) *all_gather;
    __typeof__(ncclGroupStart) *group_start;
    __typeof__(ncclGroupEnd) *group_end;
} Nccl;

bool nccl_find_calls(Nccl *nccl, Error *error);

typedef struct {
    Nccl nccl;
    ncclUniqueId id; // made by rank 0
    int rank, ranks;
    int variant; // for a function that serves several checks
    ncclComm_t comm;
    cudaStream_t stream;
} Peer;

typedef void PeerFunction(Test *t, Peer *r);

// These two are for a child. Each runs the function in new processes, and fails unless all of them
// pass within a minute. The first leaves CUDA alone; in the second, rank n has joined on GPU n.
void peers_fork(Test *t, int ranks, PeerFunction *function, int variant);
void peers_run(Test *t, int ranks, PeerFunction *function, int variant);

// These exit if they fail. The first two wait for the stream.
void *peer_upload(const Peer *r, const void *values, size_t bytes);
void *peer_download(Test *t, const Peer *r, const void *device_memory, size_t bytes);
// A graph of peer_sum.
cudaGraphExec_t peer_capture_sum(const Peer *r, float *values, size_t count);

// Queues an all-reduce in place.
ncclResult_t peer_sum(const Peer *r, float *values, size_t count);

#endif
