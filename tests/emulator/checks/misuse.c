// Host code that a GPU might forgive, by luck of timing or layout, fails here.
#include "kernels/device/blas.h"
#include "tests/emulator/checks/child.h"
#include "tests/emulator/checks/probe.h"

static cudaError_t add(cudaStream_t stream, void *counter, int32_t n) {
    return probe_launch(stream, add_n, 1, 1, 0, (Probe){counter, NULL, n});
}

TEST(work_runs_only_as_far_as_the_host_waits) {
    int32_t *counter = probe_pinned_memory(sizeof *counter);
    cudaStream_t stream = t->queue->stream, other;
    cudaEvent_t event;
    CHECK(!cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
    CHECK(!cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    CHECK(!add(other, counter, 100) && !add(stream, counter, 1) && !cudaEventRecord(event, stream));
    CHECK(!add(stream, counter, 10) && *counter == 0);
    CHECK(!cudaEventSynchronize(event) && *counter == 1);
    CHECK(!cudaStreamSynchronize(stream) && *counter == 11);
    CHECK(!cudaEventRecord(event, other) && cudaEventQuery(event) == cudaErrorNotReady);
    CHECK(cudaEventQuery(event) == cudaSuccess && *counter == 111);
    CHECK(!cudaEventDestroy(event) && !cudaStreamDestroy(other) && !cudaFreeHost(counter));
}

TEST(a_copy_arrives_only_after_a_wait) {
    int32_t host = 0, *device = test_buffer(t, &(int32_t){7}, sizeof host);
    CHECK(!cudaMemcpyAsync(&host, device, sizeof host, cudaMemcpyDeviceToHost, t->queue->stream));
    CHECK(host == 0 && !cudaStreamSynchronize(t->queue->stream) && host == 7);
}

TEST(copies_keep_to_one_allocation_and_their_direction) {
    cudaStream_t stream = t->queue->stream;
    uint8_t *host = test_allocate(t, 16), *device = test_buffer(t, NULL, 10);
    CHECK(!cudaMemcpyAsync(device + 2, host, 8, cudaMemcpyHostToDevice, stream));
    CHECK(cudaMemcpyAsync(device + 2, host, 9, cudaMemcpyHostToDevice, stream) != cudaSuccess);
    CHECK(cudaMemcpyAsync(device + 2, host, 8, cudaMemcpyDeviceToHost, stream) != cudaSuccess);
    CHECK(cudaMemsetAsync(device, 0, 11, stream) && cudaMemsetAsync(host, 0, 1, stream));
    CHECK(cudaFreeHost(device) && cudaFree(device + 1));
}

TEST(destroyed_handles_are_refused) {
    cudaStream_t stream;
    cudaEvent_t event;
    CHECK(!cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) && !cudaStreamDestroy(stream));
    CHECK(add(stream, NULL, 0) == cudaErrorInvalidResourceHandle);
    CHECK(!cudaEventCreateWithFlags(&event, cudaEventDisableTiming) && !cudaEventDestroy(event));
    CHECK(cudaEventSynchronize(event) == cudaErrorInvalidResourceHandle);
}

static void multiply(Test *t, Gemm product) {
    Blas blas = {.workspace = test_buffer(t, NULL, BLAS_WORKSPACE_BYTES)};
    CHECK_OK(blas_open(&blas, t->queue, &t->error));
    blas_gemm(&blas, t->queue, &product);
    CHECK_OK(queue_wait(t->queue, &t->error));
}

TEST(cublas_takes_whole_separate_matrices_on_the_device) {
    float *a = test_buffer(t, NULL, 16), *c = test_buffer(t, NULL, 16);
    float *host = test_allocate(t, 16);
    CHECK_PASSES(multiply(t, (Gemm){c, a, a, 2, 2, 2, .a_transposed = false}));
    CHECK_CAUGHT("not within device", multiply(t, (Gemm){c, a, a, 2, 2, 3, .a_transposed = false}));
    CHECK_CAUGHT("not within device",
                 multiply(t, (Gemm){c, host, a, 2, 2, 2, .a_transposed = false}));
    CHECK_CAUGHT("overlaps", multiply(t, (Gemm){c, a, c, 2, 2, 2, .a_transposed = false}));
}
