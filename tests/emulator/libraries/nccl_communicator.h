// What the files of the stand-in for NCCL share.
#ifndef TESTS_EMULATOR_LIBRARIES_NCCL_COMMUNICATOR_H
#define TESTS_EMULATOR_LIBRARIES_NCCL_COMMUNICATOR_H

#include <memory>
#include <string>
#include <vector>

#include "tests/emulator/libraries/nccl_channel.h"

// Never freed, so that a late call is recognised.
struct ncclComm {
    emulator::Channel channel;
    int device = 0;
    uint64_t launches = 0; // queued or captured so far; a group is one
    std::atomic<ncclResult_t> asynchronous_error{ncclSuccess};

    // These have a lock of their own, since a thread that waits for a collective holds the Call.
    const char *ended = nullptr;   // "aborted" or "destroyed"
    const char *in_call = nullptr; // the function that some thread is inside
    int holds = 0;
};

namespace emulator {

// Prints why a call is wrong, keeps that for ncclGetLastError, and returns `result`.
__attribute__((format(printf, 2, 3))) ncclResult_t nccl_refuse(ncclResult_t result,
                                                               const char *format, ...);

// Exclusive use of a communicator, which must be live and not in use by another thread.
using Turn = std::shared_ptr<void>;
Turn nccl_take_turn(const char *function, ncclComm_t comm);

// Each graph and each running collective has one. The communicator cannot end before they go.
std::shared_ptr<void> nccl_hold(ncclComm_t comm);

bool nccl_in_group();

struct Collective {
    enum Kind { all_reduce, all_gather } kind;
    const void *send;
    void *receive;
    size_t count; // of elements sent
    ncclDataType_t type;
    ncclRedOp_t reduction; // of an all-reduce
};

// Faults unless the collectives' buffers are as the manual requires. Needs the Call.
void nccl_check_buffers(const ncclComm &comm, const std::vector<Collective> &group);

// What one piece of a stream's work does. `launch` is the group's place among comm's launches.
void nccl_run(ncclComm_t comm, const std::vector<Collective> &group, uint64_t launch,
              bool captured);

} // namespace emulator

#endif
