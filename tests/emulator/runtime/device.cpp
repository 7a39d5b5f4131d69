// The runtime's devices, versions and errors.
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <pthread.h>

#include "tests/emulator/fault.h"
#include "tests/emulator/runtime/launch.h"
#include "tests/emulator/runtime/runtime.h"
#include "tests/emulator/runtime/stream.h"
#include "tests/emulator/settings.h"
#include "tests/emulator/threads/block.h"

using namespace emulator;

static thread_local int chosen_device;
static bool forked_after_start;
static std::map<int, size_t> stack_limits; // of the devices where it was set
static cudaError_t sticky_error;

constexpr size_t DEFAULT_STACK_LIMIT = 1 << 10, MAX_LOCAL_BYTES = 512 << 10;

static int driver_version() {
    const char *given = getenv("HOTLOOP_EMULATOR_DRIVER");
    return given && *given ? (int)strtol(given, nullptr, 10) : CUDART_VERSION;
}

// The first call is the start of the runtime.
static const std::vector<int> &visible_devices() {
    static const std::vector<int> visible = [] {
        pthread_atfork(nullptr, nullptr, [] { forked_after_start = true; });
        return read_visible_devices();
    }();
    return visible;
}

// For the emulator's own checks, which plant each fault in a forked copy of a running program.
extern "C" void emulator_forgive_fork() { forked_after_start = false; }

// As after a kernel's fault, every later call fails with this cudaError_t. 0 ends that.
extern "C" void emulator_set_sticky_error(int error) { sticky_error = (cudaError_t)error; }

// A driver of an older minor version will do.
cudaError_t emulator::runtime_start() {
    static const bool old_driver = driver_version() / 1000 < CUDART_VERSION / 1000;
    if (old_driver) return cudaErrorInsufficientDriver;
    if (forked_after_start)
        return refuse(cudaErrorInitializationError, "this process was forked after CUDA started");
    return visible_devices().empty() ? cudaErrorNoDevice : sticky_error;
}

int emulator::physical_device(int device) { return visible_devices()[device]; }

int emulator::current_device() { return chosen_device; }

cudaError_t emulator::refuse(cudaError_t error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("emulator: ", stderr);
    vfprintf(stderr, format, arguments);
    fputs("\n", stderr);
    va_end(arguments);
    return error;
}

static cudaError_t check_device(int device) {
    if (cudaError_t error = runtime_start()) return error;
    return (size_t)device < visible_devices().size() ? cudaSuccess : cudaErrorInvalidDevice;
}

cudaError_t cudaDriverGetVersion(int *driverVersion) {
    if (cudaError_t error = cudaRuntimeGetVersion(driverVersion)) return error;
    *driverVersion = driver_version();
    return cudaSuccess;
}

// The manual lets even this start the runtime.
cudaError_t cudaRuntimeGetVersion(int *runtimeVersion) {
    visible_devices();
    if (!runtimeVersion) return cudaErrorInvalidValue;
    *runtimeVersion = CUDART_VERSION;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count) {
    if (!count) return cudaErrorInvalidValue;
    if (cudaError_t error = check_device(0)) return error;
    *count = (int)visible_devices().size();
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
    if (cudaError_t error = check_device(device)) return error;
    chosen_device = device;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *prop, int device) {
    if (!prop) return cudaErrorInvalidValue;
    if (cudaError_t error = check_device(device)) return error;
    const Architecture &architecture = settings().architecture;
    *prop = {};
    snprintf(prop->name, sizeof prop->name, "CUDA emulator (sm_%d)", architecture.capability);
    // No byte is the same for two GPUs.
    for (int i = 0; i < 16; i++) prop->uuid.bytes[i] = (char)(37 * i + physical_device(device));
    prop->major = architecture.capability / 10;
    prop->minor = architecture.capability % 10;
    prop->multiProcessorCount = settings().processors;
    prop->totalGlobalMem = settings().memory_bytes;
    prop->warpSize = WARP_LANES;
    prop->maxThreadsPerBlock = MAX_THREADS;
    prop->maxThreadsPerMultiProcessor = architecture.threads_per_processor;
    prop->sharedMemPerBlock = DEFAULT_SHARED_BYTES;
    prop->sharedMemPerBlockOptin = architecture.shared_per_block;
    prop->sharedMemPerMultiprocessor = architecture.shared_per_processor;
    prop->reservedSharedMemPerBlock =
        architecture.shared_per_processor - architecture.shared_per_block;
    prop->unifiedAddressing = 1;
    for (int axis = 0; axis < 3; axis++) {
        prop->maxThreadsDim[axis] = MAX_BLOCK_SIZE[axis];
        prop->maxGridSize[axis] = MAX_GRID_SIZE[axis];
    }
    return cudaSuccess;
}

