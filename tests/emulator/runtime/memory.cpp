// The runtime's allocations, copies and fills.
#include "tests/emulator/runtime/memory.h"

#include <cstring>

#include "tests/emulator/fault.h"
#include "tests/emulator/machine/shadow.h"
#include "tests/emulator/region.h"
#include "tests/emulator/runtime/monitor.h"
#include "tests/emulator/runtime/stream.h"
#include "tests/emulator/settings.h"

using namespace emulator;

namespace {

struct Allocation {
    int device; // or PINNED
    bool locked;
};

} // namespace

constexpr int PINNED = -1; // host memory that every device may use
constexpr size_t ALIGNMENT = 256;

static std::map<Region *, Allocation> allocations;
static size_t used_bytes[MAX_DEVICES];

static void set_locked(const Region *region, Allocation &allocation, bool locked) {
    if (allocation.device == PINNED || allocation.locked == locked) return;
    region_protect(region, !locked);
    allocation.locked = locked;
}

bool emulator::memory_is_on_device(const void *start, size_t bytes, int device) {
    auto found = allocations.find(region_around((uintptr_t)start));
    return found != allocations.end() && found->second.device == device &&
           region_holds(found->first, start, bytes);
}

void emulator::memory_unlock(const void *address) {
    auto found = allocations.find(region_around((uintptr_t)address));
    if (found != allocations.end()) set_locked(found->first, found->second, false);
}

void emulator::memory_reach(const char *call, const char *name, const void *start, size_t bytes,
                            size_t alignment, int device) {
    if (bytes == 0) return;
    if (!memory_is_on_device(start, bytes, device))
        fault("%s: the %zu bytes of %s are not within device memory", call, bytes, name);
    if ((uintptr_t)start % alignment != 0) fault("%s: misaligned address of %s", call, name);
    memory_unlock(start);
    machine::shadow_mark_written(start, bytes);
}

void emulator::memory_unlock_device(int device) {
    if (monitor) return;
    for (auto &[region, allocation] : allocations)
        set_locked(region, allocation, allocation.device != device);
}

void emulator::memory_lock() {
    if (monitor) return;
    for (auto &[region, allocation] : allocations) set_locked(region, allocation, true);
}

void emulator::memory_check_margins() {
    if (monitor) return;
    for (auto &[region, allocation] : allocations)
        if (!allocation.locked) region_check_margins(region);
}

static size_t free_bytes(int device) { return settings().memory_bytes - used_bytes[device]; }

cudaError_t cudaMemGetInfo(size_t *free, size_t *total) {
    ENTER_RUNTIME();
    if (free) *free = free_bytes(current_device());
    if (total) *total = settings().memory_bytes;
    return cudaSuccess;
}

static cudaError_t allocate(const char *name, void **result, size_t bytes, int device) {
    ENTER_RUNTIME();
    if (cudaError_t error = forbid_during_capture(name)) return error;
    if (!result) return cudaErrorInvalidValue;
    if (bytes == 0) {
        *result = nullptr;
        return cudaSuccess;
    }
    if (bytes > (device == PINNED ? PTRDIFF_MAX : free_bytes(device)))
        return cudaErrorMemoryAllocation;
    Region *region =
        region_create(device == PINNED ? "pinned memory" : "device memory", bytes, ALIGNMENT);
    if (!region) return cudaErrorMemoryAllocation;
    if (!monitor) region_fill_with_nan(region);
    if (device == PINNED) machine::shadow_assume_written(region);
    else used_bytes[device] += bytes;
    set_locked(region, allocations[region] = {device, false}, !monitor);
    *result = region->data;
    return cudaSuccess;
}

static cudaError_t release(const char *name, void *memory, bool pinned) {
    ENTER_RUNTIME();
    if (cudaError_t error = forbid_during_capture(name)) return error;
    if (!memory) return cudaSuccess;
    auto found = allocations.find(region_around((uintptr_t)memory));
    if (found == allocations.end() || found->first->data != memory ||
        (found->second.device == PINNED) != pinned)
        return refuse(cudaErrorInvalidValue, "%s of %p, which is not its to free", name, memory);
    streams_finish();
    if (!pinned) used_bytes[found->second.device] -= found->first->bytes;
    machine::shadow_release(found->first);
    region_release(found->first);
    allocations.erase(found);
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **devPtr, size_t size) {
    return allocate(__func__, devPtr, size, current_device());
}

cudaError_t cudaMallocHost(void **ptr, size_t size) {
    return allocate(__func__, ptr, size, PINNED);
}

cudaError_t cudaFree(void *devPtr) { return release(__func__, devPtr, false); }
cudaError_t cudaFreeHost(void *ptr) { return release(__func__, ptr, true); }

// One side of a copy or fill.
static cudaError_t check_range(const char *name, const void *start, size_t bytes, bool on_device) {
    Region *region = region_around((uintptr_t)start);
    if (!region && start && !on_device) return cudaSuccess; // pageable
    auto found = allocations.find(region);
    if (found == allocations.end() || !region_holds(region, start, bytes))
        return refuse(cudaErrorInvalidValue, "%s: %zu bytes at %p are not within one allocation",
                      name, bytes, start);
    if ((found->second.device != PINNED) != on_device)
        return refuse(cudaErrorInvalidValue, "%s: %p is %s", name, start, region->kind);
    return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count, cudaStream_t stream) {
    ENTER_RUNTIME();
    if (count == 0) return cudaSuccess;
    if (cudaError_t error = check_range(__func__, devPtr, count, true))
        return stream_reject(stream, error);
    return stream_submit(stream, [=] {
        memory_unlock(devPtr);
        memset(devPtr, value, count);
        machine::shadow_mark_written(devPtr, count);
        if (monitor) monitor->fill(count);
    });
}

// The manual says only that a copy of pageable memory might wait, so here it does not.
cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, cudaMemcpyKind kind,
                            cudaStream_t stream) {
    ENTER_RUNTIME();
    if (kind == cudaMemcpyDefault || kind == cudaMemcpyHostToHost)
        fault("cudaMemcpyAsync: direction %d is not emulated", kind);
    if (count == 0) return cudaSuccess;
    cudaError_t error = check_range(__func__, dst, count, kind != cudaMemcpyDeviceToHost);
    if (!error) error = check_range(__func__, src, count, kind != cudaMemcpyHostToDevice);
    if (error) return stream_reject(stream, error);
    if (memory_overlaps(dst, count, src, count)) fault("cudaMemcpyAsync: the two ranges overlap");
    return stream_submit(stream, [=] {
        memory_unlock(dst);
        memory_unlock(src);
        memcpy(dst, src, count);
        machine::shadow_mark_written(dst, count);
        if (monitor) monitor->copy(count);
    });
}
