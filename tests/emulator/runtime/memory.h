// Device memory is unmapped for the host. Queued work unlocks what it may touch, and the wait
// that ran it locks that again.
#ifndef TESTS_EMULATOR_RUNTIME_MEMORY_H
#define TESTS_EMULATOR_RUNTIME_MEMORY_H

#include <cstddef>
#include <cstdint>

namespace emulator {

// Whether the bytes lie within one live allocation on that device.
bool memory_is_on_device(const void *start, size_t bytes, int device);

inline bool memory_overlaps(const void *a, size_t a_bytes, const void *b, size_t b_bytes) {
    return (uintptr_t)a < (uintptr_t)b + b_bytes && (uintptr_t)b < (uintptr_t)a + a_bytes;
}

// The one allocation that holds `address`, if any.
void memory_unlock(const void *address);
// For a library's queued work. Libraries do not check pointers: their kernels fault.
void memory_reach(const char *call, const char *name, const void *start, size_t bytes,
                  size_t alignment, int device);
// All of one device's memory, and none of another's.
void memory_unlock_device(int device);
void memory_lock();

// Reports a write just outside any unlocked allocation.
void memory_check_margins();

} // namespace emulator

#endif