// Round figures, which say nothing of the emulator's speed.
cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attr, int device) {
    if (!value) return cudaErrorInvalidValue;
    if (cudaError_t error = check_device(device)) return error;
    switch (attr) {
    case cudaDevAttrClockRate: *value = 1000000; break;
    case cudaDevAttrMemoryClockRate: *value = 2000000; break;
    case cudaDevAttrGlobalMemoryBusWidth: *value = 256; break;
    case cudaDevAttrL2CacheSize: *value = 1024; break;
    default: fault("cudaDeviceGetAttribute: attribute %d is not emulated", attr);
    }
    return cudaSuccess;
}

size_t emulator::stack_limit(int device) {
    Call call;
    auto found = stack_limits.find(device);
    return found == stack_limits.end() ? DEFAULT_STACK_LIMIT : found->second;
}

cudaError_t cudaDeviceGetLimit(size_t *pValue, cudaLimit limit) {
    ENTER_RUNTIME();
    if (limit != cudaLimitStackSize) fault("cudaDeviceGetLimit: limit %d is not emulated", limit);
    if (!pValue) return cudaErrorInvalidValue;
    *pValue = stack_limit(current_device());
    return cudaSuccess;
}

// The stacks of all resident threads must fit in free memory, though here they take none of it.
cudaError_t cudaDeviceSetLimit(cudaLimit limit, size_t value) {
    ENTER_RUNTIME();
    if (limit != cudaLimitStackSize) fault("cudaDeviceSetLimit: limit %d is not emulated", limit);
    if (cudaError_t error = forbid_during_capture(__func__)) return error;
    if (value > MAX_LOCAL_BYTES)
        return refuse(cudaErrorInvalidValue, "a stack of %zu bytes for each thread", value);
    size_t available = 0, before = stack_limit(current_device());
    size_t threads = (size_t)settings().processors * settings().architecture.threads_per_processor;
    if (cudaError_t error = cudaMemGetInfo(&available, nullptr)) return error;
    if (value > before && (value - before) * threads > available) return cudaErrorMemoryAllocation;
    stack_limits[current_device()] = value;
    return cudaSuccess;
}

const char *cudaGetErrorString(cudaError_t error) {
    switch (error) {
    case cudaSuccess: return "no error";
    case cudaErrorInvalidValue: return "invalid argument";
    case cudaErrorMemoryAllocation: return "out of memory";
    case cudaErrorInitializationError: return "initialization error";
    case cudaErrorInvalidConfiguration: return "invalid launch configuration";
    case cudaErrorInvalidDeviceFunction: return "invalid device function";
    case cudaErrorInsufficientDriver: return "the driver is older than the runtime";
    case cudaErrorIllegalAddress: return "illegal memory access";
    case cudaErrorNoDevice: return "no device is present";
    case cudaErrorInvalidDevice: return "invalid device number";
    case cudaErrorNoKernelImageForDevice: return "no kernel image for this device";
    case cudaErrorInvalidResourceHandle: return "invalid handle";
    case cudaErrorNotReady: return "not finished yet";
    case cudaErrorIllegalState: return "not possible in this state";
    case cudaErrorStreamCaptureUnsupported: return "not permitted during capture";
    case cudaErrorStreamCaptureInvalidated: return "an earlier error invalidated the capture";
    case cudaErrorStreamCaptureIsolation: return "a capture cannot depend on work outside it";
    case cudaErrorStreamCaptureWrongThread: return "another thread began the capture";
    case cudaErrorCapturedEvent: return "the event was last recorded during capture";
    default: return "unrecognized error code";
    }
}
