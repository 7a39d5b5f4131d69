#include "tests/emulator/checks/probe.h"

#include <stdlib.h>
#include <string.h>

const void *probe_address(ProbeKernel *kernel) { return __extension__(const void *) kernel; }

cudaError_t probe_launch(cudaStream_t stream, ProbeKernel *kernel, unsigned blocks, unsigned lanes,
                         size_t shared_bytes, Probe probe) {
    int64_t count = (int64_t)blocks * lanes;
    void *parameters[] = {&probe, &count};
    return cudaLaunchKernel(probe_address(kernel), (dim3){blocks, 1, 1}, (dim3){lanes, 1, 1},
                            parameters, shared_bytes, stream);
}

void *probe_device_memory(size_t bytes) {
    void *memory = NULL;
    if (cudaMalloc(&memory, bytes) != cudaSuccess) exit(EXIT_FAILURE);
    return memory;
}

void *probe_pinned_memory(size_t bytes) {
    void *memory = NULL;
    if (cudaMallocHost(&memory, bytes) != cudaSuccess) exit(EXIT_FAILURE);
    return memset(memory, 0, bytes);
}
