// The runtime's kernel launches.
#include "tests/emulator/runtime/launch.h"

#include <cstring>
#include <fstream>
#include <vector>

#include "base/common.h"
#include "tests/emulator/fault.h"
#include "tests/emulator/runtime/memory.h"
#include "tests/emulator/runtime/monitor.h"
#include "tests/emulator/runtime/stream.h"
#include "tests/emulator/settings.h"
#include "tests/emulator/threads/block.h"

using namespace emulator;

namespace {

struct Function {
    const Kernel *kernel;
    std::map<int, size_t> shared_limits; // by device, where one was set
    const std::string *cubin;            // null for the build's own
    const machine::Program *program;     // once it has been needed
};

// Aligned for any struct of arguments.
struct alignas(64) ArgsChunk {
    uintptr_t words[8];
};

} // namespace

// Kernels register before this file's own variables are constructed.
static std::map<const void *, Function> &functions() {
    static std::map<const void *, Function> by_address;
    return by_address;
}

void emulator::kernel_register(const Kernel *kernel) {
    functions()[(const void *)kernel->function].kernel = kernel;
}

void emulator::kernel_set_cubin(const void *address, const std::string *cubin) {
    functions()[address].cubin = cubin;
}

void emulator::kernel_forget(const void *address) { functions().erase(address); }

static Function *find_function(const void *address) {
    auto found = functions().find(address);
    return found == functions().end() ? nullptr : &found->second;
}

// Through its PTX, code serves every later GPU.
static bool has_image() { return settings().code <= settings().architecture.capability; }

cudaError_t cudaFuncSetAttribute(const void *func, cudaFuncAttribute attr, int value) {
    ENTER_RUNTIME();
    Function *function = find_function(func);
    if (!function) return cudaErrorInvalidDeviceFunction;
    if (attr == cudaFuncAttributePreferredSharedMemoryCarveout)
        return value >= -1 && value <= 100 ? cudaSuccess : cudaErrorInvalidValue;
    if (attr != cudaFuncAttributeMaxDynamicSharedMemorySize)
        fault("cudaFuncSetAttribute: attribute %d is not emulated", attr);
    size_t most = settings().architecture.shared_per_block;
    if (value < 0 || (size_t)value > most)
        return refuse(cudaErrorInvalidValue, "%s asks for %d bytes of shared memory, of %zu",
                      function->kernel->name, value, most);
    function->shared_limits[current_device()] = value;
    return cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attr, const void *func) {
    ENTER_RUNTIME();
    const Function *function = find_function(func);
    if (!function) return cudaErrorInvalidDeviceFunction;
    if (!attr) return cudaErrorInvalidValue;
    if (!has_image()) return cudaErrorNoKernelImageForDevice;
    *attr = {};
    attr->ptxVersion = settings().code;
    attr->maxThreadsPerBlock = (int)function->kernel->max_lanes;
    return cudaSuccess;
}

static bool fits(dim3 size, const uint32_t (&most)[3]) {
    return size.x - 1 < most[0] && size.y - 1 < most[1] && size.z - 1 < most[2];
}

static cudaError_t check_launch(const Function *function, dim3 grid, dim3 size, size_t shared) {
    if (!function) return refuse(cudaErrorInvalidDeviceFunction, "a launch of no known kernel");
    const Kernel *kernel = function->kernel;
    if (!has_image())
        return refuse(cudaErrorNoKernelImageForDevice, "%s is for sm_%d", kernel->name,
                      settings().code);
    uint32_t threads = size.x * size.y * size.z;
    if (!fits(grid, MAX_GRID_SIZE) || !fits(size, MAX_BLOCK_SIZE) || threads > MAX_THREADS)
        return refuse(cudaErrorInvalidConfiguration,
                      "%s is launched as (%u, %u, %u) blocks of (%u, %u, %u) threads", kernel->name,
                      grid.x, grid.y, grid.z, size.x, size.y, size.z);
    if (threads > kernel->max_lanes)
        return refuse(cudaErrorInvalidValue, "%s is launched with %u threads; its bound is %u",
                      kernel->name, threads, kernel->max_lanes);
    auto set = function->shared_limits.find(current_device());
    size_t limit = set == function->shared_limits.end() ? DEFAULT_SHARED_BYTES : set->second;
    if (shared > limit)
        return refuse(cudaErrorInvalidValue,
                      "%s is launched with %zu bytes of shared memory; its limit is %zu",
                      kernel->name, shared, limit);
    return cudaSuccess;
}

// A kernel may carry a pointer to pageable memory but not follow it. Here it could, so the copy
// gets one that leads nowhere.
static std::vector<ArgsChunk> freeze(const void *args, size_t bytes) {
    std::vector<ArgsChunk> copy(DIVIDE_UP(bytes, sizeof(ArgsChunk)));
    memcpy(copy.data(), args, bytes);
    for (ArgsChunk &chunk : copy)
        for (uintptr_t &word : chunk.words)
            if (is_host_address(word)) word ^= HOST_POINTER_BIT;
    return copy;
}

static const machine::Program &program_of(Function &function) {
    if (function.program) return *function.program;
    const char *name = function.kernel->name;
    if (settings().architecture.capability != 90)
        fault("only the machine code of sm_90 can be executed");
    if (!function.cubin && !settings().kernel_log.empty())
        std::ofstream(settings().kernel_log, std::ios::app) << name << '\n';
    return *(function.program = function.cubin ? &machine::program_of_cubin(*function.cubin, name)
                                               : &machine::program_of_build(name));
}

static void run(Function &function, const KernelLaunch &launch, int device) {
    fault_catch_signals();
    block.kernel = launch.kernel; // for reports
    if (monitor) monitor->launch({launch, program_of(function), stack_limit(device)});
    else if (!settings().executes_machine_code) kernel_run(launch);
    else machine::run({launch, program_of(function), stack_limit(device)});
    block.kernel = launch.kernel;
    memory_check_margins();
    block.kernel = nullptr;
}

// Every kernel's parameters are (Args, int64_t).
cudaError_t cudaLaunchKernel(const void *func, dim3 gridDim, dim3 blockDim, void **args,
                             size_t sharedMem, cudaStream_t stream) {
    ENTER_RUNTIME();
    const Function *function = find_function(func);
    if (cudaError_t error = check_launch(function, gridDim, blockDim, sharedMem))
        return stream_reject(stream, error);
    if (!args) return stream_reject(stream, cudaErrorInvalidValue);
    const Kernel *kernel = function->kernel;
    return stream_submit(stream, [=, frozen = freeze(args[0], kernel->args_bytes),
                                  count = *(const int64_t *)args[1], device = current_device()] {
        if (!find_function(func)) fault("%s runs after its library was unloaded", kernel->name);
        memory_unlock_device(device);
        run(*find_function(func), {kernel, gridDim, blockDim, sharedMem, frozen.data(), count},
            device);
    });
}
