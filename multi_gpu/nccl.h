// One NCCL communicator. Its calls block, and any thread may check or abort it.
#ifndef MULTI_GPU_NCCL_H
#define MULTI_GPU_NCCL_H

#include <pthread.h>

#include "multi_gpu/collectives.h"

typedef struct {
    char bytes[128];
} NcclId;

// NCCL's header is not part of the CUDA toolkit, so the calls are declared here. They have not
// changed since NCCL 2.13, and return 0 for success.
typedef struct {
    int (*get_version)(int *version);
    int (*get_unique_id)(NcclId *id);
    int (*init_rank)(void **communicator, int count, NcclId id, int rank);
    int (*all_reduce)(const void *from, void *to, size_t count, int type, int reduction,
                      void *communicator, void *stream);
    int (*all_gather)(const void *from, void *to, size_t count, int type, void *communicator,
                      void *stream);
    int (*group_start)(void), (*group_end)(void);
    int (*get_async_error)(void *communicator, int *result);
    int (*abort)(void *communicator), (*destroy)(void *communicator);
    const char *(*result_text)(int result), *(*last_error)(void *communicator);

    char name[32];
    pthread_mutex_t mutex; // held in every call on the communicator, so none overlaps an abort
    void *communicator;
} Nccl;

bool nccl_load(Nccl *nccl, Error *error);
bool nccl_create_id(Nccl *nccl, NcclId *id, Error *error);
// On the calling thread's GPU. It returns once every rank has called it.
bool nccl_open(Nccl *nccl, const NcclId *id, Rank rank, Error *error);

// Both only queue work, in place.
bool nccl_sum(Nccl *nccl, void *stream, float *values, int64_t count, Error *error);
bool nccl_gather(Nccl *nccl, void *stream, Rank rank, const Gathered *parts, int count,
                 Error *error);

// False after an asynchronous error.
bool nccl_is_ok(Nccl *nccl, Error *error);

// Neither returns while a graph holds one of its collectives. An abort first ends those that run.
void nccl_close(Nccl *nccl);
void nccl_abort(Nccl *nccl);

#endif
