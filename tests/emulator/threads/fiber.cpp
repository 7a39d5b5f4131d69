#include "tests/emulator/threads/fiber.h"

#include "tests/emulator/fault.h"
#include "tests/emulator/region.h"

namespace emulator {

// A CUDA thread may have 512 KiB of local memory. The odd page, and a different starting depth
// for each fiber, keep a warp's stacks out of each other's sets in the TLB and the cache.
constexpr size_t STACK_BYTES = (512 + 4) << 10;

void fiber_create(Fiber *fiber, void (*entry)()) {
    static size_t created;
    const Region *stack = region_create("a thread's stack", STACK_BYTES, 16);
    if (!stack) fault("no memory for a thread's stack");
    uint8_t *top = stack->data + STACK_BYTES - 128 * (created++ % 32);
#ifdef __x86_64__
    top -= sizeof(void *); // the return address that a call would have pushed
#endif
    *fiber = {top, nullptr, (void *)entry, stack->data, STACK_BYTES};
}

} // namespace emulator
