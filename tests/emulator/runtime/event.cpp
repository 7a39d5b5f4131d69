// The runtime's events.
#include "tests/emulator/runtime/stream.h"

using namespace emulator;

struct CUevent_st {
    int device;
    std::shared_ptr<Stream> stream; // of the last record, or null
    uint64_t position;              // complete once that stream has finished this much
    bool captured;                  // the last record went into a graph
};

static Handles<CUevent_st> events;

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned int flags) {
    ENTER_RUNTIME();
    if (!event || flags & ~(cudaEventBlockingSync | cudaEventDisableTiming))
        return cudaErrorInvalidValue;
    *event = events.create();
    (*event)->device = current_device();
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    ENTER_RUNTIME();
    return events.destroy(event) ? cudaSuccess
                                 : refuse(cudaErrorInvalidResourceHandle, "no such event");
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    ENTER_RUNTIME();
    auto found = stream_find(stream);
    if (!events.find(event) || !found || found->device != event->device)
        return stream_reject(stream, refuse(cudaErrorInvalidResourceHandle,
                                            "%s needs an event and a stream of one GPU", __func__));
    if (found->capture && found->capture->invalidated) return cudaErrorStreamCaptureInvalidated;
    *event = {event->device, found, found->finished + found->queued.size(),
              found->capture.has_value()};
    return cudaSuccess;
}

static cudaError_t check_wait(const char *name, cudaEvent_t event) {
    if (!events.find(event)) return refuse(cudaErrorInvalidResourceHandle, "no such event");
    if (event->captured)
        return stream_reject(event->stream.get(),
                             refuse(cudaErrorCapturedEvent, "%s of a captured event", name));
    return forbid_during_capture(name);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    ENTER_RUNTIME();
    if (cudaError_t error = check_wait(__func__, event)) return error;
    if (event->stream) stream_run_until(*event->stream, event->position);
    return cudaSuccess;
}

// Each poll lets one more piece of work run, so a polling loop sees both answers and ends.
cudaError_t cudaEventQuery(cudaEvent_t event) {
    ENTER_RUNTIME();
    if (cudaError_t error = check_wait(__func__, event)) return error;
    if (!event->stream || event->stream->finished >= event->position) return cudaSuccess;
    stream_run_until(*event->stream, event->stream->finished + 1);
    return cudaErrorNotReady;
}
