// The memory that the ranks of one communicator share. It has no name in any file system: ranks
// reach it through /proc, while the process that made the id is alive.
#ifndef TESTS_EMULATOR_LIBRARIES_NCCL_CHANNEL_H
#define TESTS_EMULATOR_LIBRARIES_NCCL_CHANNEL_H

#include <atomic>
#include <cstdint>
#include <nccl.h>

namespace emulator {

constexpr size_t CHUNK_BYTES = 256 << 10;

// What one rank sends to the others in one exchange.
struct Message {
    char subject[256];
    alignas(64) uint8_t data[CHUNK_BYTES];
};

class Channel {
  public:
    int rank = 0, ranks = 0;

    // False, with errno set, if the system refuses.
    static bool create(ncclUniqueId *id);

    // Returns once every rank has joined, each with its own GPU, or one has been refused.
    ncclResult_t join(const ncclUniqueId &id, int gpu);
    void leave();

    // Sends `subject` and up to CHUNK_BYTES to the other ranks, and waits for theirs. False if this
    // rank is interrupted first; another rank's failure does not end the wait.
    bool exchange(const char *subject, const void *data, size_t bytes);
    // From the last exchange.
    const Message &received(int sender) const;

    // Waits for every rank to call it, whatever they are exchanging meanwhile.
    void connect();

    // Any thread may call it. The interruption is permanent.
    void interrupt();
    bool interrupted() const { return stop; }
    void await_interruption();

  private:
    struct Segment *segment = nullptr;
    uint64_t exchanges = 0;
    std::atomic<bool> stop{false};

    ncclResult_t take_slot();
    ncclResult_t compare_gpus(int gpu);
};

} // namespace emulator

#endif
