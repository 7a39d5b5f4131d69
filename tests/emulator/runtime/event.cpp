// The runtime's events.
#include "tests/emulator/fault.h"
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
    *event = {event->device, found, found->submitted(), found->capture.has_value()};
    return cudaSuccess;
}

// The wait is for the record that is now the latest, whatever becomes of the event.
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned int flags) {
    ENTER_RUNTIME();
    auto found = stream_find(stream);
    if (!events.find(event) || !found)
        return stream_reject(stream, refuse(cudaErrorInvalidResourceHandle,
                                            "%s needs an event and a stream", __func__));
    if (flags > cudaEventWaitExternal) return stream_reject(stream, cudaErrorInvalidValue);
    if (flags) fault("%s: external events are not emulated", __func__);
    if (event->captured && (event->stream != found || !found->capture))
        fault("%s: a graph of several streams is not emulated", __func__);
    if (found->capture && !event->captured)
        return stream_reject(stream, refuse(cudaErrorStreamCaptureIsolation,
                                            "%s during capture, of an event outside it", __func__));
    return stream_submit(stream, [] {}, {event->stream, event->position});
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
