// Kernels as nvcc and NVRTC leave them: ELF files of sm_90 machine code, which nvdisasm lists.
#ifndef TESTS_EMULATOR_MACHINE_CUBIN_H
#define TESTS_EMULATOR_MACHINE_CUBIN_H

#include <array>
#include <memory>

#include "tests/emulator/machine/instruction.h"

namespace emulator::machine {

class Cubin;

// Of constant memory. Bank 0 has the launch's parameters, and is not in the file.
constexpr int BANKS = 5;

struct Program {
    std::string name;
    const Cubin *cubin;
    std::vector<Instruction> code;
    Symbols symbols;
    std::array<std::vector<uint8_t>, BANKS> banks;
    uint32_t registers;
    uint32_t frame_bytes;         // of a thread's stack, where no function is recursive
    uint32_t static_shared_bytes; // dynamic shared memory follows them
};

// One of the build's own kernels, by its name.
const Program &program_of_build(const std::string &name);
// A kernel in a cubin that was compiled at run time.
const Program &program_of_cubin(const std::string &cubin, const std::string &name);

// The names of all the build's kernels.
std::vector<std::string> kernels_of_build();

// For each instruction, "file:line" of the source that it comes from, and then of the calls into
// which that is inlined. Empty without line tables. It takes about a second.
std::vector<std::vector<std::string>> source_lines(const Program &program);

} // namespace emulator::machine

#endif
