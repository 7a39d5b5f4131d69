// Streams. By default work runs as late as CUDA allows: only as far as the host waits for it, and
// in no order between streams but what events impose.
#ifndef TESTS_EMULATOR_RUNTIME_STREAM_H
#define TESTS_EMULATOR_RUNTIME_STREAM_H

#include <deque>
#include <functional>
#include <optional>
#include <thread>
#include <vector>

#include "tests/emulator/runtime/runtime.h"

namespace emulator {

// Holds copies of its arguments, and may run many times.
using Work = std::function<void()>;

// A library's objects that last as long as a handle to the graph, like CUDA's user objects.
using Retained = std::vector<std::shared_ptr<void>>;

struct Capture {
    cudaStreamCaptureMode mode;
    std::thread::id thread;
    std::vector<Work> nodes;
    Retained retained;
    bool invalidated;
};

// Reached once the stream has finished so many pieces, and at once if there is no stream.
struct Position {
    std::shared_ptr<CUstream_st> stream;
    uint64_t count;
};

struct Piece {
    Work work;
    Position after;  // in another stream
    uint64_t serial; // its place among all that the process has queued
};

} // namespace emulator

struct CUstream_st {
    int device, priority;
    std::deque<emulator::Piece> queued;
    uint64_t finished; // pieces so far
    std::optional<emulator::Capture> capture;

    uint64_t submitted() const { return finished + queued.size(); }
};

namespace emulator {

using Stream = CUstream_st;

// Null for a bad handle. A null handle is the current device's default stream.
std::shared_ptr<Stream> stream_find(cudaStream_t handle);

// Queues the work or, during capture, adds it to the graph.
cudaError_t stream_submit(cudaStream_t handle, Work work, Position after = {});
// For a call on a stream that failed: invalidates any capture there and returns `error`.
cudaError_t stream_reject(cudaStream_t handle, cudaError_t error);

// Runs work until `finished` reaches the count, and of other streams only what that waits for.
void stream_run_until(Stream &stream, uint64_t count);
void streams_finish();

// For calls that allocate or wait. Fails if a capture prohibits them, and invalidates it.
cudaError_t forbid_during_capture(const char *name);

} // namespace emulator

#endif
