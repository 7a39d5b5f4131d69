// The stack of a GPU's threads: what PTX shows of it, and what a fault says of it.
#include "kernels/device/ptx.h"
#include "tests/support/harness.h"

#define DECLARE(name) ".func (.param .b32 func_retval0) " name "\n(\n.param .b64 p\n)\n;\n"
#define FRAME(bytes) "{\n\t.local .align 4 .b8 \t__local_depot0[" #bytes "];\n"
#define FUNCTION(name, bytes, body)                                                                \
    ".func (.param .b32 func_retval0) " name "(\n.param .b64 p\n)\n" FRAME(bytes) body "ret;\n}\n"
#define KERNEL(name, bytes, body) ".visible .entry " name "()\n" FRAME(bytes) body "ret;\n}\n"
#define CALL(name) "{ // callseq 0\ncall.uni (retval0), \n" name ", \n(\nparam0\n);\n}\n"
#define CALL_POINTER "call (retval0), \n%rd4, \n(\nparam0\n)\n, prototype_0;\n"

static bool finds(Test *t, const char *ptx, int64_t bytes, const char *recursive) {
    ThreadStack stack;
    return ptx_stack(ptx, (const char *const[]){"draw", NULL}, &stack, &t->error) &&
           stack.bytes == bytes && strcmp(stack.recursive, recursive) == 0;
}

TEST(frames_add_up_along_the_deepest_chain) {
    CHECK(finds(t,
                FUNCTION("_Z4leafv", 100, "// call _Z4leafv\nld.local.u32 %r1, [%rd1+8];\n")
                    FUNCTION("_Z4leftv", 20, CALL("_Z4leafv"))
                        FUNCTION("_Z5rightv", 30, CALL("_Z4leafv") CALL("vprintf")) KERNEL(
                            "step", 4, CALL("_Z4leftv") CALL("_Z5rightv")) KERNEL("draw", 9000, ""),
                134, ""));
}

TEST(recursion_is_named) {
    CHECK(finds(t, FUNCTION("_Z4fillPi", 8, CALL("_Z4fillPi")) KERNEL("step", 4, CALL("_Z4fillPi")),
                12, "fill"));
    CHECK(finds(t,
                DECLARE("_ZN5_unit3oddEi") FUNCTION("_Z4eveni", 0, CALL("_ZN5_unit3oddEi"))
                    FUNCTION("_ZN5_unit3oddEi", 0, CALL("_Z4eveni"))
                        KERNEL("draw", 0, CALL("_ZN5_unit3oddEi")),
                0, "odd"));
}

TEST(a_pointer_reaches_the_functions_whose_address_is_taken) {
#define TABLE_AND_KERNEL ".global .u64 table[1] = {_Z4turnv};\n" KERNEL("step", 0, CALL_POINTER)
    CHECK(finds(t, FUNCTION("_Z4turnv", 8, "") FUNCTION("_Z5otherv", 99, "") TABLE_AND_KERNEL, 8,
                ""));
    CHECK(finds(t, FUNCTION("_Z4turnv", 8, CALL_POINTER) TABLE_AND_KERNEL, 8, "turn"));
}

// The message of a wait that fails with this error of CUDA's.
static const char *fail_wait(Test *t, Device *device, int cuda_error) {
    Queue queue;
    if (!queue_open(&queue, device, &t->error)) return "";
    emulator_set_sticky_error(cuda_error);
    bool ok = queue_wait(&queue, &t->error);
    emulator_set_sticky_error(0);
    queue_close(&queue);
    return ok ? "" : t->error.message;
}

TEST(a_fault_names_the_recursion) {
    SKIP_UNLESS(emulator_set_sticky_error && t->queue->device->is_gpu);
    Device device = *t->queue->device, later;
    const char *plain = fail_wait(t, &device, CUDA_ILLEGAL_ADDRESS);
    CHECK(strstr(plain, "illegal memory access") && !strstr(plain, "recursion"));
    CHECK_OK(device_reserve_stack(&device, &(ThreadStack){20480, "carve"}, &t->error));
    CHECK(strstr(fail_wait(t, &device, CUDA_ILLEGAL_ADDRESS),
                 "recursion in 'carve' went deeper than a thread's stack of 20480 bytes"));
    CHECK(!strstr(fail_wait(t, &device, CUDA_INVALID_VALUE), "recursion"));

    // The first device knows nothing of that limit, and does not lower it.
    Device first = *t->queue->device;
    CHECK_OK(device_reserve_stack(&first, &(ThreadStack){.bytes = 2048}, &t->error));
    CHECK_OK(device_open(&later, "cuda", 1, &t->error));
    CHECK(later.stack.bytes == 20480);
}
