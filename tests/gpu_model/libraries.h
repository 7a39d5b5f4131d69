// The time that cuBLAS, cuDNN, fills and copies take: a roofline with assumed efficiencies.
#ifndef TESTS_GPU_MODEL_LIBRARIES_H
#define TESTS_GPU_MODEL_LIBRARIES_H

#include "tests/emulator/runtime/monitor.h"

namespace model {

// In microseconds. Only the work takes the whole device.
struct LibraryTime {
    double start, work;
};

LibraryTime time_of(const emulator::MatrixProduct &product);
LibraryTime time_of(const emulator::Convolution &convolution);
LibraryTime time_of_transfer(size_t bytes);

} // namespace model

#endif
