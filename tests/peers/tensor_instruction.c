// Usage: peer-tensor-instruction NUMBER <FRAGMENTS >WORDS
// Runs the kernel `one_instruction` in the emulator, for test_cutlass.py.
#include <stdio.h>
#include <stdlib.h>

#include "tests/emulator/checks/probe.h"

enum { LANES = 32, LANE_BYTES = 16 };

int main(int argc, char **argv) {
    Fragments *in = probe_pinned_memory(LANES * sizeof *in);
    void *out = probe_pinned_memory(LANES * LANE_BYTES);
    if (argc != 2 || fread(in, sizeof *in, LANES, stdin) != LANES) return 2;
    Probe probe = {out, in, (int32_t)strtol(argv[1], NULL, 10)};
    return probe_launch(NULL, one_instruction, 1, LANES, LANES * LANE_BYTES, probe) ||
           cudaStreamSynchronize(NULL) || fwrite(out, LANE_BYTES, LANES, stdout) != LANES;
}
