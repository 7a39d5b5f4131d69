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

// A GPU's attributes that bound its speed. Each is 0 where it is not told.
typedef struct {
    int clock_khz, memory_khz; // the highest
    int bus_bits, cache_bytes;
} DeviceSpecs;

// The stack that each thread of a GPU needs. The driver reserves it for every resident thread.
typedef struct {
    int64_t bytes;
    char recursive[64]; // a function that calls itself, which makes `bytes` an estimate; or empty
} ThreadStack;

// CUDA's default, and what its limit of 512 KiB of local memory leaves after the driver's own part.
enum { DEFAULT_STACK_BYTES = 1 << 10, MAX_STACK_BYTES = 500 << 10 };

typedef struct {
    const Backend *backend;
    bool is_gpu;
    char id[24];                         // "cpu" or "cuda:N"
    char name[256];                      // the model
    uint8_t uuid[16];                    // a GPU's, the same in every process
    char reason[256];                    // why `auto` took it; empty if it was asked for
    bool gpu_unusable;                   // `auto` took the CPU, though there is a GPU
    int processors;                      // CPU threads, or multiprocessors
    int capability;                      // 90 for sm_90; 0 on a CPU
    int driver_version, runtime_version; // 13000 for CUDA 13.0
    int32_t scratch_per_team, scratch_per_processor; // bytes
    int64_t allocated;                               // bytes now held by memory plans
    double most_planned;      // the most that they have held or asked for, since this was set to 0
    int64_t resident_threads; // GPU only: the most that all its multiprocessors hold at once
    ThreadStack stack;        // GPU only: what is reserved
    DeviceSpecs specs;        // GPU only
    Workers *workers;         // CPU only
    WatchdogState *watchdog_state; // NULL unless its waits are watched
} Device;

// `request` is auto, cpu, cuda or cuda:N. With 0 threads a CPU uses every core that it may.
bool device_open(Device *device, const char *request, int threads, Error *error);
void device_close(Device *device);
int64_t device_free_bytes(const Device *device);

// The memory that device_reserve_stack would take, beyond what is reserved already.
double device_stack_cost(const Device *device, const ThreadStack *stack);
// Gives every thread of a GPU at least this stack. Not during a recording.
bool device_reserve_stack(Device *device, const ThreadStack *stack, Error *error);

// Whether a request takes a GPU if there is one, and names none.
bool device_is_any_gpu(const char *request);
// Of those that this process may use. Without a GPU, `error` says why.
int device_count_gpus(Error *error);
int device_count_cores(void);
// The instructions that this CPU has, in words.
void device_cpu_features(char *text, size_t size);

// The body of a kernel, for both kinds of device. kernel.h defines these.
typedef struct Kernel {
    const char *name;
    size_t args_size;
    bool teams; // a block for each index, not a thread
    void (*cpu)(const void *args, int64_t begin, int64_t end, void *scratch);
    void (*gpu)(void); // a __global__ function of (Args, int64_t count)
    // For a GPU, or NULL: the same for several runs, whose Args is a pointer to a table of theirs.
    const struct Kernel *multirun;
} Kernel;

typedef struct {
    int64_t count;   // items or teams
    int32_t lanes;   // threads in a block
    int32_t scratch; // bytes for each team
    int64_t cost;    // rough nanoseconds for each on a CPU: decides how many threads pay off
    int32_t runs;    // that share the launch, each with so many items or teams; 0 for one
} Grid;

enum { ITEM_LANES = 128 };

// Scratch memory that CUDA keeps for itself beside each team's.
enum { TEAM_OVERHEAD_BYTES = 1024 };

static inline Grid grid_items(int64_t count, int64_t cost) {
    return (Grid){count, ITEM_LANES, .cost = cost};
}

static inline Grid grid_teams(int64_t count, int32_t lanes, int32_t scratch, int64_t cost) {
    return (Grid){count, lanes, scratch, .cost = cost};
}

extern const char *const phase_names[PHASES];

// A queue's track is followed by that of the queue beside it.
enum { QUEUE_TIMERS = 2 };

// Work runs in the order it was queued: at once on a CPU, later on a GPU.
// The first failure sticks, cancels all later work, and is reported by the next wait.
typedef struct {
    Device *device;
    void *stream;
    void *event;             // the event that another queue follows
    LaunchList *launch_list; // takes the launches in place of the device, or NULL
    PhaseTimer *timer;       // NULL unless its phases are timed
    Phase phase;             // of the work that it was last given
    uint64_t range;          // that names the phase to a GPU's profiler, or 0
    const char *user_file;   // whose code it runs, for a crash's message; or NULL
    bool high_priority;
    bool use_graphs;         // on unless the caller clears it
    bool recording;          // work is going into a graph
    int64_t recordings;      // begun so far
    int64_t launches, waits; // calls that reached the device, for tests and benchmarks
    Error error;
} Queue;

bool queue_open(Queue *queue, Device *device, Error *error);
// A second queue on the same device, whose work goes first where both have some that is ready.
bool queue_open_beside(Queue *queue, const Queue *first, Error *error);
void queue_close(Queue *queue);
// What `queue` is given from now on waits for all that `other` has been given so far, and shares
// its failure. Neither may be recording.
void queue_follow(Queue *queue, Queue *other);

// The work from now on belongs to this phase. Returns the one before.
Phase queue_phase(Queue *queue, Phase phase);

void queue_launch(Queue *queue, const Kernel *kernel, Grid grid, const void *args);
void queue_zero(Queue *queue, void *device_memory, size_t bytes);
bool queue_wait(Queue *queue, Error *error);
// Whether that would return at once.
bool queue_is_done(Queue *queue);

// Copies between host and device. Both wait for the queue, so neither belongs in an iteration.
bool queue_upload(Queue *queue, void *device_memory, const void *host, size_t bytes, Error *error);
bool queue_download(Queue *queue, void *host, const void *device_memory, size_t bytes,
                    Error *error);

// Brings a little device memory to the host without stalling the work queued behind it. A kernel
// may also write to `host` itself.
typedef struct {
    void *host, *event;
    size_t bytes;
} AsyncReadback;

bool readback_open(AsyncReadback *readback, Queue *queue, size_t bytes, Error *error);
void readback_close(AsyncReadback *readback, Queue *queue);
void readback_post(AsyncReadback *readback, Queue *queue, const void *device_memory);
// What the last post sent. Waits only for work that was queued before that post.
const void *readback_read(AsyncReadback *readback, Queue *queue, Error *error);

#endif
