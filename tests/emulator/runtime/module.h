// What passes for machine code between the stand-in for NVRTC and the runtime.
#ifndef TESTS_EMULATOR_RUNTIME_MODULE_H
#define TESTS_EMULATOR_RUNTIME_MODULE_H

#include <string>

namespace emulator {

// `library` is a shared object whose kernels register themselves.
std::string image_pack(int capability, const std::string &cubin, const std::string &library);

} // namespace emulator

#endif
