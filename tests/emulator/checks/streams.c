// What the runtime's manual promises of several streams, and what queue_follow makes of it.
#include "tests/emulator/checks/probe.h"
#include "tests/support/harness.h"

static cudaError_t add(cudaStream_t stream, int32_t *counter, int32_t n) {
    return probe_launch(stream, add_n, 1, 1, 0, (Probe){counter, NULL, n});
}

static cudaError_t copy(cudaStream_t stream, int32_t *to, const int32_t *from) {
    return cudaMemcpyAsync(to, from, sizeof *to, cudaMemcpyDeviceToDevice, stream);
}

static int32_t *new_counters(Test *t, size_t count) {
    return test_buffer(t, test_allocate(t, count * sizeof(int32_t)), count * sizeof(int32_t));
}

TEST(a_priority_is_clamped_to_the_range) {
    int least = 1, greatest = 1, priority = 1;
    cudaStream_t stream;
    CHECK(!cudaDeviceGetStreamPriorityRange(&least, &greatest) && greatest < least);
    CHECK(!cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, greatest - 100));
    CHECK(!cudaStreamGetPriority(stream, &priority) && priority == greatest);
    CHECK(!cudaStreamDestroy(stream));
}

// Were the wait for the second record, each stream would wait for the other.
TEST(a_wait_is_for_the_latest_record_at_the_time_of_the_call) {
    int32_t *counters = new_counters(t, 2);
    cudaStream_t stream = t->queue->stream, other;
    cudaEvent_t event, copied;
    CHECK(!cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
    CHECK(!cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    CHECK(!cudaEventCreateWithFlags(&copied, cudaEventDisableTiming));
    CHECK(!cudaStreamWaitEvent(stream, event, 0)); // never recorded, so there is nothing to await
    CHECK(!add(other, counters, 1) && !cudaEventRecord(event, other));
    CHECK(!add(other, counters, 10) && !cudaEventRecord(event, other));
    CHECK(!cudaStreamWaitEvent(stream, event, 0) && !copy(stream, counters + 1, counters));
    CHECK(!cudaEventRecord(copied, stream) && !cudaStreamWaitEvent(other, copied, 0));
    CHECK(!add(other, counters, 100) && !cudaEventRecord(event, other));
    CHECK(!cudaEventDestroy(event) && !cudaEventDestroy(copied) && !cudaStreamSynchronize(other));
    const int32_t *seen = test_fetch(t, counters, 2 * sizeof *counters);
    CHECK(seen[0] == 111 && seen[1] == 11 && !cudaStreamDestroy(other));
}

TEST(a_capture_cannot_wait_for_an_event_outside_it) {
    cudaStream_t stream = t->queue->stream, other;
    cudaEvent_t event;
    cudaGraph_t graph = NULL;
    CHECK(!cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
    CHECK(!cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    CHECK(!add(other, new_counters(t, 1), 1) && !cudaEventRecord(event, other));
    CHECK(!cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    CHECK(cudaStreamWaitEvent(stream, event, 0) == cudaErrorStreamCaptureIsolation);
    CHECK(cudaStreamEndCapture(stream, &graph) == cudaErrorStreamCaptureInvalidated);
    CHECK(!cudaStreamSynchronize(other) && !cudaEventDestroy(event) && !cudaStreamDestroy(other));
}

TEST(queues_that_follow_each_other_take_turns) {
    CHECK(probe_relay(t->queue, true, true) == RELAY_ROUNDS);
}
