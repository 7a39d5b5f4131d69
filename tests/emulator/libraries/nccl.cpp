// A stand-in for NCCL, after its manual: communicators and errors. Each rank is a process.
#include <cerrno>
#include <condition_variable>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <set>

#include "tests/emulator/fault.h"
#include "tests/emulator/libraries/loader.h"
#include "tests/emulator/libraries/nccl_communicator.h"
#include "tests/emulator/runtime/stream.h"
#include "tests/emulator/settings.h"

using namespace emulator;

namespace {

struct Registry {
    std::mutex mutex;
    std::condition_variable released;
    std::set<ncclComm_t> communicators;
    char last_error[256] = "";
};

using Lock = std::unique_lock<std::mutex>;

} // namespace

// Never destroyed: a program may exit while one of its threads is stuck in ncclCommAbort.
static Registry &registry() {
    static Registry *const only = new Registry;
    return *only;
}

ncclResult_t emulator::nccl_refuse(ncclResult_t result, const char *format, ...) {
    Lock lock(registry().mutex);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(registry().last_error, sizeof registry().last_error, format, arguments);
    va_end(arguments);
    refuse(cudaErrorInvalidValue, "NCCL: %s", registry().last_error);
    return result;
}

// These two need the lock.
static void check_live(const char *function, ncclComm_t comm) {
    if (!registry().communicators.count(comm)) fault("%s: no such communicator", function);
    if (comm->ended) fault("%s: the communicator was %s", function, comm->ended);
}

static void check_idle(const char *function, ncclComm_t comm) {
    check_live(function, comm);
    if (comm->in_call)
        fault("%s while %s is under way on the same communicator", function, comm->in_call);
}

Turn emulator::nccl_take_turn(const char *function, ncclComm_t comm) {
    Lock lock(registry().mutex);
    check_idle(function, comm);
    comm->in_call = function;
    return {comm, [](ncclComm_t taken) {
                Lock again(registry().mutex);
                taken->in_call = nullptr;
            }};
}

std::shared_ptr<void> emulator::nccl_hold(ncclComm_t comm) {
    Lock lock(registry().mutex);
    comm->holds++;
    return {comm, [](ncclComm_t held) {
                Lock again(registry().mutex);
                held->holds--;
                registry().released.notify_all();
            }};
}

ncclResult_t ncclGetVersion(int *version) {
    if (!version) return nccl_refuse(ncclInvalidArgument, "no place for the version");
    *version = NCCL_VERSION_CODE;
    return ncclSuccess;
}

ncclResult_t ncclGetUniqueId(ncclUniqueId *uniqueId) {
    if (!uniqueId) return nccl_refuse(ncclInvalidArgument, "no place for the id");
    if (Channel::create(uniqueId)) return ncclSuccess;
    return nccl_refuse(ncclSystemError, "no shared memory: %s", strerror(errno));
}

// Making or destroying a communicator allocates or frees device memory.
static cudaError_t check_allocation(const char *function) {
    if (nccl_in_group()) fault("%s inside a group is not emulated", function);
    ENTER_RUNTIME();
    return forbid_during_capture(function);
}

ncclResult_t ncclCommInitRank(ncclComm_t *comm, int nranks, ncclUniqueId commId, int rank) {
    if (!comm) return nccl_refuse(ncclInvalidArgument, "no place for the communicator");
    *comm = nullptr;
    if (rank < 0 || rank >= nranks)
        return nccl_refuse(ncclInvalidArgument, "there is no rank %d of %d", rank, nranks);
    if (nranks > MAX_DEVICES) fault("%s: over %d ranks are not emulated", __func__, MAX_DEVICES);
    if (cudaError_t error = check_allocation(__func__))
        return nccl_refuse(ncclUnhandledCudaError, "%s: %s", __func__, cudaGetErrorString(error));
    auto made = std::make_unique<ncclComm>();
    made->device = current_device();
    made->channel.rank = rank;
    made->channel.ranks = nranks;
    if (ncclResult_t result = made->channel.join(commId, physical_device(made->device)))
        return result;
    Lock lock(registry().mutex);
    registry().communicators.insert(*comm = made.release());
    return ncclSuccess;
}

// This takes no Turn, so a watchdog may poll while another thread queues collectives.
ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t *asyncError) {
    if (!comm || !asyncError) return nccl_refuse(ncclInvalidArgument, "%s of null", __func__);
    Lock lock(registry().mutex);
    check_live(__func__, comm);
    *asyncError = comm->asynchronous_error;
    return ncclSuccess;
}

ncclResult_t ncclCommAbort(ncclComm_t comm) {
    if (!comm) return ncclSuccess;
    Lock lock(registry().mutex);
    check_idle(__func__, comm);
    comm->ended = "aborted";
    comm->channel.interrupt();
    registry().released.wait(lock, [&] { return comm->holds == 0; });
    comm->channel.leave();
    return ncclSuccess;
}

// This waits for the device.
ncclResult_t ncclCommDestroy(ncclComm_t comm) {
    if (!comm) return ncclSuccess;
    Turn turn = nccl_take_turn(__func__, comm);
    if (cudaError_t error = check_allocation(__func__))
        return nccl_refuse(ncclUnhandledCudaError, "%s: %s", __func__, cudaGetErrorString(error));
    Call call;
    streams_finish();
    Lock lock(registry().mutex);
    if (comm->holds) fault("%s would hang: a graph that captured the communicator lives", __func__);
    comm->ended = "destroyed";
    comm->channel.leave();
    return ncclSuccess;
}

const char *ncclGetErrorString(ncclResult_t result) {
    switch (result) {
    case ncclSuccess: return "no error";
    case ncclUnhandledCudaError: return "a CUDA call failed";
    case ncclSystemError: return "a system call failed";
    case ncclInternalError: return "internal error";
    case ncclInvalidArgument: return "invalid argument";
    case ncclInvalidUsage: return "invalid usage";
    case ncclRemoteError: return "another rank or the network failed";
    case ncclInProgress: return "not finished yet";
    default: return "unknown result";
    }
}

// The communicator may be null. The text lasts until the thread's next call of this.
const char *ncclGetLastError(ncclComm_t comm) {
    static thread_local char copy[sizeof Registry::last_error];
    Lock lock(registry().mutex);
    if (comm) check_live(__func__, comm);
    memcpy(copy, registry().last_error, sizeof copy);
    return copy;
}

Library emulator::nccl_library() {
    return {"libnccl.so",
            NCCL_MAJOR,
            settings().has_nccl,
            {{"ncclGetVersion", (void *)ncclGetVersion},
             {"ncclGetUniqueId", (void *)ncclGetUniqueId},
             {"ncclCommInitRank", (void *)ncclCommInitRank},
             {"ncclCommGetAsyncError", (void *)ncclCommGetAsyncError},
             {"ncclCommAbort", (void *)ncclCommAbort},
             {"ncclCommDestroy", (void *)ncclCommDestroy},
             {"ncclGetErrorString", (void *)ncclGetErrorString},
             {"ncclGetLastError", (void *)ncclGetLastError},
             {"ncclAllReduce", (void *)ncclAllReduce},
             {"ncclAllGather", (void *)ncclAllGather},
             {"ncclGroupStart", (void *)ncclGroupStart},
             {"ncclGroupEnd", (void *)ncclGroupEnd}}};
}
