#include "hotloop/random.h"
#include "tests/support/harness.h"

void curand_words(uint64_t seed, uint64_t subsequence, uint64_t offset, uint32_t *words);

static uint64_t draw_wide(HlRng *rng) {
    uint64_t high = hl_rng_bits(rng);
    return high << 32 | hl_rng_bits(rng);
}

TEST(plain_philox_gives_curand_s_bits) {
    HlRng rng = hl_rng(9, 255, 0, 0);
    for (int i = 0; i < 20000; i++) {
        uint64_t seed = draw_wide(&rng), subsequence = draw_wide(&rng) >> i % 64;
        uint64_t block = draw_wide(&rng) >> (2 + i % 61);
        uint32_t expected[4];
        curand_words(seed, subsequence, 4 * block, expected);
        HlWords found = hl_philox(seed, subsequence, block);
        CHECK(found.x == expected[0] && found.y == expected[1] && found.z == expected[2] &&
              found.w == expected[3]);
    }
}
