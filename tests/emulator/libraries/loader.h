// Stand-ins for libraries that hotloop loads with dlopen.
#ifndef TESTS_EMULATOR_LIBRARIES_LOADER_H
#define TESTS_EMULATOR_LIBRARIES_LOADER_H

#include <map>
#include <string>

namespace emulator {

struct Library {
    std::string stem; // "libcublas.so"
    int major;        // the one version that opens
    bool installed;
    std::map<std::string, void *> symbols;
};

Library cublas_library();
Library cudnn_library();
Library nccl_library();

// NVRTC is the real one, with some of its calls replaced.
void *nvrtc_symbol(const std::string &name);
void *real_nvrtc_symbol(const char *name);

} // namespace emulator

#endif
