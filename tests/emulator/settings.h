// What the environment asks of the emulator. docs/contributing/emulator.md lists the variables.
#ifndef TESTS_EMULATOR_SETTINGS_H
#define TESTS_EMULATOR_SETTINGS_H

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace emulator {

constexpr int MAX_DEVICES = 64;

enum class Order { forward, reverse, shuffled };

// From the CUDA programming guide's table of compute capabilities.
struct Architecture {
    int capability; // 90 for sm_90
    int threads_per_processor;
    size_t shared_per_block, shared_per_processor; // bytes; a block has to opt in
};

// An injected fault: what a rank does in place of one of its all-reduces.
struct Trouble {
    enum Kind { none, exit, stall, error } kind;
    int rank;
    int all_reduce; // which one, from 1
};

struct Settings {
    Order order;
    bool executes_machine_code; // and not the kernels that g++ compiled
    uint64_t seed;
    Architecture architecture;
    int code; // the capability that the kernels were compiled for
    int devices, processors;
    size_t memory_bytes; // on each device
    bool has_cublas, has_nccl, has_nvrtc;
    bool eager; // work runs as it is queued
    Trouble nccl_trouble;
    std::string nccl_log;   // the start of each rank's file name, or empty
    std::string kernel_log; // the file that lists the kernels run from machine code, or empty
};

// Read at the first call.
const Settings &settings();

// What HOTLOOP_EMULATOR_CUDNN says at this moment.
enum class CudnnState { missing, sound, unfused, declines, wrong, fails };
CudnnState read_cudnn_state();

// The GPUs that CUDA_VISIBLE_DEVICES names at this moment, in its order.
std::vector<int> read_visible_devices();

} // namespace emulator

#endif
