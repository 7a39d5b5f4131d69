// The inside of a Ranks. Only multi_gpu/ includes this.
#ifndef MULTI_GPU_GROUP_H
#define MULTI_GPU_GROUP_H

#include <pthread.h>

#include "kernels/device/watchdog_state.h"
#include "multi_gpu/collectives.h"
#include "multi_gpu/nccl.h"

// Every exchange works in place. Gather and scatter have rank 0 as their root.
typedef enum {
    EXCHANGE_BROADCAST,
    EXCHANGE_GATHER,
    EXCHANGE_SCATTER,
    EXCHANGE_ALL_GATHER,
    EXCHANGE_SUM, // of floats
    EXCHANGE_MAX  // of int64_t
} ExchangeKind;

typedef struct {
    ExchangeKind kind;
    void *data;
    size_t bytes; // of one rank
    int root;     // of a broadcast
} Exchange;

// How host memory travels between ranks.
typedef struct {
    const char *name;
    bool (*exchange)(Ranks *, Exchange, Error *);
    // Is called after Ranks.count has changed. May be NULL.
    void (*regroup)(Ranks *);
    // Describes a rank that has ended before its time, if one is known to have. May be NULL.
    bool (*find_loss)(const Ranks *, Error *);
    void (*close)(Ranks *);
} Transport;

enum { MAX_OPERATIONS = 32 };

struct Ranks {
    int index, count;
    int total;                    // the count before ranks_shrink
    int local_index, local_count; // on this machine
    const Transport *_Atomic transport;
    void *channel; // the transport's
    Error verdict; // the failure that all agreed on

    // While connected.
    Queue queue;
    AsyncReadback traffic;                  // its host memory is a Traffic, which kernels write
    const char *operations[MAX_OPERATIONS]; // by Traffic.operation
    int64_t stamped_recording;              // the graph that the latest stamp went into
    int32_t stamped_operation;
    bool timed;
    Nccl nccl;

    // Shared with the watchdog.
    RankSettings settings;
    _Atomic double timeout;
    atomic_bool ending; // the work is done
    WatchdogState watchdog_state;
    const char *_Atomic waiting;     // what the host is exchanging, or NULL
    pthread_mutex_t mutex;           // for `watched`, `closing` and watchdog_state.cause
    const volatile Traffic *watched; // while any CUDA call may block behind a collective
    pthread_cond_t wake;
    bool closing;
    pthread_t watchdog;
};

// Its watchdog is running, and its transport is still to be set.
Ranks *group_create(const RankSettings *settings, Error *error);

// The timeout applies between these calls. group_leave is false if the ranks broke meanwhile.
void group_enter(Ranks *ranks, const char *what);
bool group_leave(Ranks *ranks, Error *error);

// Yields the core briefly, in a wait that started at `began`. False means that the wait must end.
bool group_pause(const Ranks *ranks, double began);

// An exchange under the timeout. If it fails, the ranks are broken.
bool group_exchange(Ranks *ranks, Exchange exchange, const char *what, Error *error);

// In watchdog.c.
bool watchdog_start(Ranks *ranks);
void watchdog_stop(Ranks *ranks);
// Fails every wait from now on. The first cause is kept.
void watchdog_cancel(Ranks *ranks, const Error *cause);

#endif
