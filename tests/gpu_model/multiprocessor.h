// Executes one multiprocessor's share of a launch, cycle by cycle.
#ifndef TESTS_GPU_MODEL_MULTIPROCESSOR_H
#define TESTS_GPU_MODEL_MULTIPROCESSOR_H

#include "tests/emulator/machine/warp.h"
#include "tests/gpu_model/card.h"
#include "tests/gpu_model/counts.h"

namespace model {

// Of one instruction of the kernel.
struct Profile {
    double executions, lanes;
    double cycles; // that warps took to issue it, after the one before
};

// Times and counts are of the whole launch, on the whole device.
struct Simulation {
    double microseconds;
    Counts counts;
    std::array<double, PIPES> busy; // the share of cycles
    int occupancy;                  // blocks that a multiprocessor holds
    std::vector<Profile> profile;   // of the blocks that were executed
    std::vector<uint64_t> executed; // their indices
    double executed_instructions;
};

// The blocks that it executes leave their results in memory.
Simulation simulate(const emulator::machine::Launch &launch, const Card &card);

} // namespace model

#endif
