#include "tests/emulator/fault.h"

#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/emulator/region.h"
#include "tests/emulator/threads/block.h"

namespace emulator {

void fault(const char *format, ...) {
    fflush(stdout);
    va_list arguments;
    va_start(arguments, format);
    fputs("emulator: ", stderr);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    if (block.kernel) {
        fprintf(stderr, "\n  in %s, block (%u, %u, %u)", block.kernel->name, block.index.x,
                block.index.y, block.index.z);
        if (running != &scheduler)
            fprintf(stderr, ", thread (%u, %u, %u)", running->index.x, running->index.y,
                    running->index.z);
    }
    fputs("\n", stderr);
    abort();
}

bool is_host_address(uintptr_t word) {
    if (word < HOST_POINTER_BIT || word >= 4 * HOST_POINTER_BIT || region_around(word))
        return false;
#ifdef __SANITIZE_ADDRESS__
    // The sanitizer's heap is made of pieces that start at multiples of 2^32, so two sizes side by
    // side can spell an address in it. Only stacks and mappings, which lie above it, are caught.
    if (word >> 40 < 0x70) return false;
#endif
    // The system reads a path from the address, and says so if it cannot.
    return syscall(SYS_faccessat, AT_FDCWD, word, F_OK) == 0 || errno != EFAULT;
}

static struct sigaction earlier_handler;

static void explain_signal(int signal, siginfo_t *information, void *) {
    auto address = (uintptr_t)information->si_addr;
    if (const Region *region = region_around(address)) {
        auto offset = (ptrdiff_t)(address - (uintptr_t)region->data);
        const char *what = "the host touched";
        if (region->released) what = "use after free of";
        else if (offset < 0 || offset >= (ptrdiff_t)region->bytes) what = "out of bounds in";
        else if (block.kernel) what = "a kernel touched another GPU's";
        fault("%s %s: byte %td of %zu", what, region->kind, offset, region->bytes);
    }
    if (block.kernel && is_host_address(address ^ HOST_POINTER_BIT))
        fault("a kernel followed a pointer to host memory in its arguments");
    if (block.kernel) fault("illegal address %p", information->si_addr);
    // Not ours: the instruction faults again, under the handler that was there before.
    sigaction(signal, &earlier_handler, nullptr);
}

void fault_catch_signals() {
    static thread_local bool has_stack;
    if (has_stack) return;
    has_stack = true;
    // A fiber that overflows its stack leaves the handler none.
    static thread_local char spare[64 << 10];
    stack_t stack = {};
    sigaltstack(nullptr, &stack);
    if (stack.ss_flags & SS_DISABLE) {
        stack = {spare, 0, sizeof spare};
        sigaltstack(&stack, nullptr);
    }

    static bool installed;
    if (installed) return;
    installed = true;
    struct sigaction action = {};
    action.sa_sigaction = explain_signal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigaction(SIGSEGV, &action, &earlier_handler);
}

} // namespace emulator

#ifndef __SANITIZE_ADDRESS__
// Device code is compiled with -fsanitize=alignment. Outside a sanitized build this takes the
// place of the sanitizer's library, so the struct follows that library's interface.
struct MisalignedAccess {
    const char *file;
    uint32_t line, column;
    const void *type;
    uint8_t log2_alignment;
};

extern "C" void __ubsan_handle_type_mismatch_v1_abort(void *data, void *address) {
    const auto *access = (const MisalignedAccess *)data;
    emulator::fault("%s:%u: misaligned address %p for an access that needs %d-byte alignment",
                    access->file, access->line, address, 1 << access->log2_alignment);
}
#endif
