// A device, CPU or GPU, and queues of work on it.
#ifndef KERNELS_DEVICE_DEVICE_H
#define KERNELS_DEVICE_DEVICE_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "kernels/device/phase_timer.h"

typedef struct Backend Backend;
typedef struct LaunchList LaunchList;
typedef struct WatchdogState WatchdogState;
typedef struct Workers Workers;

// A GPU's attributes that bound its speed. Each is 0 if CUDA does not report it.
typedef struct {
    int clock_khz, memory_khz; // peak rates
    int bus_bits, cache_bytes;
} DeviceSpecs;

// The stack that each thread of a GPU needs. The driver reserves it for every resident thread.
typedef struct {
    int64_t bytes;
    char recursive[64]; // a function that calls itself, which makes `bytes` an estimate; or empty
} ThreadStack;

// CUDA's default, and its limit of 512 KiB of local memory less what the driver takes.
enum { DEFAULT_STACK_BYTES = 1 << 10, MAX_STACK_BYTES = 500 << 10 };

typedef struct {
    const Backend *backend;
    bool is_gpu;
    char id[24];       // "cpu" or "cuda:N"
    char name[256];    // the model
    uint8_t uuid[16];  // a GPU's, the same in every process
    char reason[256];  // why `auto` chose this device; otherwise empty
    bool gpu_unusable; // `auto` took the CPU, though there is a GPU
    int processors;    // CPU threads, or multiprocessors
    int capability;    // 90 for sm_90; 0 on a CPU
    enum { BF16_NONE, BF16_SLOWER, BF16_FASTER } bf16; // matrix products in it, against fp32
    int driver_version, runtime_version;               // 13000 for CUDA 13.0
    int32_t scratch_per_team, scratch_per_processor;   // bytes
    int64_t allocated;                                 // bytes now held by memory plans
    double most_planned;           // peak bytes that plans held or asked for, since last set to 0
    int64_t resident_threads;      // GPU only: the most that all its multiprocessors hold at once
    ThreadStack stack;             // GPU only: what is reserved
    DeviceSpecs specs;             // GPU only
    Workers *workers;              // CPU only
    WatchdogState *watchdog_state; // NULL unless a watchdog monitors its waits
} Device;

// `request` is auto, cpu, cuda or cuda:N. With 0 threads a CPU uses every core allowed to it.
bool device_open(Device *device, const char *request, int threads, Error *error);
void device_close(Device *device);
static inline bool device_has_bf16(const Device *device) { return device->bf16 != BF16_NONE; }
int64_t device_free_bytes(const Device *device);

// The bytes that device_reserve_stack would take, beyond those already reserved.
double device_stack_cost(const Device *device, const ThreadStack *stack);
// Gives every thread of a GPU at least this stack. Not during a recording.
bool device_reserve_stack(Device *device, const ThreadStack *stack, Error *error);

// Whether the request is auto or cuda, which leave the choice of GPU open.
bool device_is_any_gpu(const char *request);
// Counts the GPUs that this process may use. If there are none, `error` says why.
int device_count_gpus(Error *error);
int device_count_cores(void);
// The CPU's feature flags, as /proc/cpuinfo lists them.
void device_cpu_features(char *text, size_t size);

// A kernel's entry points on both kinds of device. The macros of kernel.h define them.
typedef struct Kernel {
    const char *name;
    size_t args_size;
    bool teams; // a block for each index, not a thread
    void (*cpu)(const void *args, int64_t begin, int64_t end, void *scratch);
    void (*gpu)(void); // a __global__ function of (Args, int64_t count)
    // The multi-run variant for a GPU, or NULL. Its argument points to a table of each run's Args.
    const struct Kernel *multirun;
} Kernel;

typedef struct {
    int64_t count;   // items or teams
    int32_t lanes;   // threads in a block
    int32_t scratch; // bytes for each team
    int64_t cost;    // rough CPU nanoseconds per item or team: decides how many threads pay off
    int32_t runs;    // in a batched launch, each with `count` items or teams; 0 means one
} Grid;

