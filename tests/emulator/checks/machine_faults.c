// Faults planted in machine code are reported, and their correct variants pass.
#include "tests/emulator/checks/child.h"
#include "tests/emulator/checks/probe.h"

enum { LANES = 128, BYTES = LANES * sizeof(float) };

static void launch(Test *t, ProbeKernel *kernel, unsigned blocks, unsigned lanes, Probe probe) {
    probe.out = test_buffer(t, (float[LANES]){0}, BYTES);
    t->failed |= probe_launch(t->queue->stream, kernel, blocks, lanes, BYTES, probe) != cudaSuccess;
    test_fetch(t, probe.out, BYTES);
}

static void run(Test *t, ProbeKernel *kernel, const void *in, int32_t n) {
    launch(t, kernel, 1, 1, (Probe){NULL, in, n});
}

static void check_fault(Test *t, ProbeKernel *kernel, unsigned blocks, const char *report) {
    CHECK_PASSES(launch(t, kernel, blocks, LANES, (Probe){.n = 0}));
    CHECK_CAUGHT(report, launch(t, kernel, blocks, LANES, (Probe){.n = 1}));
}

TEST(an_unknown_opcode_is_named) {
    check_fault(t, signal_profiler, 1, "unknown instruction");
    check_fault(t, signal_profiler, 1, "PMTRIG");
}

TEST(an_access_must_be_aligned) {
    const float *in = test_buffer(t, (float[8]){0}, 32);
    CHECK_PASSES(run(t, read_vector, in, 16));
    CHECK_CAUGHT("misaligned address in device memory: byte 8", run(t, read_vector, in, 8));
}

TEST(memory_has_exact_bounds) {
    const float *in = test_buffer(t, (float[5]){0}, 20);
    CHECK_PASSES(run(t, read_global, in, 4), run(t, write_global, NULL, LANES - 1));
    CHECK_CAUGHT("out of bounds in device memory: byte 20 of 20", run(t, read_global, in, 5));
    CHECK_CAUGHT("out of bounds in device memory: byte -4 of 20", run(t, read_global, in, -1));
    CHECK_CAUGHT("out of bounds in device memory", run(t, write_global, NULL, LANES));
    CHECK_CAUGHT("out of bounds in shared memory", run(t, read_shared, NULL, LANES));
    CHECK_CAUGHT("illegal address", run(t, read_global, NULL, 4));
}

// Each level of `recurse` takes a little over 1 KiB.
TEST(a_stack_has_the_size_that_was_set) {
    CHECK_PASSES(cudaDeviceSetLimit(cudaLimitStackSize, 8 << 10), run(t, recurse, NULL, 5));
    CHECK_CAUGHT("out of bounds in a thread's stack", run(t, recurse, NULL, 5));
}

TEST(memory_must_be_written_before_it_is_read) {
    float *in = test_buffer(t, NULL, 8);
    CHECK(!cudaMemsetAsync(in, 0, 4, t->queue->stream));
    CHECK_PASSES(run(t, read_global, in, 0));
    CHECK_CAUGHT("a read of unwritten device memory: byte 4 of 8", run(t, read_global, in, 1));
    CHECK_CAUGHT("a read of unwritten shared memory", run(t, read_shared, NULL, 3));
}

TEST(warps_race_in_shared_memory) { check_fault(t, swap_in_shared, 1, "race in shared memory"); }
TEST(warps_race_in_global_memory) { check_fault(t, swap_in_global, 1, "race in device memory"); }
TEST(lanes_race_while_they_are_apart) { check_fault(t, read_while_apart, 1, "race in device"); }
TEST(blocks_race) { check_fault(t, count_in_blocks, 2, "thread 0 of another block"); }

TEST(a_shuffle_needs_its_source) { check_fault(t, shuffle_after_exit, 1, "missing lane"); }
TEST(mma_needs_every_lane) { check_fault(t, mma_after_exit, 1, "missing lane"); }
TEST(a_barrier_needs_every_thread) { check_fault(t, barrier_after_exit, 1, "divergent barrier"); }
TEST(a_spin_is_reported) { check_fault(t, spin_on_flag, 1, "spins on an atomic"); }

TEST(a_report_names_the_kernel_and_the_line) {
    check_fault(t, count_in_blocks, 2, "in count_in_blocks");
    check_fault(t, count_in_blocks, 2, "tests/emulator/checks/planted.cu:");
}
