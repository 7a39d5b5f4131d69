// Several GPUs, and which processes may use them. Only child processes call the emulator.
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/emulator/checks/child.h"
#include "tests/emulator/checks/probe.h"

#define SHOW(list) setenv("CUDA_VISIBLE_DEVICES", list, 1)

static void check_count(Test *t, int expected) {
    int count = 0;
    void *memory = NULL;
    cudaError_t status = expected ? cudaSuccess : cudaErrorNoDevice;
    CHECK(cudaGetDeviceCount(&count) == status && cudaMalloc(&memory, 4) == status);
    CHECK(count == expected && cudaSetDevice(count) != cudaSuccess);
}

static void write_from(Test *t, int device) {
    void *memory = probe_device_memory(4);
    CHECK(!cudaSetDevice(device));
    CHECK(!probe_launch(NULL, write_global, 1, 1, 0, (Probe){memory, NULL, 0}));
    CHECK(!cudaStreamSynchronize(NULL));
}

TEST(devices_are_counted_and_separate) {
    CHECK_PASSES(SET("DEVICES", ""), check_count(t, 4));
    CHECK_PASSES(SET("DEVICES", "0"), check_count(t, 0));
    CHECK_PASSES(SET("DEVICES", "2"), check_count(t, 2), write_from(t, 0));
    CHECK_CAUGHT("another GPU's device memory", SET("DEVICES", "2"), write_from(t, 1));
}

TEST(the_visible_list_ends_at_its_first_invalid_index) {
    SET("DEVICES", "4");
    CHECK_PASSES(SHOW("3,1,0"), check_count(t, 3));
    CHECK_PASSES(SHOW("0,2,-1,1"), check_count(t, 2));
    CHECK_PASSES(SHOW("1,4,2"), check_count(t, 1));
    CHECK_PASSES(SHOW("1,1,2"), check_count(t, 1));
    CHECK_PASSES(SHOW("none,0"), check_count(t, 0));
    CHECK_PASSES(SHOW(""), check_count(t, 0));
}

enum { UUID_DIGITS = 32 };

// The child reports them as its message.
static void print_uuids(Test *t, const char *list) {
    struct cudaDeviceProp device;
    SET("DEVICES", "4"), SHOW(list);
    for (int index = 0; !cudaGetDeviceProperties(&device, index); index++)
        for (int i = 0; i < 16; i++) fprintf(stderr, "%02x", (uint8_t)device.uuid.bytes[i]);
    child_exit(t);
}

TEST(a_uuid_follows_its_gpu) {
    Child all, some;
    if (child_start(&all)) print_uuids(t, "0,1,2,3");
    if (child_start(&some)) print_uuids(t, "3,1");
    CHECK(strlen(all.errors) == 4 * UUID_DIGITS && strlen(some.errors) == 2 * UUID_DIGITS);
    for (int i = 0; i < 2; i++)
        for (int gpu = 0; gpu < 4; gpu++)
            CHECK(!memcmp(some.errors + i * UUID_DIGITS, all.errors + gpu * UUID_DIGITS,
                          UUID_DIGITS) == (gpu == 3 - 2 * i));
}

static void check_calls(Test *t, cudaError_t expected) {
    int count = 0;
    void *memory = NULL;
    CHECK(cudaGetDeviceCount(&count) == expected && cudaSetDevice(0) == expected);
    CHECK(cudaMalloc(&memory, 4) == expected && cudaStreamSynchronize(NULL) == expected);
}

// With a plain fork, since child_start asks the emulator to overlook its own.
static void check_after_fork(Test *t, cudaError_t expected) {
    pid_t pid = fork();
    if (pid == 0) check_calls(t, expected), child_exit(t);
    int status = -1;
    CHECK(waitpid(pid, &status, 0) == pid && status == 0);
    check_calls(t, cudaSuccess);
}

TEST(a_process_forked_after_the_start_cannot_use_cuda) {
    const cudaError_t refused = cudaErrorInitializationError;
    int number = 0;
    CHECK_PASSES(check_after_fork(t, cudaSuccess));
    CHECK_PASSES(cudaGetDeviceCount(&number), check_after_fork(t, refused));
    CHECK_PASSES(cudaDriverGetVersion(&number), check_after_fork(t, refused));
}
