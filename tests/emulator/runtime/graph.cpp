// The runtime's graphs. Each is captured from one stream, so it is a list.
#include "tests/emulator/fault.h"
#include "tests/emulator/runtime/stream.h"

using namespace emulator;

struct CUgraph_st {
    std::vector<Work> nodes;
    Retained retained;
};

struct CUgraphExec_st {
    std::vector<Work> nodes;
    Retained retained;
};

static Handles<CUgraph_st> graphs;
static Handles<CUgraphExec_st> executables;

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
    ENTER_RUNTIME();
    if (!stream) return refuse(cudaErrorStreamCaptureUnsupported, "capture of the default stream");
    if (!stream_find(stream)) return refuse(cudaErrorInvalidResourceHandle, "no such stream");
    if (stream->capture) return refuse(cudaErrorIllegalState, "the stream is already capturing");
    stream->capture = Capture{mode, std::this_thread::get_id(), {}, {}, false};
    return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *pGraph) {
    ENTER_RUNTIME();
    auto found = stream_find(stream);
    if (!found) return refuse(cudaErrorInvalidResourceHandle, "no such stream");
    if (!pGraph) return cudaErrorInvalidValue;
    *pGraph = nullptr;
    if (!found->capture) return refuse(cudaErrorIllegalState, "the stream is not capturing");
    Capture capture = std::move(*found->capture);
    found->capture.reset();
    if (capture.mode != cudaStreamCaptureModeRelaxed &&
        capture.thread != std::this_thread::get_id())
        return cudaErrorStreamCaptureWrongThread;
    if (capture.invalidated) return cudaErrorStreamCaptureInvalidated;
    *pGraph = graphs.create();
    **pGraph = {std::move(capture.nodes), std::move(capture.retained)};
    return cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t *pGraphExec, cudaGraph_t graph,
                                 unsigned long long flags) {
    ENTER_RUNTIME();
    if (!pGraphExec || !graphs.find(graph)) return refuse(cudaErrorInvalidValue, "no such graph");
    if (flags) fault("cudaGraphInstantiate: flags are not emulated");
    *pGraphExec = executables.create();
    **pGraphExec = {graph->nodes, graph->retained};
    return cudaSuccess;
}

static cudaError_t check_use(const char *name, cudaGraphExec_t executable, cudaStream_t handle) {
    auto stream = stream_find(handle);
    if (!stream) return refuse(cudaErrorInvalidResourceHandle, "no such stream");
    if (stream->capture)
        return stream_reject(handle,
                             refuse(cudaErrorStreamCaptureUnsupported, "%s during capture", name));
    return executables.find(executable) ? cudaSuccess
                                        : refuse(cudaErrorInvalidValue, "no such graph");
}

cudaError_t cudaGraphUpload(cudaGraphExec_t graphExec, cudaStream_t stream) {
    ENTER_RUNTIME();
    return check_use(__func__, graphExec, stream);
}

// A launch keeps its graph alive, even if the handle is destroyed first.
cudaError_t cudaGraphLaunch(cudaGraphExec_t graphExec, cudaStream_t stream) {
    ENTER_RUNTIME();
    if (cudaError_t error = check_use(__func__, graphExec, stream)) return error;
    // Node by node, so that another stream's work can come between them.
    auto executable = executables.find(graphExec);
    for (const Work &node : executable->nodes)
        if (cudaError_t error = stream_submit(stream, [executable, &node] { node(); }))
            return error;
    return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
    ENTER_RUNTIME();
    return graphs.destroy(graph) ? cudaSuccess : refuse(cudaErrorInvalidValue, "no such graph");
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graphExec) {
    ENTER_RUNTIME();
    if (!executables.find(graphExec)) return refuse(cudaErrorInvalidValue, "no such graph");
    // A GPU would finish the queued launches without the host, so they retain nothing.
    graphExec->retained.clear();
    executables.destroy(graphExec);
    return cudaSuccess;
}
