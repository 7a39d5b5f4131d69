// Shadow memory: who last wrote and read each word, by which races and reads of unwritten memory
// are found. It relies on the order of `run`: one block at a time, and between two barriers one
// warp at a time.
#ifndef TESTS_EMULATOR_MACHINE_SHADOW_H
#define TESTS_EMULATOR_MACHINE_SHADOW_H

#include <cstddef>
#include <cstdint>

#include "tests/emulator/region.h"

namespace emulator::machine {

class Warp;
struct Access;

// The host's copies and fills, and the libraries, make device memory count as written.
void shadow_mark_written(const void *start, size_t bytes);
// For memory that the host writes directly.
void shadow_assume_written(const Region *region);
void shadow_release(const Region *region);

// Each orders all accesses so far before all later ones: those of the device, of a block's own
// threads, or of nothing, as the next warp takes its turn.
void shadow_begin_launch();
void shadow_begin_block();
void shadow_pass_barrier();
void shadow_begin_warp(uint32_t warp);
// Two sets of the running warp's lanes were together until now, and from now on are not.
void shadow_part_lanes(uint32_t some, uint32_t others);

// Reports a fault in an access, which lies within the region and has not happened yet. For a store,
// `values` has each lane's bytes, at 16-byte steps.
void shadow_check(const Warp &warp, const Region *region, const Access &access, uint32_t lanes,
                  const uint8_t *values);

} // namespace emulator::machine

#endif
