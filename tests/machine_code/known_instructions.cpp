// Usage: known-instructions KERNEL...
// Prints each instruction of these kernels that the executor does not know, and fails if it finds
// one.
#include <cstdio>

#include "tests/emulator/machine/cubin.h"

using namespace emulator::machine;

int main(int, char **argv) {
    int unknown = 0;
    for (char **name = argv + 1; *name; name++)
        for (const Instruction &instruction : program_of_build(*name).code)
            if (!is_known(instruction))
                printf("%s: %s\n", *name, instruction.text.c_str()), unknown++;
    return unknown > 0;
}
