// Integer atomics and fences. One thread runs at a time, so plain operations will do.
#ifndef TESTS_EMULATOR_SHIM_ATOMICS_H
#define TESTS_EMULATOR_SHIM_ATOMICS_H

#include <type_traits>

#include "tests/emulator/fault.h"
#include "tests/emulator/threads/block.h"

namespace emulator {

constexpr uint32_t SPIN_LIMIT = 1 << 26;

template <typename T> T replace(T *target, T value) {
    T old = *target;
    *target = value;
    block.idle_atomics = old == value ? block.idle_atomics + 1 : 0;
    if (block.idle_atomics == SPIN_LIMIT)
        fault("deadlock: a warp spins on an atomic, and no other runs until it stops");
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
