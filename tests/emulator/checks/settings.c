// The environment variables. Only child processes call the emulator, so each reads them afresh.
#include <cublas_v2.h>
#include <stdio.h>

#include "kernels/device/library.h"
#include "tests/emulator/checks/child.h"
#include "tests/emulator/checks/probe.h"

enum { BLOCKS = 12, LANES = 128, THREADS = BLOCKS * LANES };

static void run(Test *t, ProbeKernel *kernel, unsigned blocks, unsigned lanes, void *out) {
    CHECK(!probe_launch(NULL, kernel, blocks, lanes, 0, (Probe){out, NULL, 0}));
    CHECK(!cudaStreamSynchronize(NULL));
}

static const int32_t *list_turns(Test *t) {
    int32_t *out = probe_pinned_memory((1 + THREADS) * sizeof *out);
    run(t, turns, BLOCKS, LANES, out);
    return out + 1;
}

static void check_straight(Test *t, int first, int step) {
    const int32_t *order = list_turns(t);
    for (int i = 0; i < THREADS; i++) CHECK(order[i] == first + step * i);
}

TEST(threads_run_forward_or_in_reverse) {
    CHECK_PASSES(SET("ORDER", "forward"), check_straight(t, 0, 1));
    CHECK_PASSES(SET("ORDER", "reverse"), check_straight(t, THREADS - 1, -1));
}

// Over some launches, each block, warp and lane is the first to run.
static void check_shuffled(Test *t) {
    uint32_t blocks = 0, warps = 0, lanes = 0;
    for (int launch = 0; launch < 500; launch++) {
        const int32_t *order = list_turns(t);
        bool seen[THREADS] = {0};
        for (int i = 0; i < THREADS; i++) seen[order[i]] = true;
        CHECK(!memchr(seen, false, sizeof seen));
        blocks |= 1u << order[0] / LANES;
        warps |= 1u << order[0] % LANES / 32;
        lanes |= 1u << order[0] % 32;
    }
    CHECK(blocks == 0xfff && warps == 0xf && lanes == 0xffffffff);
}

TEST(the_default_order_is_shuffled) { CHECK_PASSES(SET("ORDER", ""), check_shuffled(t)); }

// The child reports the order as its message.
static void print_turns(Test *t, const char *seed) {
    SET("ORDER", "shuffled"), SET("SEED", seed);
    const int32_t *order = list_turns(t);
    for (int i = 0; i < THREADS; i++) fprintf(stderr, "%d ", order[i]);
    child_exit(t);
}

TEST(the_seed_fixes_the_order) {
    const char *seeds[] = {"1", "1", "2"};
    Child children[3];
    for (int i = 0; i < 3; i++) {
        if (child_start(&children[i])) print_turns(t, seeds[i]);
        CHECK(children[i].status == 0);
    }
    CHECK(strcmp(children[0].errors, children[1].errors) == 0);
    CHECK(strcmp(children[0].errors, children[2].errors) != 0);
}

static void check_before_waiting(Test *t, int32_t expected) {
    int32_t *counter = probe_pinned_memory(sizeof *counter);
    CHECK(!probe_launch(NULL, add_n, 1, 1, 0, (Probe){counter, NULL, 1}) && *counter == expected);
}

TEST(work_can_run_at_once) {
    CHECK_PASSES(SET("EAGER", "0"), check_before_waiting(t, 0));
    CHECK_PASSES(SET("EAGER", "1"), check_before_waiting(t, 1));
}

static void check_device(Test *t, int capability, size_t shared_bytes, int processors) {
    struct cudaDeviceProp device;
    CHECK(!cudaGetDeviceProperties(&device, 0) && strstr(device.name, "emulator"));
    CHECK(10 * device.major + device.minor == capability);
    CHECK(device.sharedMemPerBlockOptin == shared_bytes);
    CHECK(device.multiProcessorCount == processors);
}

