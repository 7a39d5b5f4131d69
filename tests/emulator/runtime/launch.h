// Limits of a launch that every emulated architecture shares.
#ifndef TESTS_EMULATOR_RUNTIME_LAUNCH_H
#define TESTS_EMULATOR_RUNTIME_LAUNCH_H

#include <cstddef>
#include <cstdint>
#include <string>

namespace emulator {

constexpr size_t DEFAULT_SHARED_BYTES = 48 << 10; // until a kernel opts in to more
constexpr uint32_t MAX_BLOCK_SIZE[3] = {1024, 1024, 64};
constexpr uint32_t MAX_GRID_SIZE[3] = {INT32_MAX, 65535, 65535};

// For a kernel that NVRTC compiled. The cubin must last until the kernel is forgotten.
void kernel_set_cubin(const void *address, const std::string *cubin);
// Its launches fail from now on, as do those that are queued or recorded.
void kernel_forget(const void *address);

} // namespace emulator

#endif
