// How fast the emulator runs on one core.
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "tests/emulator/checks/probe.h"

enum { LANES = 128, WARPS = LANES / 32, BLOCKS = 4096, ROUNDS = 10000, TRIALS = 5 };

// Nanoseconds for a launch and a wait, in the fastest trial.
static double measure(ProbeKernel *kernel, unsigned blocks, Probe probe, int launches) {
    double best = INFINITY;
    for (int trial = 0; trial < TRIALS; trial++) {
        double start = clock_seconds();
        for (int i = 0; i < launches; i++)
            if (probe_launch(NULL, kernel, blocks, LANES, 16 * LANES, probe) ||
                cudaStreamSynchronize(NULL))
                exit(EXIT_FAILURE);
        best = fmin(best, clock_seconds() - start);
    }
    return 1e9 * best / launches;
}

int main(void) {
    Probe probe = {probe_device_memory(sizeof(int32_t) * BLOCKS * LANES), NULL, ROUNDS};
    printf("thread that never waits  %8.1f ns\n",
           measure(add_n, BLOCKS, probe, 1) / (BLOCKS * LANES));
    printf("barrier, for each thread %8.1f ns\n",
           measure(repeat_barrier, 1, probe, 1) / (ROUNDS * LANES));
    printf("shuffle, for each warp   %8.1f ns\n",
           measure(repeat_shuffle, 1, probe, 1) / (ROUNDS * WARPS));
    printf("ldmatrix and two mma     %8.1f GFLOP/s\n",
           2 * 4096.0 * ROUNDS * WARPS / measure(repeat_mma, 1, probe, 1));

    probe_device_memory(32 << 20);
    for (int i = 0; i < 48; i++) probe_device_memory(64 << 10);
    printf("launch and wait, with 50 allocations %.0f us\n", measure(add_n, 1, probe, 200) / 1e3);
    return EXIT_SUCCESS;
}
