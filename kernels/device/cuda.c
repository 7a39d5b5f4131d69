// A GPU as a device. Every call of the CUDA runtime and of NVTX is in this file.
#include <cuda_runtime_api.h>
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <string.h>

#include "base/common.h"
#include "kernels/device/backend.h"
#include "kernels/device/phase.h"

// A block may use this much shared memory without opting in to more.
enum { DEFAULT_SHARED_BYTES = 48 << 10 };

// CUDA has no error of its own for a thread that runs past its stack.
static bool may_be_stack_overflow(cudaError_t status) {
    return status == cudaErrorIllegalAddress || status == cudaErrorHardwareStackError ||
           status == cudaErrorInvalidAddressSpace || status == cudaErrorIllegalInstruction ||
           status == cudaErrorInvalidPc || status == cudaErrorLaunchFailure;
}

static bool check(Queue *queue, cudaError_t status, const char *what) {
    if (status == cudaSuccess || !queue_is_ok(queue)) return status == cudaSuccess;
    const ThreadStack *stack = &queue->device->stack;
    char cause[320] = "";
    if (stack->recursive[0] && may_be_stack_overflow(status))
        snprintf(cause, sizeof cause,
                 "; the likely cause is that the recursion in '%s' went deeper than a thread's "
                 "stack of %lld bytes: define a greater HL_STACK_BYTES, or write it as a loop",
                 stack->recursive, (long long)stack->bytes);
    return FAIL_RUNTIME(&queue->error, "CUDA failed in %s: %s%s", what, cudaGetErrorString(status),
                        cause);
}

static int64_t cuda_free_bytes(void) {
    size_t available = 0, total = 0;
    return cudaMemGetInfo(&available, &total) == cudaSuccess ? (int64_t)available : 0;
}

static void *cuda_allocate(size_t bytes, bool for_host) {
    void *memory = NULL;
    cudaError_t status = for_host ? cudaMallocHost(&memory, bytes) : cudaMalloc(&memory, bytes);
    return status == cudaSuccess ? memory : NULL;
}

static void cuda_release(void *memory, bool for_host) {
    if (for_host) cudaFreeHost(memory);
    else cudaFree(memory);
}

static void cuda_launch(Queue *queue, const Kernel *kernel, Grid grid, const void *args) {
    const void *function = __extension__(const void *) kernel->gpu;
    int64_t blocks = kernel->teams ? grid.count : DIVIDE_UP(grid.count, grid.lanes);
    if (!check(queue, blocks > INT32_MAX ? cudaErrorInvalidConfiguration : cudaSuccess,
               kernel->name))
        return;
    // The limit belongs to the function, not to the launch. Set it to the device's maximum, so that
    // a later, smaller launch cannot lower it under a recorded graph.
    if (grid.scratch > DEFAULT_SHARED_BYTES)
        check(queue,
              cudaFuncSetAttribute(function, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                   queue->device->scratch_per_team),
              kernel->name);
    void *parameters[] = {(void *)args, &grid.count};
    dim3 grid_size = {(unsigned)blocks, (unsigned)MAX(grid.runs, 1), 1},
         block_size = {(unsigned)grid.lanes, 1, 1};
    check(queue,
          cudaLaunchKernel(function, grid_size, block_size, parameters, (size_t)grid.scratch,
                           queue->stream),
          kernel->name);
}

static void cuda_zero(Queue *queue, void *memory, size_t bytes) {
    check(queue, cudaMemsetAsync(memory, 0, bytes, queue->stream), "clearing memory");
}

static void cuda_copy(Queue *queue, void *to, const void *from, size_t bytes, bool to_host) {
    enum cudaMemcpyKind kind = to_host ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice;
    check(queue, cudaMemcpyAsync(to, from, bytes, kind, queue->stream), "a copy");
}

static void cuda_open_stream(Queue *queue) {
    cudaStream_t stream = NULL;
    int least = 0, greatest = 0;
    check(queue, cudaDeviceGetStreamPriorityRange(&least, &greatest), "creating a stream");
    check(queue,
          cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking,
                                       queue->high_priority ? greatest : least),
          "creating a stream");
    queue->stream = stream;
}

static void cuda_close_stream(Queue *queue) { cudaStreamDestroy(queue->stream); }

static void cuda_wait(Queue *queue) {
    check(queue, cudaStreamSynchronize(queue->stream), "queued work");
}

// Any other failure shows in the wait that follows.
static bool cuda_is_done(Queue *queue) {
    return cudaStreamQuery(queue->stream) != cudaErrorNotReady;
}

