// cuRAND's device API, compiled for the host.
#include <cstdint>
#include <cuda_runtime.h>

#define QUALIFIERS static inline
#include <curand_kernel.h>

extern "C" void curand_words(uint64_t seed, uint64_t subsequence, uint64_t offset,
                             uint32_t *words) {
    curandStatePhilox4_32_10_t state;
    curand_init(seed, subsequence, offset, &state);
    uint4 drawn = curand4(&state);
    words[0] = drawn.x, words[1] = drawn.y, words[2] = drawn.z, words[3] = drawn.w;
}
