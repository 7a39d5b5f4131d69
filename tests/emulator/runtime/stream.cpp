#include "tests/emulator/runtime/stream.h"

#include "tests/emulator/fault.h"
#include "tests/emulator/runtime/memory.h"
#include "tests/emulator/runtime/monitor.h"
#include "tests/emulator/settings.h"
#include "tests/emulator/threads/order.h"

using namespace emulator;

static Handles<Stream> streams;
static std::map<int, Stream *> default_streams; // by device

// As on an H100. A priority is only a hint, so it orders nothing here.
constexpr int LEAST_PRIORITY = 0, GREATEST_PRIORITY = -5;

static void finish(Stream &stream) { stream_run_until(stream, stream.submitted()); }

static Stream *create_stream() {
    Stream *stream = streams.create();
    stream->device = current_device();
    return stream;
}

std::shared_ptr<Stream> emulator::stream_find(cudaStream_t handle) {
    if (handle) return streams.find(handle);
    Stream *&stream = default_streams[current_device()];
    if (!stream) stream = create_stream();
    return streams.find(stream);
}

cudaError_t emulator::stream_reject(cudaStream_t handle, cudaError_t error) {
    auto stream = stream_find(handle);
    if (stream && stream->capture) stream->capture->invalidated = true;
    return error;
}

cudaError_t emulator::stream_submit(cudaStream_t handle, Work work, Position after) {
    static uint64_t serial;
    auto stream = stream_find(handle);
    if (!stream) return refuse(cudaErrorInvalidResourceHandle, "work for no known stream");
    if (stream->device != current_device())
        return stream_reject(handle, refuse(cudaErrorInvalidResourceHandle,
                                            "work for a stream of GPU %d while GPU %d is current",
                                            stream->device, current_device()));
    if (!stream->capture) stream->queued.push_back({std::move(work), std::move(after), serial++});
    else if (stream->capture->invalidated) return cudaErrorStreamCaptureInvalidated;
    else stream->capture->nodes.push_back(std::move(work));
    if (settings().eager) finish(*stream);
    return cudaSuccess;
}

// How far each stream has to run.
using Goals = std::map<Stream *, uint64_t>;

static void require(Goals &goals, Stream &stream, uint64_t count) {
    std::vector<std::pair<Stream *, uint64_t>> open = {{&stream, count}};
    while (!open.empty()) {
        auto [next, end] = open.back();
        open.pop_back();
        for (uint64_t &goal = goals.try_emplace(next, next->finished).first->second; goal < end;
             goal++) {
            const Position &after = next->queued[goal - next->finished].after;
            if (after.stream) open.emplace_back(after.stream.get(), after.count);
        }
    }
}

// Null once the goals are met. A piece waits only for earlier ones, so until then one is ready.
static Stream *choose(const Goals &goals) {
    std::vector<Stream *> ready;
    for (auto [stream, goal] : goals) {
        if (stream->finished >= goal) continue;
        const Position &after = stream->queued.front().after;
        if (!after.stream || after.stream->finished >= after.count) ready.push_back(stream);
    }
    if (ready.size() < 2) return ready.empty() ? nullptr : ready[0];
    std::sort(ready.begin(), ready.end(), [](const Stream *a, const Stream *b) {
        return a->queued.front().serial < b->queued.front().serial;
    });
    if (settings().order == Order::shuffled) return ready[random_below(ready.size())];
    return settings().order == Order::forward ? ready.front() : ready.back();
}

void emulator::stream_run_until(Stream &stream, uint64_t count) {
    if (stream.finished >= count) return;
    Goals goals;
    require(goals, stream, count);
    // A piece that ends may hold the last reference to a stream among the goals.
    std::vector<std::shared_ptr<Stream>> awaited;
    while (Stream *next = choose(goals)) {
        Piece &piece = next->queued.front();
        if (monitor) monitor->stream = next;
        piece.work();
        if (piece.after.stream) awaited.push_back(piece.after.stream);
        next->queued.pop_front();
        next->finished++;
    }
    memory_lock();
}

void emulator::streams_finish() {
    for (const auto &entry : streams) finish(*entry.second);
}

// No thread changes its own mode from the default, which heeds other threads' global captures.
cudaError_t emulator::forbid_during_capture(const char *name) {
    bool forbidden = false;
    for (const auto &entry : streams) {
        std::optional<Capture> &capture = entry.second->capture;
        if (!capture || capture->mode == cudaStreamCaptureModeRelaxed) continue;
        if (capture->mode == cudaStreamCaptureModeGlobal ||
            capture->thread == std::this_thread::get_id())
            forbidden = capture->invalidated = true;
    }
    return forbidden ? refuse(cudaErrorStreamCaptureUnsupported, "%s during capture", name)
                     : cudaSuccess;
}

cudaError_t cudaDeviceGetStreamPriorityRange(int *leastPriority, int *greatestPriority) {
    ENTER_RUNTIME();
    if (leastPriority) *leastPriority = LEAST_PRIORITY;
    if (greatestPriority) *greatestPriority = GREATEST_PRIORITY;
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t *pStream, unsigned int flags, int priority) {
    ENTER_RUNTIME();
    if (!pStream || flags > cudaStreamNonBlocking) return cudaErrorInvalidValue;
    if (flags != cudaStreamNonBlocking) fault("blocking streams are not emulated");
    *pStream = create_stream();
    (*pStream)->priority = std::clamp(priority, GREATEST_PRIORITY, LEAST_PRIORITY);
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned int flags) {
    return cudaStreamCreateWithPriority(pStream, flags, 0);
}

cudaError_t cudaStreamGetPriority(cudaStream_t hStream, int *priority) {
    ENTER_RUNTIME();
    auto found = stream_find(hStream);
    if (!found) return refuse(cudaErrorInvalidResourceHandle, "no such stream");
    if (!priority) return cudaErrorInvalidValue;
    *priority = found->priority;
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    ENTER_RUNTIME();
    if (!streams.find(stream)) return refuse(cudaErrorInvalidResourceHandle, "no such stream");
    finish(*stream);
    streams.destroy(stream);
    return cudaSuccess;
}

// Each poll lets one more piece of work run, so streams that are polled in turn interleave.
cudaError_t cudaStreamQuery(cudaStream_t stream) {
    ENTER_RUNTIME();
    auto found = stream_find(stream);
    if (!found || found->capture || found->queued.empty()) return cudaStreamSynchronize(stream);
    if (cudaError_t error = forbid_during_capture(__func__)) return error;
    stream_run_until(*found, found->finished + 1);
    return cudaErrorNotReady;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    ENTER_RUNTIME();
    auto found = stream_find(stream);
    if (!found) return refuse(cudaErrorInvalidResourceHandle, "no such stream");
    if (cudaError_t error = forbid_during_capture(__func__)) return stream_reject(stream, error);
    if (found->capture)
        return stream_reject(
            stream, refuse(cudaErrorStreamCaptureUnsupported, "%s during capture", __func__));
    finish(*found);
    return cudaSuccess;
}
