// The runtime's devices, versions and errors.
#include <cstdarg>
#include <cstdio>

#include "tests/emulator/runtime/launch.h"
#include "tests/emulator/runtime/runtime.h"
#include "tests/emulator/settings.h"
#include "tests/emulator/threads/block.h"

using namespace emulator;

static thread_local int chosen_device;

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
    if (settings().devices == 0) return cudaErrorNoDevice;
    return device >= 0 && device < settings().devices ? cudaSuccess : cudaErrorInvalidDevice;
}

cudaError_t cudaDriverGetVersion(int *driverVersion) {
    return cudaRuntimeGetVersion(driverVersion);
}

cudaError_t cudaRuntimeGetVersion(int *runtimeVersion) {
    if (!runtimeVersion) return cudaErrorInvalidValue;
    *runtimeVersion = CUDART_VERSION;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count) {
    if (!count) return cudaErrorInvalidValue;
    if (cudaError_t error = check_device(0)) return error;
    *count = settings().devices;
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

const char *cudaGetErrorString(cudaError_t error) {
    switch (error) {
    case cudaSuccess: return "no error";
    case cudaErrorInvalidValue: return "invalid argument";
    case cudaErrorMemoryAllocation: return "out of memory";
    case cudaErrorInvalidConfiguration: return "invalid launch configuration";
    case cudaErrorInvalidDeviceFunction: return "invalid device function";
    case cudaErrorNoDevice: return "no device is present";
    case cudaErrorInvalidDevice: return "invalid device number";
    case cudaErrorInvalidResourceHandle: return "invalid handle";
    case cudaErrorNotReady: return "not finished yet";
    case cudaErrorIllegalState: return "not possible in this state";
    case cudaErrorStreamCaptureUnsupported: return "not permitted during capture";
    case cudaErrorStreamCaptureInvalidated: return "an earlier error invalidated the capture";
    case cudaErrorStreamCaptureWrongThread: return "another thread began the capture";
    case cudaErrorCapturedEvent: return "the event was last recorded during capture";
    default: return "unrecognized error code";
    }
}
