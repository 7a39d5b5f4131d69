#include "tests/emulator/runtime/stream.h"

#include "tests/emulator/fault.h"
#include "tests/emulator/runtime/memory.h"
#include "tests/emulator/settings.h"

using namespace emulator;

static Handles<Stream> streams;
static std::map<int, Stream *> default_streams; // by device

static void finish(Stream &stream) {
    stream_run_until(stream, stream.finished + stream.queued.size());
}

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

cudaError_t emulator::stream_submit(cudaStream_t handle, Work work) {
    auto stream = stream_find(handle);
    if (!stream) return refuse(cudaErrorInvalidResourceHandle, "work for no known stream");
    if (stream->device != current_device())
        return stream_reject(handle, refuse(cudaErrorInvalidResourceHandle,
                                            "work for a stream of GPU %d while GPU %d is current",
                                            stream->device, current_device()));
    if (!stream->capture) stream->queued.push_back(std::move(work));
    else if (stream->capture->invalidated) return cudaErrorStreamCaptureInvalidated;
    else stream->capture->nodes.push_back(std::move(work));
    if (settings().eager) finish(*stream);
    return cudaSuccess;
}

void emulator::stream_run_until(Stream &stream, uint64_t count) {
    if (stream.finished >= count) return;
    for (; stream.finished < count; stream.finished++) {
        stream.queued.front()();
        stream.queued.pop_front();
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

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned int flags) {
    ENTER_RUNTIME();
    if (!pStream || flags > cudaStreamNonBlocking) return cudaErrorInvalidValue;
    if (flags != cudaStreamNonBlocking) fault("blocking streams are not emulated");
    *pStream = create_stream();
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    ENTER_RUNTIME();
    if (!streams.find(stream)) return refuse(cudaErrorInvalidResourceHandle, "no such stream");
    finish(*stream);
    streams.destroy(stream);
    return cudaSuccess;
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
