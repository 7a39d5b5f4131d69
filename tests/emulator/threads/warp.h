// Operations that the lanes of a warp make together. Each lane leaves its operands and stops;
// the scheduler computes for the whole warp at once; each lane takes its result.
#ifndef TESTS_EMULATOR_THREADS_WARP_H
#define TESTS_EMULATOR_THREADS_WARP_H

#include "tests/emulator/threads/block.h"

namespace emulator {

// Results are apart from operands: one lane may start the next operation before another has
// taken its result from this one.
struct alignas(64) Exchange {
    struct {
        uint32_t a[16][8];            // [m][k / 2], pairs of bf16
        uint32_t b[8][8];             // [k / 2][n]
        float c[16][8];               // [m][n]
        uint32_t rows[WARP_LANES][4]; // of four 8x8 matrices
        uint64_t value[WARP_LANES];
        uint32_t source[WARP_LANES]; // the lane that a shuffle reads
    } in;
    struct {
        float d[16][8];
        uint32_t fragments[4][WARP_LANES];
        uint64_t value[WARP_LANES];
    } out;
};

inline Exchange exchange;

// Called when every lane has stopped. Returns the lanes that may go on: none once all are at a
// barrier or the end. Reports lanes that would wait for ever.
uint32_t warp_complete_collectives();

struct SiteText {
    char text[256];
};

SiteText describe(const Site *site);

// For a matrix row, at this offset in shared memory, that is misaligned or outside it.
[[noreturn]] __attribute__((cold)) void report_row(const Site *site, size_t offset);

} // namespace emulator

#endif
