// Every call of NCCL is in this file.
#include "multi_gpu/nccl.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/common.h"
#include "kernels/device/library.h"

enum { NCCL_INTERNAL_ERROR = 3, NCCL_UINT8 = 1, NCCL_FLOAT32 = 7, NCCL_SUM = 0 };

static bool check(const Nccl *nccl, int result, Error *error) {
    if (result == 0) return true;
    const char *detail = nccl->last_error(NULL);
    return FAIL_RUNTIME(error, "NCCL: %s; %.600s", nccl->result_text(result),
                        detail && detail[0] ? detail : "NCCL_DEBUG=INFO shows more");
}

bool nccl_load(Nccl *nccl, Error *error) {
    const LibrarySymbol symbols[] = {{"ncclGetVersion", &nccl->get_version},
                                     {"ncclGetUniqueId", &nccl->get_unique_id},
                                     {"ncclCommInitRank", &nccl->init_rank},
                                     {"ncclAllReduce", &nccl->all_reduce},
                                     {"ncclAllGather", &nccl->all_gather},
                                     {"ncclGroupStart", &nccl->group_start},
                                     {"ncclGroupEnd", &nccl->group_end},
                                     {"ncclCommGetAsyncError", &nccl->get_async_error},
                                     {"ncclCommAbort", &nccl->abort},
                                     {"ncclCommDestroy", &nccl->destroy},
                                     {"ncclGetErrorString", &nccl->result_text},
                                     {"ncclGetLastError", &nccl->last_error}};
    // Registering a graph's buffers pays only for large messages, and outlasts the buffers.
    setenv("NCCL_GRAPH_REGISTER", "0", false);
    // Sums that an NVSwitch makes (NVLink SHARP) are not always the same from run to run.
    setenv("NCCL_NVLS_ENABLE", "0", false);
    int version = 0;
    if (!library_open("libnccl.so.2", symbols, COUNT_OF(symbols), error))
        return FAIL_WITHIN(error, "several GPUs need NCCL 2.13 or later, such as PyTorch's");
    if (!check(nccl, nccl->get_version(&version), error)) return false;
    snprintf(nccl->name, sizeof nccl->name, "NCCL %d.%d.%d", version / 10000, version / 100 % 100,
             version % 100);
    return true;
}

bool nccl_create_id(Nccl *nccl, NcclId *id, Error *error) {
    return check(nccl, nccl->get_unique_id(id), error);
}

bool nccl_open(Nccl *nccl, const NcclId *id, Rank rank, Error *error) {
    void *communicator = NULL;
    if (!check(nccl, nccl->init_rank(&communicator, rank_count(rank), *id, rank.index), error))
        return false;
    pthread_mutex_lock(&nccl->mutex);
    nccl->communicator = communicator;
    pthread_mutex_unlock(&nccl->mutex);
    return true;
}

bool nccl_sum(Nccl *nccl, void *stream, float *values, int64_t count, Error *error) {
    pthread_mutex_lock(&nccl->mutex);
    int result = nccl->communicator ? nccl->all_reduce(values, values, (size_t)count, NCCL_FLOAT32,
                                                       NCCL_SUM, nccl->communicator, stream)
                                    : NCCL_INTERNAL_ERROR;
    pthread_mutex_unlock(&nccl->mutex);
    return check(nccl, result, error);
}

// A group is one launch. It must be ended even if a call in it failed.
static int gather_group(const Nccl *nccl, void *stream, Rank rank, const Gathered *parts,
                        int count) {
    int result = nccl->group_start();
    if (result) return result;
    for (const Gathered *part = parts; !result && part < parts + count; part++)
        if (part->bytes)
            result = nccl->all_gather((char *)part->data + rank.index * part->bytes, part->data,
                                      part->bytes, NCCL_UINT8, nccl->communicator, stream);
    int ended = nccl->group_end();
    return result ? result : ended;
}

bool nccl_gather(Nccl *nccl, void *stream, Rank rank, const Gathered *parts, int count,
                 Error *error) {
    pthread_mutex_lock(&nccl->mutex);
    int result =
        nccl->communicator ? gather_group(nccl, stream, rank, parts, count) : NCCL_INTERNAL_ERROR;
    pthread_mutex_unlock(&nccl->mutex);
    return check(nccl, result, error);
}

// A call that is under way will report its own failure.
bool nccl_is_ok(Nccl *nccl, Error *error) {
    if (pthread_mutex_trylock(&nccl->mutex) != 0) return true;
    int state = 0;
    int result = nccl->communicator ? nccl->get_async_error(nccl->communicator, &state) : 0;
    pthread_mutex_unlock(&nccl->mutex);
    return check(nccl, result ? result : state, error);
}

static void *take_communicator(Nccl *nccl) {
    pthread_mutex_lock(&nccl->mutex);
    void *communicator = nccl->communicator;
    nccl->communicator = NULL;
    pthread_mutex_unlock(&nccl->mutex);
    return communicator;
}

void nccl_close(Nccl *nccl) {
    void *communicator = take_communicator(nccl);
    if (communicator) nccl->destroy(communicator);
}

void nccl_abort(Nccl *nccl) {
    void *communicator = take_communicator(nccl);
    if (communicator) nccl->abort(communicator);
}
