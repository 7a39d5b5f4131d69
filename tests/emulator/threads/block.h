// Runs a kernel: one block at a time, one warp at a time, with a fiber for each thread.
//
// The ready lanes of a warp form a chain that ends at the scheduler. Each runs until it stops at
// a collective, a barrier or the kernel's end, and then switches straight to the next.
#ifndef TESTS_EMULATOR_THREADS_BLOCK_H
#define TESTS_EMULATOR_THREADS_BLOCK_H

#include <cstdint>
#include <vector_types.h>

#include "tests/emulator/region.h"
#include "tests/emulator/threads/fiber.h"

namespace emulator {

constexpr uint32_t WARP_LANES = 32, ALL_LANES = 0xffffffff, MAX_THREADS = 1024;

struct Kernel {
    const char *name;
    void (*function)(const void *args, int64_t count);
    size_t args_bytes;
    uint32_t max_lanes;
};

// Makes a kernel known to the runtime, before main.
void kernel_register(const Kernel *kernel);

struct KernelLaunch {
    const Kernel *kernel;
    dim3 grid_size, block_size;
    size_t shared_bytes;
    const void *args;
    int64_t count;

    uint32_t threads() const { return block_size.x * block_size.y * block_size.z; }
    uint32_t warps() const { return (threads() + WARP_LANES - 1) / WARP_LANES; }
    uint64_t blocks() const { return (uint64_t)grid_size.x * grid_size.y * grid_size.z; }
};

// `left_out` is null, or has a flag for each block.
void kernel_run(const KernelLaunch &launch, const uint8_t *left_out = nullptr);

inline uint3 unflatten(uint64_t index, uint3 size) {
    return {(uint32_t)(index % size.x), (uint32_t)(index / size.x % size.y),
            (uint32_t)(index / size.x / size.y)};
}

// Why a thread stops. From mma on, PTX calls them aligned: all lanes must be at the one
// instruction.
enum class Operation { exit, barrier, sync_warp, vote, shuffle, mma, load, load_transposed, store };

// A place in a kernel's source.
struct Site {
    Operation operation;
    const char *name, *file;
    int line;
};

#define EMULATOR_SITE(operation, name)                                                             \
    ({                                                                                             \
        static constexpr emulator::Site emulator_site = {emulator::Operation::operation, name,     \
                                                         __FILE__, __LINE__};                      \
        &emulator_site;                                                                            \
    })

struct alignas(64) Thread {
    Fiber fiber;
    Thread *next; // in the chain
    uint3 index;
    uint32_t lane;
};

struct Block {
    const Kernel *kernel; // null while the host runs
    uint3 index, size, grid_size;
    const Region *shared;
    const void *args;
    int64_t count;
    uint32_t idle_atomics; // made in a row by the running warp, without changing anything
};

// Where each lane of the running warp stopped, and which lanes it waits for.
struct alignas(64) Stops {
    const Site *site[WARP_LANES];
    uint32_t mask[WARP_LANES];
};

inline Block block;
inline Stops stops;
inline Thread scheduler, *running = &scheduler;

EMULATOR_INLINE void stop(const Site *site, uint32_t mask) {
    Thread *self = running;
    stops.site[self->lane] = site;
    stops.mask[self->lane] = mask;
    running = self->next;
    fiber_switch(&self->fiber, &running->fiber);
}

} // namespace emulator

#endif
