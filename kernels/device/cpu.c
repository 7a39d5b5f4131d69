// The CPU as a device: work runs as soon as it is queued.
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "base/common.h"
#include "base/crash.h"
#include "kernels/device/backend.h"
#include "kernels/device/workers.h"

// Reads the first line of a /proc or /sys file that starts with `label`, past the label and ": ".
static bool read_field(const char *path, const char *label, char *value, size_t size) {
    FILE *file = fopen(path, "r");
    if (!file) return false;
    char line[4096];
    bool found = false;
    while (!found && fgets(line, sizeof line, file)) found = !strncmp(line, label, strlen(label));
    fclose(file);
    if (!found) return false;
    const char *rest = line + strlen(label);
    rest += strspn(rest, ": \t");
    snprintf(value, size, "%.*s", (int)strcspn(rest, "\n"), rest);
    return true;
}

// 0 if the field is missing or is not a number.
static int64_t read_number(const char *path, const char *label) {
    char value[64];
    return read_field(path, label, value, sizeof value) ? strtoll(value, NULL, 10) : 0;
}

// The tightest of the machine's free memory, a container's limit and `ulimit -v`.
static int64_t cpu_free_bytes(void) {
    int64_t available = 1024 * read_number("/proc/meminfo", "MemAvailable");
    if (available == 0) available = INT64_MAX;
    int64_t container = read_number("/sys/fs/cgroup/memory.max", "");
    if (container > 0)
        available = MIN(available, container - read_number("/sys/fs/cgroup/memory.stat", "anon "));
    struct rlimit space;
    if (getrlimit(RLIMIT_AS, &space) == 0 && space.rlim_cur < (rlim_t)available)
        available = (int64_t)space.rlim_cur - 1024 * read_number("/proc/self/status", "VmSize");
    return MAX(available, 0);
}

// Huge pages save a large buffer most of its page faults and TLB misses.
static void *cpu_allocate(size_t bytes, bool for_host) {
    (void)for_host;
    enum { HUGE_PAGE = 2 << 20 };
    void *memory = NULL;
    if (posix_memalign(&memory, bytes < HUGE_PAGE ? 64 : HUGE_PAGE, bytes) != 0) return NULL;
    if (bytes >= HUGE_PAGE) madvise(memory, bytes / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
    return memory;
}

static void cpu_release(void *memory, bool for_host) {
    (void)for_host;
    free(memory);
}

static void cpu_launch(Queue *queue, const Kernel *kernel, Grid grid, const void *args) {
    int crash = workers_run(queue->device->workers, kernel->cpu, args, grid.count, grid.cost);
    if (crash) crash_fail(crash, queue->user_file, &queue->error);
}

static void cpu_zero(Queue *queue, void *memory, size_t bytes) {
    (void)queue;
    memset(memory, 0, bytes);
}

static void cpu_copy(Queue *queue, void *to, const void *from, size_t bytes, bool to_host) {
    (void)queue, (void)to_host;
    memcpy(to, from, bytes);
}

static const Backend cpu_backend = {.free_bytes = cpu_free_bytes,
                                    .allocate = cpu_allocate,
                                    .release = cpu_release,
                                    .launch = cpu_launch,
                                    .zero = cpu_zero,
                                    .copy = cpu_copy};

void device_cpu_features(char *text, size_t size) {
    text[0] = '\0';
    if (!read_field("/proc/cpuinfo", "flags", text, size))
        read_field("/proc/cpuinfo", "Features", text, size);
}

int device_count_cores(void) {
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

bool cpu_open(Device *device, int threads, Error *error) {
    if (threads == 0) threads = device_count_cores();
    device->backend = &cpu_backend;
    device->processors = threads;
#ifdef __AVX512BF16__
    //  AMD's cores multiply twice as many bf16 numbers as floats in a cycle, and Intel's no more.
    device->bf16 = __builtin_cpu_is("amd") ? BF16_FASTER : BF16_SLOWER;
#endif
    device->scratch_per_team = device->scratch_per_processor = WORKER_SCRATCH_BYTES;
    snprintf(device->id, sizeof device->id, "cpu");
    snprintf(device->name, sizeof device->name, "CPU");
    read_field("/proc/cpuinfo", "model name", device->name, sizeof device->name);
    device->workers = workers_start(threads);
    return device->workers ||
           FAIL_RUNTIME(error, "cannot start %d threads; lower --threads", threads);
}
