// Planted faults of memory are caught, and their correct variants pass.
#include "tests/emulator/checks/child.h"
#include "tests/emulator/checks/probe.h"

#ifdef __SANITIZE_ADDRESS__
#define NEAR_MISS "AddressSanitizer"
#else
#define NEAR_MISS "out of bounds"
#endif

// Returns the first of `floats` floats that the kernel was given to write.
static float run(Test *t, ProbeKernel *kernel, int floats, const void *in, int32_t n) {
    Probe probe = {test_buffer(t, NULL, floats * sizeof(float)), in, n};
    t->failed |= probe_launch(t->queue->stream, kernel, 1, kernel == read_rows ? 32 : 1,
                              floats * sizeof(float), probe) != cudaSuccess;
    return *(float *)test_fetch(t, probe.out, sizeof(float));
}

TEST(the_host_cannot_touch_device_memory) {
    float *memory = test_buffer(t, &(float){3}, sizeof(float));
    CHECK(run(t, read_global, 1, memory, 0) == 3);
    CHECK_CAUGHT("the host touched device memory", *(volatile float *)memory);
    CHECK_CAUGHT("the host touched device memory", *(volatile float *)memory = 1);
    CHECK_CAUGHT("the host touched device memory", *(volatile float *)test_buffer(t, NULL, 4));
}

TEST(a_kernel_cannot_follow_a_host_pointer_unless_it_is_pinned) {
    float *pinned = probe_pinned_memory(sizeof(float)), on_stack = 1;
    *pinned = 3;
    CHECK(run(t, read_global, 1, pinned, 0) == 3 && !cudaFreeHost(pinned));
    CHECK_PASSES(run(t, write_global, 1, &on_stack, 0)); // carried, but not followed
    CHECK_CAUGHT("pointer to host memory", run(t, read_global, 1, &on_stack, 0));
#ifndef __SANITIZE_ADDRESS__
    CHECK_CAUGHT("pointer to host memory", run(t, read_global, 1, test_allocate(t, 4), 0));
#endif
    CHECK_CAUGHT("illegal address", run(t, read_global, 1, NULL, 4));
}

TEST(fresh_memory_is_nan) {
    CHECK(isnan(run(t, read_global, 1, test_buffer(t, NULL, 40), 9)));
    CHECK(isnan(run(t, read_shared, 10, NULL, 9)));
}

TEST(device_memory_has_bounds) {
    const float *in = test_buffer(t, NULL, 256);
    CHECK_PASSES(run(t, read_global, 1, in, 63), run(t, write_global, 5, NULL, 4));
    CHECK_CAUGHT("out of bounds in device memory: byte 256 of 256", run(t, read_global, 1, in, 64));
    CHECK_CAUGHT("out of bounds in device memory", run(t, read_global, 1, in, -100000));
    CHECK_CAUGHT(NEAR_MISS, run(t, write_global, 5, NULL, 5));
    CHECK_CAUGHT(NEAR_MISS, run(t, write_global, 5, NULL, -1));
}

TEST(freed_memory_is_gone) {
    void *memory = probe_device_memory(4);
    CHECK(!cudaFree(memory) && cudaFree(memory) == cudaErrorInvalidValue);
    CHECK_CAUGHT("use after free of device memory", run(t, read_global, 1, memory, 0));
}

TEST(shared_memory_has_bounds) {
    CHECK_PASSES(run(t, read_shared, 8, NULL, 7), run(t, write_shared, 5, NULL, 4));
    CHECK_CAUGHT("out of bounds in shared memory", run(t, read_shared, 8, NULL, 8));
    CHECK_CAUGHT(NEAR_MISS, run(t, write_shared, 5, NULL, 5));
    CHECK_CAUGHT(NEAR_MISS, run(t, write_shared, 5, NULL, -1));
}

TEST(vectors_must_be_aligned) {
    const float *in = test_buffer(t, test_random(t, 8, 1, 1), 32);
    CHECK(run(t, read_vector, 4, in, 16) == test_random(t, 8, 1, 1)[4]);
    CHECK_CAUGHT("misaligned address", run(t, read_vector, 4, in, 8));
}

TEST(matrix_rows_must_be_aligned_and_in_shared_memory) {
    CHECK_PASSES(run(t, read_rows, 132, NULL, 16));
    CHECK_CAUGHT("misaligned address in shared memory: ldmatrix", run(t, read_rows, 132, NULL, 8));
    CHECK_CAUGHT("out of bounds in shared memory: ldmatrix", run(t, read_rows, 132, NULL, 32));
    CHECK_CAUGHT("out of bounds in shared memory: ldmatrix", run(t, read_rows, 132, NULL, -16));
}

TEST(a_stack_has_bounds) {
    CHECK_PASSES(run(t, recurse, 1, NULL, 100));
    CHECK_CAUGHT("out of bounds in a thread's stack", run(t, recurse, 1, NULL, 100000));
}
