// What the runtime's manual promises.
#include <pthread.h>
#include <unistd.h>

#include "tests/emulator/checks/probe.h"
#include "tests/support/harness.h"

static cudaError_t add(Test *t, void *counter, int32_t n) {
    return probe_launch(t->queue->stream, add_n, 1, 1, 0, (Probe){counter, NULL, n});
}

static int32_t *new_counter(Test *t) { return test_buffer(t, &(int32_t){0}, sizeof(int32_t)); }

static int32_t fetch(Test *t, const int32_t *counter) {
    return *(int32_t *)test_fetch(t, counter, sizeof *counter);
}

TEST(arguments_are_frozen_at_launch) {
    Probe probe = {new_counter(t), NULL, 0};
    void *parameters[] = {&probe, &(int64_t){1}};
    const dim3 one = {1, 1, 1};
    for (probe.n = 1; probe.n <= 100; probe.n *= 10)
        CHECK(!cudaLaunchKernel(probe_address(add_n), one, one, parameters, 0, t->queue->stream));
    CHECK(fetch(t, probe.out) == 111);
}

// Returns the counter if it reaches 12 within a minute.
static void *await_twelve(void *counter) {
    for (int i = 0; i < 60000; i++, usleep(1000))
        if (__atomic_load_n((int32_t *)counter, __ATOMIC_ACQUIRE) == 12) return counter;
    return NULL;
}

TEST(a_kernel_shares_pinned_memory_with_every_host_thread) {
    int32_t *counter = probe_pinned_memory(sizeof *counter);
    pthread_t frame_sink;
    void *seen = NULL;
    *counter = 5;
    CHECK(!pthread_create(&frame_sink, NULL, await_twelve, counter));
    CHECK(!add(t, counter, 7) && !cudaStreamSynchronize(t->queue->stream));
    CHECK(!pthread_join(frame_sink, &seen) && seen && !cudaFreeHost(counter));
}

TEST(a_graph_runs_when_launched_and_not_when_captured) {
    cudaStream_t stream = t->queue->stream;
    int32_t *total = new_counter(t), *cleared = new_counter(t);
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    CHECK(!cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    CHECK(!add(t, total, 5) && !cudaMemsetAsync(cleared, 0, 4, stream) && !add(t, cleared, 7));
    CHECK(!cudaStreamEndCapture(stream, &graph) && !cudaGraphInstantiate(&executable, graph, 0));
    CHECK(!cudaGraphUpload(executable, stream) && !cudaGraphDestroy(graph));
    CHECK(fetch(t, total) == 0);
    for (int i = 0; i < 3; i++) CHECK(!cudaGraphLaunch(executable, stream));
    CHECK(!cudaGraphExecDestroy(executable));
    CHECK(fetch(t, total) == 15 && fetch(t, cleared) == 7);
}

// Ends the capture on the test's stream, and says how that went.
static cudaError_t end_capture(Test *t) {
    cudaGraph_t graph = NULL;
    cudaError_t status = cudaStreamEndCapture(t->queue->stream, &graph);
    if (graph) cudaGraphDestroy(graph);
    return status;
}

TEST(an_allocation_during_capture_invalidates_it) {
    int32_t *counter = new_counter(t);
    void *memory = NULL;
    CHECK(!cudaStreamBeginCapture(t->queue->stream, cudaStreamCaptureModeThreadLocal));
    CHECK(cudaMalloc(&memory, 4) == cudaErrorStreamCaptureUnsupported);
    CHECK(add(t, counter, 1) == cudaErrorStreamCaptureInvalidated);
    CHECK(end_capture(t) == cudaErrorStreamCaptureInvalidated);
    CHECK(!add(t, counter, 2) && fetch(t, counter) == 2);
}

TEST(an_allocation_is_fine_outside_capture_or_in_a_relaxed_one) {
    void *before = NULL, *during = NULL;
    CHECK(!cudaMalloc(&before, 4));
    CHECK(!cudaStreamBeginCapture(t->queue->stream, cudaStreamCaptureModeRelaxed));
    CHECK(!cudaMalloc(&during, 4) && !end_capture(t));
    CHECK((uintptr_t)before % 256 == 0 && !cudaFree(before) && !cudaFree(during));
}

TEST(a_wait_during_capture_invalidates_it) {
    cudaStream_t stream = t->queue->stream;
    CHECK(!cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    CHECK(cudaStreamSynchronize(stream) == cudaErrorStreamCaptureUnsupported);
    CHECK(end_capture(t) == cudaErrorStreamCaptureInvalidated);

    cudaEvent_t event;
    CHECK(!cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    CHECK(!cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    CHECK(!cudaEventRecord(event, stream) && cudaEventSynchronize(event) == cudaErrorCapturedEvent);
    CHECK(end_capture(t) == cudaErrorStreamCaptureInvalidated && !cudaEventDestroy(event));
}

TEST(launch_limits_are_enforced) {
    cudaStream_t stream = t->queue->stream;
    Probe probe = {test_buffer(t, NULL, 8192), NULL, 0};
    CHECK(!probe_launch(stream, add_n, 1, 256, 0, probe));
    CHECK(probe_launch(stream, add_n, 1, 257, 0, probe) != cudaSuccess); // its launch bound
    CHECK(!probe_launch(stream, coordinates, 1, 1024, 0, probe));
    CHECK(probe_launch(stream, coordinates, 1, 1025, 0, probe) != cudaSuccess);
    CHECK(probe_launch(stream, coordinates, 0, 1, 0, probe) != cudaSuccess);
    CHECK(probe_launch(stream, coordinates, 1u << 31, 1, 0, probe) != cudaSuccess);
}

TEST(shared_memory_past_48_kib_needs_opting_in) {
    cudaStream_t stream = t->queue->stream;
    Probe probe = {test_buffer(t, NULL, 4), NULL, 0};
    const void *function = probe_address(read_shared);
    const enum cudaFuncAttribute limit = cudaFuncAttributeMaxDynamicSharedMemorySize;
    int most = t->queue->device->scratch_per_team;
    CHECK(!probe_launch(stream, read_shared, 1, 1, 48 << 10, probe));
    CHECK(probe_launch(stream, read_shared, 1, 1, (48 << 10) + 1, probe) != cudaSuccess);
    CHECK(cudaFuncSetAttribute(function, limit, most + 1) == cudaErrorInvalidValue);
    CHECK(!cudaFuncSetAttribute(function, limit, most));
    CHECK(!probe_launch(stream, read_shared, 1, 1, most, probe));
    CHECK(probe_launch(stream, write_shared, 1, 1, most, probe) != cudaSuccess);
}
