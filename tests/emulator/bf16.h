// bfloat16: the upper half of a float.
#ifndef TESTS_EMULATOR_BF16_H
#define TESTS_EMULATOR_BF16_H

#include <cstdint>

namespace emulator {

// To nearest even. Any NaN gives the canonical one, as PTX's cvt does.
inline uint32_t to_bf16(float x) {
    auto bits = __builtin_bit_cast(uint32_t, x);
    return __builtin_isnan(x) ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

inline float from_bf16(uint32_t half) { return __builtin_bit_cast(float, half << 16); }

} // namespace emulator

#endif