TEST(the_device_is_as_asked) {
    CHECK_PASSES(SET("CAPABILITY", ""), SET("PROCESSORS", ""), check_device(t, 90, 232448, 2));
    CHECK_PASSES(SET("CAPABILITY", "80"), SET("PROCESSORS", "5"), check_device(t, 80, 166912, 5));
    CHECK_PASSES(SET("CAPABILITY", "75"), SET("PROCESSORS", "1"), check_device(t, 75, 65536, 1));
    CHECK_PASSES(SET("CAPABILITY", "89"), SET("PROCESSORS", "3"), check_device(t, 89, 101376, 3));
    CHECK_PASSES(SET("CAPABILITY", "90"), SET("SHARED_KIB", "99"), SET("PROCESSORS", "3"),
                 check_device(t, 90, 101376, 3));
}

TEST(sm_75_has_no_tensor_kernels) {
    CHECK_PASSES(SET("CAPABILITY", "80"), run(t, mma_after_exit, 1, 32, NULL));
    CHECK_CAUGHT("needs sm_80", SET("CAPABILITY", "75"), run(t, mma_after_exit, 1, 32, NULL));
}

static void check_opening(Test *t, const char *refusal) {
    Device device;
    if (refusal) CHECK_REFUSED(device_open(&device, "cuda", 1, &t->error), refusal);
    CHECK_OK(device_open(&device, "auto", 1, &t->error));
    CHECK(device.is_gpu == !refusal && (!refusal || strstr(device.reason, refusal)));
    device_close(&device);
}

#define SET_CODE(code) SET("CAPABILITY", "90"), SET("CODE", code)

TEST(a_gpu_is_refused_where_the_build_would_fail_on_it) {
    CHECK_CAUGHT("needs sm_80", SET_CODE("75"), run(t, mma_after_exit, 1, 32, NULL));
    CHECK_PASSES(SET_CODE("75"), check_opening(t, "gives it code for sm_75"));
    CHECK_CAUGHT("is for sm_100", SET_CODE("100"), run(t, mma_after_exit, 1, 32, NULL));
    CHECK_PASSES(SET_CODE("100"), check_opening(t, "cannot load this build's code"));
    CHECK_PASSES(SET_CODE("80"), check_opening(t, NULL));
}

static void check_one_mib(Test *t) {
    size_t available = 0, total = 0;
    void *first = probe_device_memory(768 << 10), *second = NULL;
    CHECK(!cudaMemGetInfo(&available, &total) && available == 256 << 10 && total == 1 << 20);
    CHECK(cudaMalloc(&second, 512 << 10) == cudaErrorMemoryAllocation);
    CHECK(!cudaFree(first) && !cudaMalloc(&second, 512 << 10));
}

TEST(memory_runs_out) { CHECK_PASSES(SET("MEMORY_MIB", "1"), check_one_mib(t)); }

static void check_cublas(Test *t, bool installed) {
    const char *file = "libcublas.so." QUOTE(CUBLAS_VER_MAJOR);
    CHECK((library_open(file, NULL, 0, &t->error) != NULL) == installed);
    CHECK(library_open("libm.so.6", &(LibrarySymbol){"cos", &(void *){NULL}}, 1, &t->error));
}

TEST(cublas_can_be_absent) {
    CHECK_PASSES(SET("CUBLAS", "1"), check_cublas(t, true));
    CHECK_PASSES(SET("CUBLAS", "0"), check_cublas(t, false));
}

TEST(a_bad_value_is_named) {
    CHECK_CAUGHT("ORDER is 'random'", SET("ORDER", "random"), cudaSetDevice(0));
    CHECK_CAUGHT("EXECUTE is 'sass'", SET("EXECUTE", "sass"), cudaSetDevice(0));
    CHECK_CAUGHT("CAPABILITY is '8.0'", SET("CAPABILITY", "8.0"), cudaSetDevice(0));
    CHECK_CAUGHT("MEMORY_MIB is '1G'", SET("MEMORY_MIB", "1G"), cudaSetDevice(0));
}
