// Records when each kernel, fill and copy of a CUDA program ran, inside graphs too. Unlike a
// profiler it needs no rights over the GPU's counters, and leaves the launches back to back.
//
//   CUDA_INJECTION64_PATH=kernel-trace.so HOTLOOP_KERNEL_TRACE=FILE PROGRAM ...
//
// A line of FILE has: start and end in nanoseconds, stream, blocks, threads of a block, name.
#include <cupti_activity.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/common.h"
#include "kernels/device/library.h"

enum { BUFFER_BYTES = 8 << 20, MAX_LINES = 200000 };

// Each CUPTI adds a kernel record that extends the last. These fields are in all since CUDA 12.
typedef CUpti_ActivityKernel9 KernelRecord;

static struct {
    __typeof__(cuptiActivityEnable) *enable;
    __typeof__(cuptiActivityFlushAll) *flush;
    __typeof__(cuptiActivityGetNextRecord) *next;
    __typeof__(cuptiActivityRegisterCallbacks) *listen;
    FILE *file;
    int lines;
} trace;

static void write_line(uint64_t start, uint64_t end, uint32_t stream, int64_t blocks,
                       int32_t threads, const char *name) {
    if (trace.lines++ < MAX_LINES)
        fprintf(trace.file, "%llu %llu %u %lld %d %s\n", (unsigned long long)start,
                (unsigned long long)end, stream, (long long)blocks, threads, name);
}

static void write_record(const CUpti_Activity *record) {
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
        const KernelRecord *k = (const KernelRecord *)record;
        write_line(k->start, k->end, k->streamId, (int64_t)k->gridX * k->gridY * k->gridZ,
                   k->blockX * k->blockY * k->blockZ, k->name);
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET) {
        const CUpti_ActivityMemset4 *fill = (const CUpti_ActivityMemset4 *)record;
        write_line(fill->start, fill->end, fill->streamId, 0, 0, "fill");
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
        const CUpti_ActivityMemcpy5 *copy = (const CUpti_ActivityMemcpy5 *)record;
        write_line(copy->start, copy->end, copy->streamId, 0, 0, "copy");
    }
}

static void lend_buffer(uint8_t **buffer, size_t *bytes, size_t *most_records) {
    *buffer = malloc(BUFFER_BYTES);
    *bytes = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
}

static void take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t bytes,
                        size_t filled) {
    (void)context, (void)stream, (void)bytes;
    for (CUpti_Activity *record = NULL; trace.next(buffer, filled, &record) == CUPTI_SUCCESS;)
        write_record(record);
    free(buffer);
}

static void finish(void) { trace.flush(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED); }

// The driver calls this as CUDA starts. Without CUPTI no file is made.
__attribute__((visibility("default"))) int InitializeInjection(void);
int InitializeInjection(void) {
    const LibrarySymbol symbols[] = {{"cuptiActivityEnable", &trace.enable},
                                     {"cuptiActivityFlushAll", &trace.flush},
                                     {"cuptiActivityGetNextRecord", &trace.next},
                                     {"cuptiActivityRegisterCallbacks", &trace.listen}};
    const char *path = getenv("HOTLOOP_KERNEL_TRACE");
    Error error;
    if (!library_open("libcupti.so." QUOTE(HOTLOOP_CUDA_MAJOR), symbols, COUNT_OF(symbols),
                      &error)) {
        fprintf(stderr, "kernel-trace: %s\n", error.message);
        return 0;
    }
    trace.file = path ? fopen(path, "w") : NULL;
    return trace.file && trace.listen(lend_buffer, take_buffer) == CUPTI_SUCCESS &&
           trace.enable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) == CUPTI_SUCCESS &&
           trace.enable(CUPTI_ACTIVITY_KIND_MEMSET) == CUPTI_SUCCESS &&
           trace.enable(CUPTI_ACTIVITY_KIND_MEMCPY) == CUPTI_SUCCESS && atexit(finish) == 0;
}
