// What the stand-ins for the CUDA runtime and for NVIDIA's libraries share.
#ifndef TESTS_EMULATOR_RUNTIME_RUNTIME_H
#define TESTS_EMULATOR_RUNTIME_RUNTIME_H

#include <cuda_runtime_api.h>
#include <map>
#include <memory>
#include <mutex>

namespace emulator {

// Every entry point that uses shared state holds one, so host threads take turns.
class Call {
    static inline std::recursive_mutex mutex;
    std::lock_guard<std::recursive_mutex> guard{mutex};
};

// Starts the runtime if need be. Fails without a GPU, and in a process forked after the start.
cudaError_t runtime_start();

// The first line of each of the runtime's entry points that uses shared state.
#define ENTER_RUNTIME()                                                                            \
    if (cudaError_t unusable = emulator::runtime_start()) return unusable;                         \
    emulator::Call call

// The calling thread's, as an index among the visible devices.
int current_device();
// The same GPU's index among all of the machine's, which every process agrees on.
int physical_device(int device);
// cudaLimitStackSize: the bytes of stack that each thread of that device has. 1024 at first.
size_t stack_limit(int device);

// Prints why a call is wrong, which the real runtime would not say, and returns `error`.
__attribute__((format(printf, 2, 3))) cudaError_t refuse(cudaError_t error, const char *format,
                                                         ...);

// The live objects behind one type of handle.
template <typename T> class Handles {
    std::map<const T *, std::shared_ptr<T>> live;

  public:
    T *create() {
        auto object = std::make_shared<T>();
        live[object.get()] = object;
        return object.get();
    }
    // Null if the handle was never made, or is destroyed.
    std::shared_ptr<T> find(const T *handle) const {
        auto found = live.find(handle);
        return found == live.end() ? nullptr : found->second;
    }
    bool destroy(const T *handle) { return live.erase(handle) == 1; }
    auto begin() const { return live.begin(); }
    auto end() const { return live.end(); }
};

} // namespace emulator

#endif
