// The stand-in for NCCL: the calls that group collectives and put them on a stream.
#include <utility>

#include "tests/emulator/fault.h"
#include "tests/emulator/libraries/nccl_communicator.h"
#include "tests/emulator/runtime/stream.h"

using namespace emulator;

namespace {

// A lone collective is a group of one.
struct Group {
    std::vector<Collective> collectives;
    ncclComm_t comm = nullptr;
    cudaStream_t stream = nullptr;
    Turn turn; // from the first collective until the group is on its stream
};

} // namespace

static thread_local int depth; // groups nest
static thread_local Group open_group;

bool emulator::nccl_in_group() { return depth > 0; }

// Needs the communicator's GPU to be current.
static cudaError_t submit(Group &group) {
    ENTER_RUNTIME();
    ncclComm_t comm = group.comm;
    nccl_check_buffers(*comm, group.collectives);
    auto stream = stream_find(group.stream);
    bool captured = stream && stream->capture;
    if (captured) stream->capture->retained.push_back(nccl_hold(comm));
    Work work = [comm, collectives = group.collectives, launch = ++comm->launches, captured] {
        nccl_run(comm, collectives, launch, captured);
    };
    // Eager work stands for the GPU's, so the thread that runs it is not inside NCCL.
    group.turn.reset();
    return stream_submit(group.stream, std::move(work));
}

static ncclResult_t launch(Group group) {
    if (group.collectives.empty()) return ncclSuccess;
    // Any call may wait for the other ranks. NCCL's first does, to connect to them.
    if (group.comm->launches == 0) group.comm->channel.connect();
    // NCCL does not mind which GPU is current.
    int device = current_device();
    cudaSetDevice(group.comm->device);
    cudaError_t error = submit(group);
    cudaSetDevice(device);
    if (!error) return ncclSuccess;
    return nccl_refuse(ncclUnhandledCudaError, "a launch failed: %s", cudaGetErrorString(error));
}

ncclResult_t ncclGroupStart() {
    depth++;
    return ncclSuccess;
}

ncclResult_t ncclGroupEnd() {
    if (depth == 0) return nccl_refuse(ncclInvalidUsage, "ncclGroupEnd outside any group");
    return --depth > 0 ? ncclSuccess : launch(std::exchange(open_group, {}));
}

static ncclResult_t add(const char *function, const Collective &collective, ncclComm_t comm,
                        cudaStream_t stream) {
    if (!comm || (collective.count > 0 && (!collective.send || !collective.receive)))
        return nccl_refuse(ncclInvalidArgument, "%s of null", function);
    if ((unsigned)collective.type >= ncclNumTypes || (unsigned)collective.reduction >= ncclNumOps)
        return nccl_refuse(ncclInvalidArgument, "%s: no such type or reduction", function);
    if (open_group.collectives.empty())
        open_group = {{}, comm, stream, nccl_take_turn(depth ? "a group" : function, comm)};
    if (comm != open_group.comm || stream != open_group.stream)
        fault("%s: a group with several communicators or streams is not emulated", function);
    open_group.collectives.push_back(collective);
    return depth > 0 ? ncclSuccess : launch(std::exchange(open_group, {}));
}

ncclResult_t ncclAllReduce(const void *sendbuff, void *recvbuff, size_t count,
                           ncclDataType_t datatype, ncclRedOp_t op, ncclComm_t comm,
                           cudaStream_t stream) {
    return add(__func__, {Collective::all_reduce, sendbuff, recvbuff, count, datatype, op}, comm,
               stream);
}

ncclResult_t ncclAllGather(const void *sendbuff, void *recvbuff, size_t sendcount,
                           ncclDataType_t datatype, ncclComm_t comm, cudaStream_t stream) {
    return add(__func__, {Collective::all_gather, sendbuff, recvbuff, sendcount, datatype, ncclSum},
               comm, stream);
}
