// Ranks that a launcher started. Every call of MPI is in this file.
#include <limits.h>
#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "multi_gpu/group.h"

// MPI counts in ints.
enum { MAX_PIECE = 1 << 30 };

static bool check(int status, Error *error) {
    char text[MPI_MAX_ERROR_STRING] = "";
    int length;
    if (status != MPI_SUCCESS) MPI_Error_string(status, text, &length);
    return status == MPI_SUCCESS || FAIL_RUNTIME(error, "MPI: %s", text);
}

static int post(const Ranks *ranks, Exchange e, MPI_Request *request) {
    MPI_Comm group = *(MPI_Comm *)ranks->channel;
    int bytes = (int)e.bytes;
    void *own = ranks->index == 0 ? MPI_IN_PLACE : e.data;
    switch (e.kind) {
    case EXCHANGE_BROADCAST: return MPI_Ibcast(e.data, bytes, MPI_BYTE, e.root, group, request);
    case EXCHANGE_GATHER:
        return MPI_Igather(own, bytes, MPI_BYTE, e.data, bytes, MPI_BYTE, 0, group, request);
    case EXCHANGE_SCATTER:
        return MPI_Iscatter(e.data, bytes, MPI_BYTE, own, bytes, MPI_BYTE, 0, group, request);
    case EXCHANGE_ALL_GATHER:
        return MPI_Iallgather(MPI_IN_PLACE, 0, MPI_BYTE, e.data, bytes, MPI_BYTE, group, request);
    case EXCHANGE_MAX:
        return MPI_Iallreduce(MPI_IN_PLACE, e.data, bytes / (int)sizeof(int64_t), MPI_INT64_T,
                              MPI_MAX, group, request);
    case EXCHANGE_SUM: break;
    }
    return MPI_Iallreduce(MPI_IN_PLACE, e.data, bytes / (int)sizeof(float), MPI_FLOAT, MPI_SUM,
                          group, request);
}

// A collective cannot be cancelled, so after a failure the only MPI call is MPI_Abort.
static bool complete(const Ranks *ranks, Exchange e, Error *error) {
    MPI_Request request;
    int status = post(ranks, e, &request), done = 0;
    for (double began = clock_seconds(); status == MPI_SUCCESS && !done;) {
        status = MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        if (!done && !group_pause(ranks, began)) return false;
    }
    return check(status, error);
}

static bool mpi_exchange(Ranks *ranks, Exchange e, Error *error) {
    bool divisible = e.kind == EXCHANGE_BROADCAST || e.kind == EXCHANGE_SUM;
    if (!divisible)
        return e.bytes <= INT_MAX
                   ? complete(ranks, e, error)
                   : FAIL_RUNTIME(error, "MPI takes under 2 GiB from each rank; use more ranks");
    for (size_t done = 0; done < e.bytes; done += MAX_PIECE) {
        Exchange piece = {e.kind, (char *)e.data + done, MIN(e.bytes - done, MAX_PIECE), e.root};
        if (!complete(ranks, piece, error)) return false;
    }
    return true;
}

static void mpi_regroup(Ranks *ranks) {
    MPI_Comm *group = ranks->channel;
    if (*group != MPI_COMM_WORLD) MPI_Comm_free(group);
    *group = MPI_COMM_WORLD;
    if (ranks->count < ranks->total)
        MPI_Comm_split(MPI_COMM_WORLD, ranks->index < ranks->count, ranks->index, group);
}

static void mpi_close(Ranks *ranks) {
    free(ranks->channel);
    if (!ranks_broken(ranks)) {
        MPI_Finalize();
        return;
    }
    // Rank 0 may be about to fail too, and has the run's status to write.
    if (ranks->index > 0) sleep(1);
    MPI_Abort(MPI_COMM_WORLD, ERROR_RUNTIME);
}

static const Transport mpi_transport = {"MPI", mpi_exchange, mpi_regroup, NULL, mpi_close};

static bool refuse_launcher(Error *error) {
    return FAIL_INPUT(
        error,
        "this is one of %d tasks, but MPI cannot find the others; use srun --mpi=pmix "
        "or the mpirun of the MPI that hotloop was built with, or give --independent",
        ranks_launched());
}

static bool start(Ranks *ranks, Error *error) {
    int provided;
    MPI_Comm *group = ranks->channel = malloc(sizeof(MPI_Comm)), machine;
    if (!group) return FAIL_RUNTIME(error, "out of memory");
    if (!check(MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided), error)) return false;
    *group = MPI_COMM_WORLD;
    ranks->transport = &mpi_transport;
    // Until the handler is set, MPI ends the job on any failure.
    MPI_Comm_rank(MPI_COMM_WORLD, &ranks->index);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks->count);
    ranks->total = ranks->count;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &ranks->local_index);
    MPI_Comm_size(machine, &ranks->local_count);
    MPI_Comm_free(&machine);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    return ranks->count > 1 || refuse_launcher(error);
}

// Without a way to find the other tasks, Open MPI would abort, and blame the way it was built.
static bool check_launcher(Error *error) {
#ifdef OPEN_MPI
    if (!getenv("PMIX_RANK") && !getenv("PMI_RANK")) return refuse_launcher(error);
#endif
    (void)error;
    return true;
}

Ranks *ranks_join(const RankSettings *settings, Error *error) {
    Ranks *ranks = check_launcher(error) ? group_create(settings, error) : NULL;
    if (!ranks) return NULL;
    group_enter(ranks, "MPI's start-up");
    if (start(ranks, error) && group_leave(ranks, error)) return ranks;
    ranks_close(ranks);
    return NULL;
}
