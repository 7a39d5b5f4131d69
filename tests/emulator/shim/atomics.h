// Integer atomics and fences. One thread runs at a time, so plain operations will do.
#ifndef TESTS_EMULATOR_SHIM_ATOMICS_H
#define TESTS_EMULATOR_SHIM_ATOMICS_H

#include <type_traits>

#include "tests/emulator/fault.h"
#include "tests/emulator/threads/block.h"

namespace emulator {

// Atomics in a row, by one thread on one address, that changed nothing.
struct Spin {
    const Thread *thread;
    const void *address;
    uint32_t count;
};

inline Spin spin;
constexpr uint32_t SPIN_LIMIT = 1 << 24;

template <typename T> T replace(T *target, T value) {
    T old = *target;
    *target = value;
    bool again = old == value && spin.thread == running && spin.address == target;
    spin = {running, target, again ? spin.count + 1 : 0};
    if (spin.count == SPIN_LIMIT)
        fault("deadlock: a thread spins on an atomic, and no other runs until it stops");
    return old;
}

// The type of a value to combine with a T. CUDA has no overloads for long, nor hotloop for floats.
template <typename T>
using Operand = std::enable_if_t<std::is_same_v<T, int> || std::is_same_v<T, unsigned> ||
                                     std::is_same_v<T, unsigned long long>,
                                 T>;

} // namespace emulator

template <typename T> T atomicAdd(T *target, emulator::Operand<T> value) {
    return emulator::replace(target, (T)((std::make_unsigned_t<T>)*target + value));
}

template <typename T> T atomicMax(T *target, emulator::Operand<T> value) {
    return emulator::replace(target, value > *target ? value : *target);
}

template <typename T> T atomicMin(T *target, emulator::Operand<T> value) {
    return emulator::replace(target, value < *target ? value : *target);
}

template <typename T> T atomicOr(T *target, emulator::Operand<T> value) {
    return emulator::replace(target, *target | value);
}

template <typename T> T atomicExch(T *target, emulator::Operand<T> value) {
    return emulator::replace(target, value);
}

inline void __threadfence() {}

#endif
