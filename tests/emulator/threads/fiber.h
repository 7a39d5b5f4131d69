// Stacks that take turns on one host thread.
#ifndef TESTS_EMULATOR_THREADS_FIBER_H
#define TESTS_EMULATOR_THREADS_FIBER_H

#include <cstddef>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#endif

// For the emulator's code inside a kernel. Only the kernel's own accesses need checking.
#define EMULATOR_INLINE inline __attribute__((always_inline, no_sanitize("undefined")))

namespace emulator {

// The host thread's own stack is a fiber that starts as zeros.
struct Fiber {
    void *stack_pointer, *frame_pointer, *resume_at; // the assembly knows this order
    const void *stack;
    size_t stack_bytes;
};

// `entry` runs at the first switch to the fiber. It calls fiber_arrive first, and never returns.
void fiber_create(Fiber *fiber, void (*entry)());

#ifdef __SANITIZE_ADDRESS__
inline Fiber *fiber_left;

EMULATOR_INLINE void fiber_leave(void **saved, Fiber *from, const Fiber *to) {
    fiber_left = from;
    __sanitizer_start_switch_fiber(saved, to->stack, to->stack_bytes);
}

// This is also how the bounds of the host's stack become known.
EMULATOR_INLINE void fiber_arrive(void *saved) {
    __sanitizer_finish_switch_fiber(saved, &fiber_left->stack, &fiber_left->stack_bytes);
}
#else
EMULATOR_INLINE void fiber_leave(void **, Fiber *, const Fiber *) {}
EMULATOR_INLINE void fiber_arrive(void *) {}
#endif

// Every register is declared lost, so the compiler saves just the live ones. The switch is a jump
// at each place of use: a called function would mispredict its return every time.
EMULATOR_INLINE void fiber_switch(Fiber *from, Fiber *to) {
    void *saved = nullptr;
    fiber_leave(&saved, from, to);
#if defined(__x86_64__)
    asm volatile("lea 1f(%%rip), %%rax\n"
                 "mov %%rsp, 0(%0)\n"
                 "mov %%rbp, 8(%0)\n"
                 "mov %%rax, 16(%0)\n"
                 "mov 0(%1), %%rsp\n"
                 "mov 8(%1), %%rbp\n"
                 "jmp *16(%1)\n"
                 "1:"
                 : "+D"(from), "+S"(to)
                 :
                 : "rax", "rbx", "rcx", "rdx", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15",
                   "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9",
                   "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15",
#ifdef __AVX512F__
                   "xmm16", "xmm17", "xmm18", "xmm19", "xmm20", "xmm21", "xmm22", "xmm23", "xmm24",
                   "xmm25", "xmm26", "xmm27", "xmm28", "xmm29", "xmm30", "xmm31", "k0", "k1", "k2",
                   "k3", "k4", "k5", "k6", "k7",
#endif
#ifdef __APX_F__
                   "r16", "r17", "r18", "r19", "r20", "r21", "r22", "r23", "r24", "r25", "r26",
                   "r27", "r28", "r29", "r30", "r31",
#endif
                   "cc", "memory");
#elif defined(__aarch64__)
    register Fiber *x0 asm("x0") = from;
    register Fiber *x1 asm("x1") = to;
    asm volatile("mov x2, sp\n"
                 "adr x3, 1f\n"
                 "stp x2, x29, [%0]\n"
                 "str x3, [%0, 16]\n"
                 "ldp x2, x29, [%1]\n"
                 "ldr x16, [%1, 16]\n"
                 "mov sp, x2\n"
                 "br x16\n"
                 "1: hint 36" // a landing pad, where branch targets are checked
                 : "+r"(x0), "+r"(x1)
                 :
                 : "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12", "x13",
                   "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21", "x22", "x23", "x24",
                   "x25", "x26", "x27", "x28", "x30", "v0", "v1", "v2", "v3", "v4", "v5", "v6",
                   "v7", "v8", "v9", "v10", "v11", "v12", "v13", "v14", "v15", "v16", "v17", "v18",
                   "v19", "v20", "v21", "v22", "v23", "v24", "v25", "v26", "v27", "v28", "v29",
                   "v30", "v31",
#ifdef __ARM_FEATURE_SVE
                   "p0", "p1", "p2", "p3", "p4", "p5", "p6", "p7", "p8", "p9", "p10", "p11", "p12",
                   "p13", "p14", "p15",
#endif
                   "cc", "memory");
#else
#error "The emulator runs on x86-64 and AArch64"
#endif
    fiber_arrive(saved);
}

} // namespace emulator

#endif
