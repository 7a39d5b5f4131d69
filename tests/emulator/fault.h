// Reports of what a real GPU would punish, or get silently wrong.
#ifndef TESTS_EMULATOR_FAULT_H
#define TESTS_EMULATOR_FAULT_H

#include <cstdint>

namespace emulator {

// Prints the message, with the running kernel, block and thread, and aborts.
[[noreturn]] __attribute__((format(printf, 1, 2), cold)) void fault(const char *format, ...);

// Turns segmentation faults in the emulator's memory, or in a kernel, into reports.
// Each host thread that runs kernels calls it.
void fault_catch_signals();

// Flipping this bit of a host address gives an unmapped one, whose use can be recognised.
constexpr uintptr_t HOST_POINTER_BIT = uintptr_t{1} << 46;

// Whether a word is the address of something on the host's heap, stacks or data.
bool is_host_address(uintptr_t word);

} // namespace emulator

#endif