enum { ITEM_LANES = 128 };

// Shared memory that CUDA reserves for each block, on top of the team's scratch.
enum { TEAM_OVERHEAD_BYTES = 1024 };

static inline Grid grid_items(int64_t count, int64_t cost) {
    return (Grid){count, ITEM_LANES, .cost = cost};
}

// For items that each walk through a row of their own. Their accesses do not coalesce, so smaller
// blocks spread few items over the caches of more multiprocessors.
static inline Grid grid_rows(const Device *device, int64_t count, int64_t cost) {
    return (Grid){count, count < (int64_t)ITEM_LANES * device->processors ? 32 : ITEM_LANES,
                  .cost = cost};
}

static inline Grid grid_teams(int64_t count, int32_t lanes, int32_t scratch, int64_t cost) {
    return (Grid){count, lanes, scratch, .cost = cost};
}

extern const char *const phase_names[PHASES];

// Timers come in pairs: the main queue's, then that of the queue from queue_open_beside.
enum { QUEUE_TIMERS = 2 };

// Work runs in the order it was queued: at once on a CPU, later on a GPU.
// The first failure sticks, cancels all later work, and is reported by the next wait.
typedef struct {
    Device *device;
    void *stream;
    void *event;             // recorded here when another queue follows this one
    LaunchList *launch_list; // if set, launches are appended to it instead of run
    PhaseTimer *timer;       // NULL unless its phases are timed
    Phase phase;             // of the work now being queued
    uint64_t range;          // the open NVTX range that names the phase, or 0
    const char *user_file;   // the user's environment file, for crash messages; or NULL
    bool high_priority;
    bool use_graphs;         // on unless the caller clears it
    bool recording;          // work is going into a graph
    int64_t recordings;      // begun so far
    int64_t launches, waits; // calls that reached the device, for tests and benchmarks
    Error error;
} Queue;

bool queue_open(Queue *queue, Device *device, Error *error);
// Opens a second queue on the same device, with a higher priority than `first`.
bool queue_open_beside(Queue *queue, const Queue *first, Error *error);
void queue_close(Queue *queue);
// Makes later work on `queue` wait for all work queued on `other` so far, and inherit its failure.
// Neither may be recording.
void queue_follow(Queue *queue, Queue *other);

// Attributes later work to this phase. Returns the previous phase.
Phase queue_phase(Queue *queue, Phase phase);

void queue_launch(Queue *queue, const Kernel *kernel, Grid grid, const void *args);
void queue_zero(Queue *queue, void *device_memory, size_t bytes);
bool queue_wait(Queue *queue, Error *error);
// Whether queue_wait would return at once.
bool queue_is_done(Queue *queue);

// Copies between host and device. Both wait for the queue, so neither belongs in an iteration.
bool queue_upload(Queue *queue, void *device_memory, const void *host, size_t bytes, Error *error);
bool queue_download(Queue *queue, void *host, const void *device_memory, size_t bytes,
                    Error *error);
// Downloads into new memory, which the caller frees. NULL on failure.
void *queue_fetch(Queue *queue, const void *device_memory, size_t bytes, Error *error);

// Copies a little device memory to pinned host memory, without stalling the work queued behind the
// copy. A kernel may also write to `host` directly.
typedef struct {
    void *host, *event;
    size_t bytes;
} AsyncReadback;

bool readback_open(AsyncReadback *readback, Queue *queue, size_t bytes, Error *error);
void readback_close(AsyncReadback *readback, Queue *queue);
void readback_post(AsyncReadback *readback, Queue *queue, const void *device_memory);
// Returns the data of the last post, or NULL on failure. Waits only for work up to that post.
const void *readback_read(AsyncReadback *readback, Queue *queue, Error *error);

#endif
