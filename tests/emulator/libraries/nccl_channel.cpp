#include "tests/emulator/libraries/nccl_channel.h"

#include <cstdio>
#include <cstring>
#include <fcntl.h>
#include <linux/futex.h>
#include <string>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/emulator/fault.h"
#include "tests/emulator/libraries/nccl_communicator.h"
#include "tests/emulator/settings.h"

namespace emulator {

// It starts as zeros.
struct Segment {
    std::atomic<uint32_t> bell; // changes whenever a wait may be over
    std::atomic<int> ranks;     // as the first to join counted them
    std::atomic<bool> seated[MAX_DEVICES], refused;
    std::atomic<int> connected;
    std::atomic<uint64_t> messages_sent;
    // Exchanges alternate between the two, so a rank may write while others still read.
    Message messages[2][MAX_DEVICES];
};

namespace {

// The contents of an ncclUniqueId. The inode tells the segment from a later file with its number.
struct Address {
    pid_t process;
    int file;
    ino_t inode;
};

struct Member {
    pid_t process;
    int gpu;
};

} // namespace

static void ring(Segment *segment) {
    segment->bell++;
    syscall(SYS_futex, &segment->bell, FUTEX_WAKE, INT32_MAX, nullptr);
}

template <typename Condition> static void sleep_until(Segment *segment, Condition holds) {
    for (uint32_t bell = segment->bell; !holds(); bell = segment->bell)
        syscall(SYS_futex, &segment->bell, FUTEX_WAIT, bell, nullptr);
}

bool Channel::create(ncclUniqueId *id) {
    int file = memfd_create("emulated-nccl", MFD_CLOEXEC);
    if (file < 0) return false;
    struct stat status;
    if (ftruncate(file, sizeof(Segment)) != 0 || fstat(file, &status) != 0) {
        close(file);
        return false;
    }
    Address address = {getpid(), file, status.st_ino};
    *id = {};
    memcpy(id->internal, &address, sizeof address);
    return true;
}

static Segment *map_segment(const Address &address) {
    std::string path =
        "/proc/" + std::to_string(address.process) + "/fd/" + std::to_string(address.file);
    struct stat status;
    if (stat(path.c_str(), &status) != 0 || status.st_ino != address.inode) return nullptr;
    int file = open(path.c_str(), O_RDWR | O_CLOEXEC);
    if (file < 0) return nullptr;
    void *memory = mmap(nullptr, sizeof(Segment), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    return memory == MAP_FAILED ? nullptr : (Segment *)memory;
}

ncclResult_t Channel::take_slot() {
    int counted = 0;
    if (!segment->ranks.compare_exchange_strong(counted, ranks) && counted != ranks)
        return nccl_refuse(ncclInvalidUsage, "rank %d counts %d ranks, and another counts %d", rank,
                           ranks, counted);
    if (segment->seated[rank].exchange(true))
        return nccl_refuse(ncclInvalidUsage, "rank %d has joined twice", rank);
    return ncclSuccess;
}

ncclResult_t Channel::compare_gpus(int gpu) {
    Member members[MAX_DEVICES], own = {getpid(), gpu};
    if (!exchange("", &own, sizeof own))
        return nccl_refuse(ncclRemoteError, "another rank was refused");
    for (int b = 0; b < ranks; b++) {
        memcpy(&members[b], received(b).data, sizeof own);
        for (int a = 0; a < b; a++) {
            if (members[a].gpu == members[b].gpu)
                return nccl_refuse(ncclInvalidUsage, "ranks %d and %d are both on GPU %d", a, b,
                                   members[a].gpu);
            if (members[a].process == members[b].process)
                fault("ncclCommInitRank: two ranks in one process are not emulated");
        }
    }
    return ncclSuccess;
}

ncclResult_t Channel::join(const ncclUniqueId &id, int gpu) {
    Address address;
    memcpy(&address, id.internal, sizeof address);
    if (!(segment = map_segment(address)))
        return nccl_refuse(ncclSystemError, "the id is not valid, is used up, or its maker ended");
    ncclResult_t result = take_slot();
    if (result) {
        segment->refused = true;
        ring(segment);
    } else result = compare_gpus(gpu);
    if (result) leave();
    else if (address.process == getpid()) close(address.file);
    return result;
}

void Channel::leave() {
    munmap(segment, sizeof *segment);
    segment = nullptr;
}

bool Channel::exchange(const char *subject, const void *data, size_t bytes) {
    if (stop) return false;
    Message &message = segment->messages[++exchanges % 2][rank];
    snprintf(message.subject, sizeof message.subject, "%s", subject);
    if (bytes) memcpy(message.data, data, bytes);
    uint64_t complete = exchanges * ranks;
    if (++segment->messages_sent == complete) ring(segment);
    // Only the first exchange, which is part of joining, heeds a refusal.
    auto refused = [&] { return exchanges == 1 && segment->refused; };
    sleep_until(segment, [&] { return segment->messages_sent >= complete || stop || refused(); });
    return !stop && segment->messages_sent >= complete;
}

const Message &Channel::received(int sender) const {
    return segment->messages[exchanges % 2][sender];
}

void Channel::connect() {
    if (++segment->connected == ranks) ring(segment);
    sleep_until(segment, [&] { return segment->connected == ranks; });
}

void Channel::interrupt() {
    stop = true;
    ring(segment);
}

void Channel::await_interruption() {
    sleep_until(segment, [&] { return interrupted(); });
}

} // namespace emulator
