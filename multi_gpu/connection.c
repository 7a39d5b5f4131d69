// Gives each rank its device, and connects the devices.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "multi_gpu/group.h"

static const char connecting[] = "the connection of the devices";

// A launcher may have hidden the other ranks' GPUs and cores from this one, or may not.
bool ranks_open_device(const Ranks *ranks, Device *device, const char *request, int threads,
                       Error *error) {
    if (!ranks) return device_open(device, request, threads, error);
    Error absent;
    int gpus = device_is_any_gpu(request) ? device_count_gpus(&absent) : 0;
    char own[24];
    snprintf(own, sizeof own, "cuda:%d", ranks->local_index % MAX(gpus, 1));
    int share = MAX((int)sysconf(_SC_NPROCESSORS_ONLN) / ranks->local_count, 1);
    return device_open(device, gpus ? own : request,
                       threads ? threads : MIN(device_count_cores(), share), error);
}

typedef struct {
    uint8_t is_gpu, uuid[16];
} Claim;

static bool check_claims(const Ranks *ranks, const Claim *claims, Error *error) {
    const Claim *own = &claims[ranks->index];
    if (own->is_gpu != claims[0].is_gpu)
        return FAIL_INPUT(error, "it has %s GPU, unlike rank 0; give --device cuda or --device cpu",
                          own->is_gpu ? "a" : "no");
    for (int rank = 0; own->is_gpu && rank < ranks->index; rank++)
        if (memcmp(own, &claims[rank], sizeof *own) == 0)
            return FAIL_INPUT(error,
                              "it would share a GPU with rank %d; start no more tasks on a machine "
                              "than it has GPUs, and name none with cuda:N",
                              rank);
    return true;
}

static bool check_devices(Ranks *ranks, const Device *device, Error *error) {
    Claim *claims = calloc((size_t)ranks->count, sizeof *claims);
    if (!claims) return FAIL_RUNTIME(error, "out of memory");
    claims[ranks->index].is_gpu = device->is_gpu;
    memcpy(claims[ranks->index].uuid, device->uuid, sizeof device->uuid);
    bool ok = ranks_agree(ranks, true, connecting, error) &&
              group_exchange(ranks, (Exchange){EXCHANGE_ALL_GATHER, claims, sizeof *claims, 0},
                             connecting, error) &&
              check_claims(ranks, claims, error);
    free(claims);
    return ok;
}

static void watch_device(Ranks *ranks, const Traffic *traffic) {
    pthread_mutex_lock(&ranks->mutex);
    ranks->watched = traffic;
    pthread_mutex_unlock(&ranks->mutex);
}

static bool start_nccl(Ranks *ranks, Error *error) {
    NcclId id = {0};
    if (!nccl_load(&ranks->nccl, error) ||
        (ranks->index == 0 && !nccl_create_id(&ranks->nccl, &id, error)) ||
        !ranks_broadcast(ranks, &id, sizeof id, "the broadcast of NCCL's id", error))
        return false;
    group_enter(ranks, "NCCL's start-up");
    // On failure, cancel: the other ranks may be blocked in the same call.
    if (!nccl_open(&ranks->nccl, &id, ranks_place(ranks), error)) watchdog_cancel(ranks, error);
    watch_device(ranks, ranks->traffic.host);
    return group_leave(ranks, error);
}

bool ranks_connect(Ranks *ranks, Device *device, Error *error) {
    if (!ranks) return true;
    bool ok = queue_open(&ranks->queue, device, error) &&
              readback_open(&ranks->traffic, &ranks->queue, sizeof(Traffic), error);
    if (ok) *(Traffic *)ranks->traffic.host = (Traffic){0};
    ranks->operations[0] = connecting;
    device->watchdog_state = &ranks->watchdog_state;
    // The check also makes NCCL connect before any graph is recorded.
    ok = ok && check_devices(ranks, device, error) &&
         (!device->is_gpu || (start_nccl(ranks, error) && ranks_check(ranks, device, error)));
    Error absent;
    if (!ok && error->kind == ERROR_RUNTIME && ranks->local_count > 1 && device->is_gpu &&
        device_count_gpus(&absent) == 1)
        error_prefix(error, "NCCL may need every task to see all of its machine's GPUs, as with "
                            "srun --gpus-per-node");
    return ranks_agree(ranks, ok, connecting, error);
}

void ranks_disconnect(Ranks *ranks) {
    if (!ranks || !ranks->queue.device) return;
    Error ignored;
    group_enter(ranks, "the shutdown");
    watch_device(ranks, NULL);
    if (ranks_broken(ranks)) nccl_abort(&ranks->nccl);
    else nccl_close(&ranks->nccl);
    readback_close(&ranks->traffic, &ranks->queue);
    ranks->queue.device->watchdog_state = NULL;
    queue_close(&ranks->queue);
    group_leave(ranks, &ignored);
}

const char *ranks_transport(const Ranks *ranks) {
    return ranks->queue.stream ? ranks->nccl.name : ranks->transport->name;
}