static void *cuda_create_event(Queue *queue) {
    cudaEvent_t event = NULL;
    check(queue, cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
    return event;
}

static void cuda_destroy_event(void *event) { cudaEventDestroy(event); }

static void cuda_record_event(Queue *queue, void *event) {
    check(queue, cudaEventRecord(event, queue->stream), "recording an event");
}

static void cuda_wait_event(Queue *queue, void *event) {
    check(queue, cudaEventSynchronize(event), "queued work");
}

static void cuda_await_event(Queue *queue, void *event) {
    check(queue, cudaStreamWaitEvent(queue->stream, event, cudaEventWaitDefault),
          "following another stream");
}

// NVTX ranges of two queues overlap without nesting, so push and pop cannot be used.
static void cuda_name_work(Queue *queue, const char *name) {
    if (queue->range) nvtxRangeEnd(queue->range);
    queue->range = name ? nvtxRangeStartA(name) : 0;
}

static void cuda_begin_graph(Queue *queue) {
    check(queue, cudaStreamBeginCapture(queue->stream, cudaStreamCaptureModeThreadLocal),
          "starting a graph");
}

static void *cuda_end_graph(Queue *queue) {
    cudaGraph_t graph = NULL;
    cudaGraphExec_t executable = NULL;
    if (!check(queue, cudaStreamEndCapture(queue->stream, &graph), "recording a graph"))
        return NULL;
    if (check(queue, cudaGraphInstantiate(&executable, graph, 0), "instantiating a graph"))
        check(queue, cudaGraphUpload(executable, queue->stream), "uploading a graph");
    cudaGraphDestroy(graph);
    return executable;
}

static void cuda_launch_graph(Queue *queue, void *graph) {
    check(queue, cudaGraphLaunch(graph, queue->stream), "replaying a graph");
}

static void cuda_destroy_graph(void *graph) { cudaGraphExecDestroy(graph); }

static int64_t stack_limit(void) {
    size_t bytes = 0;
    return cudaDeviceGetLimit(&bytes, cudaLimitStackSize) == cudaSuccess ? (int64_t)bytes : 0;
}

// Never lowers the limit: another Device, or libhotloop's host program, may have raised it.
static bool cuda_reserve_stack(int64_t bytes) {
    return bytes <= stack_limit() ||
           cudaDeviceSetLimit(cudaLimitStackSize, (size_t)bytes) == cudaSuccess;
}

// From CUDA 12.8, the runtime launches a cudaLibrary_t's kernels like those linked into the binary.
#if CUDART_VERSION >= 12080
static void *cuda_load_module(const void *image, Error *error) {
    cudaLibrary_t library = NULL;
    cudaError_t status = cudaLibraryLoadData(&library, image, NULL, NULL, 0, NULL, NULL, 0);
    if (status == cudaSuccess) return library;
    error_set(error, ERROR_INPUT, "CUDA cannot load what NVRTC compiled: %s",
              cudaGetErrorString(status));
    return NULL;
}

// CUDA loads kernels lazily, which can deadlock while a collective waits. So force the load here.
static void *cuda_find_kernel(void *module, const char *name, Error *error) {
    cudaKernel_t kernel = NULL;
    struct cudaFuncAttributes attributes;
    cudaError_t status = cudaLibraryGetKernel(&kernel, module, name);
    if (status == cudaSuccess) status = cudaFuncGetAttributes(&attributes, kernel);
    if (status == cudaSuccess) return kernel;
    error_set(error, ERROR_RUNTIME, "CUDA cannot load %s: %s", name, cudaGetErrorString(status));
    return NULL;
}

static void cuda_unload_module(void *module) { cudaLibraryUnload(module); }
#define MODULE_CALLS cuda_load_module, cuda_find_kernel, cuda_unload_module
#else
#define MODULE_CALLS NULL, NULL, NULL
#endif

static const Backend cuda_backend = {.free_bytes = cuda_free_bytes,
                                     .allocate = cuda_allocate,
                                     .release = cuda_release,
                                     .launch = cuda_launch,
                                     .zero = cuda_zero,
                                     .copy = cuda_copy,
                                     .open_stream = cuda_open_stream,
                                     .close_stream = cuda_close_stream,
                                     .wait = cuda_wait,
                                     .is_done = cuda_is_done,
                                     .create_event = cuda_create_event,
                                     .destroy_event = cuda_destroy_event,
                                     .record_event = cuda_record_event,
                                     .wait_event = cuda_wait_event,
                                     .await_event = cuda_await_event,
                                     .name_work = cuda_name_work,
                                     .begin_graph = cuda_begin_graph,
                                     .end_graph = cuda_end_graph,
                                     .launch_graph = cuda_launch_graph,
                                     .destroy_graph = cuda_destroy_graph,
                                     .reserve_stack = cuda_reserve_stack,
                                     MODULE_CALLS};

// A driver runs programs of its own major version of CUDA, and of older ones.
static void explain_old_driver(int driver, Error *error) {
    const int major = CUDART_VERSION / 1000;
    error_set(error, ERROR_INPUT,
              "the NVIDIA driver is too old: it is for CUDA %d.%d, and this build by CUDA %d needs "
              "%s; update the driver%s",
              driver / 1000, driver % 1000 / 10, major,
              major == 12   ? "driver 525 or later"
              : major == 13 ? "driver 580 or later"
                            : "one for that version",
              major > 12 ? ", or build with CUDA 12, which needs driver 525" : "");
}

int cuda_count(Error *error) {
    int count = 0, driver = 0;
    cudaDriverGetVersion(&driver); // 0 where there is no driver
    cudaError_t status = cudaGetDeviceCount(&count);
    if (status == cudaSuccess && count > 0) return count;
    if (driver && status == cudaErrorInsufficientDriver) explain_old_driver(driver, error);
    else if (cuda_is_present())
        error_set(error, ERROR_INPUT, "CUDA cannot start: %s", cudaGetErrorString(status));
    else
        error_set(error, ERROR_INPUT, "no CUDA GPU: %s",
                  driver == 0 ? "no NVIDIA driver is installed" : cudaGetErrorString(status));
    return 0;
}

// A driver that fails to start cannot count its GPUs, so assume that it has one.
bool cuda_is_present(void) {
    int count = 0, driver = 0;
    cudaDriverGetVersion(&driver);
    cudaError_t status = cudaGetDeviceCount(&count);
    if (status == cudaSuccess) return count > 0;
    return driver && status != cudaErrorNoDevice && status != cudaErrorStubLibrary;
}

// Checks that this build has code for the GPU, by loading one kernel. A newer GPU can run PTX built
// for one before sm_80, but in that PTX the tensor kernels are only traps.
static bool check_code(const char *name, int capability, Error *error) {
    const char *const hint = "the CMake option CMAKE_CUDA_ARCHITECTURES chooses";
    if (capability < HOTLOOP_OLDEST_GPU)
        return FAIL_INPUT(error, "%s is sm_%d, and this build needs sm_%d or later; %s", name,
                          capability, HOTLOOP_OLDEST_GPU, hint);
    struct cudaFuncAttributes code;
    cudaError_t status =
        cudaFuncGetAttributes(&code, __extension__(const void *) phase_change_kernel.gpu);
    if (status == cudaErrorUnsupportedPtxVersion)
        return FAIL_INPUT(error,
                          "%s is sm_%d, for which this build has only PTX, and the driver is too "
                          "old to compile it; update the driver, or build with CUDAARCHS=%d",
                          name, capability, capability);
    if (status != cudaSuccess)
        return FAIL_INPUT(error, "%s is sm_%d, and cannot load this build's code (%s); %s", name,
                          capability, cudaGetErrorString(status), hint);
    return capability < 80 || code.ptxVersion >= 80 ||
           FAIL_INPUT(error, "%s is sm_%d, and this build gives it code for sm_%d; %s", name,
                      capability, code.ptxVersion, hint);
}

static DeviceSpecs read_specs(int index) {
    DeviceSpecs specs = {0};
    cudaDeviceGetAttribute(&specs.clock_khz, cudaDevAttrClockRate, index);
    cudaDeviceGetAttribute(&specs.memory_khz, cudaDevAttrMemoryClockRate, index);
    cudaDeviceGetAttribute(&specs.bus_bits, cudaDevAttrGlobalMemoryBusWidth, index);
    cudaDeviceGetAttribute(&specs.cache_bytes, cudaDevAttrL2CacheSize, index);
    return specs;
}

bool cuda_open(Device *device, int index, Error *error) {
    int count = cuda_count(error), driver = 0, runtime = 0;
    if (count == 0) return false;
    cudaDriverGetVersion(&driver);
    cudaRuntimeGetVersion(&runtime);
    if (index >= count) return FAIL_INPUT(error, "no GPU %d: CUDA sees %d", index, count);

    struct cudaDeviceProp properties;
    cudaError_t status = cudaSetDevice(index);
    if (status == cudaSuccess) status = cudaGetDeviceProperties(&properties, index);
    if (status != cudaSuccess)
        return FAIL_INPUT(error, "GPU %d is not usable: %s", index, cudaGetErrorString(status));
    int capability = 10 * properties.major + properties.minor;
    if (!check_code(properties.name, capability, error)) return false;

    *device = (Device){.backend = &cuda_backend,
                       .is_gpu = true,
                       .processors = properties.multiProcessorCount,
                       .capability = capability,
                       .bf16 = capability >= 80 ? BF16_FASTER : BF16_NONE,
                       .driver_version = driver,
                       .runtime_version = runtime,
                       .resident_threads = (int64_t)properties.multiProcessorCount *
                                           properties.maxThreadsPerMultiProcessor,
                       .stack.bytes = stack_limit(),
                       .specs = read_specs(index),
                       .scratch_per_team = (int32_t)properties.sharedMemPerBlockOptin,
                       .scratch_per_processor = (int32_t)properties.sharedMemPerMultiprocessor};
    snprintf(device->id, sizeof device->id, "cuda:%d", index);
    snprintf(device->name, sizeof device->name, "%s", properties.name);
    memcpy(device->uuid, properties.uuid.bytes, sizeof device->uuid);
    return true;
}
