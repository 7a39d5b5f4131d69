// Forced into each device source ahead of its first line, as nvcc does with its own headers.
#ifndef TESTS_EMULATOR_SHIM_PRELUDE_H
#define TESTS_EMULATOR_SHIM_PRELUDE_H

#define HL_GPU 1

// Device code is C-style: `x < LIMIT ? x : LIMIT` may mix an enumerator with an int. This silences
// the few warnings that have no flag of their own, not the rest of the group.
#pragma GCC diagnostic ignored "-Wextra"

// NVIDIA's vector types, with their alignment, and its qualifiers, which mean nothing to g++.
#include <vector_functions.h>

// As an empty macro this would give each thread its own copy. Kernels use shared_memory().
#undef __shared__

#include "tests/emulator/shim/arithmetic.h"
#include "tests/emulator/shim/atomics.h"
#include "tests/emulator/shim/collectives.h"

#define threadIdx (static_cast<const uint3 &>(emulator::running->index))
#define blockIdx (static_cast<const uint3 &>(emulator::block.index))
#define blockDim (static_cast<const uint3 &>(emulator::block.size))
#define gridDim (static_cast<const uint3 &>(emulator::block.grid_size))

#include "hotloop/team.h"

// Every team's barrier is the one __syncthreads inside hl_sync. Noting who calls it tells them
// apart.
#define hl_sync(team)                                                                              \
    (emulator::barrier_caller = EMULATOR_SITE(barrier, "hl_sync"), hl_sync(team),                  \
     (void)(emulator::barrier_caller = nullptr))

#endif
