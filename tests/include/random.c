#include "kernels/rl/minibatch.h"
#include "tests/support/harness.h"

// The known answers that Philox's authors publish with Random123.
TEST(philox_gives_the_published_words) {
    HlWords zeros = hl_philox(0, 0, 0), ones = hl_philox(~0ull, ~0ull, ~0ull);
    CHECK(zeros.x == 0x6627e8d5 && zeros.y == 0xe169c58d && zeros.z == 0xbc57ac4c &&
          zeros.w == 0x9b00dbd8);
    CHECK(ones.x == 0x408f276d && ones.y == 0x41c83b0e && ones.z == 0xa20bc7c6 &&
          ones.w == 0x6d5451fd);
}

// Pearson's statistic, in standard deviations above its mean.
static double surprise(const int *counts, int cells, double expected) {
    double sum = 0;
    for (int i = 0; i < cells; i++) sum += pow(counts[i] - expected, 2) / expected;
    return (sum - cells) / sqrt(2.0 * cells);
}

TEST(draws_follow_their_distributions) {
    int below[50] = {0}, unit[50] = {0}, normal[50] = {0};
    for (uint64_t i = 0; i < 100000; i++) {
        HlRng rng = hl_rng(1, 2, i % 1000, i / 1000);
        below[hl_rng_below(&rng, 50)]++;
        unit[(int)(50.0 * hl_rng_unit(&rng))]++;
        normal[(int)(25 * erfc(hl_rng_normal(&rng) / sqrt(2)))]++;
    }
    CHECK(surprise(below, 50, 2000) < 4 && surprise(unit, 50, 2000) < 4 &&
          surprise(normal, 50, 2000) < 4);
}

TEST(a_shuffle_is_a_permutation) {
    static const uint32_t sizes[] = {1, 2, 3, 63, 64, 65, 1000, 4096, 100003};
    for (int s = 0; s < COUNT_OF(sizes); s++) {
        Shuffle shuffle = shuffle_create(7, 0, (uint64_t)s, sizes[s]);
        bool *seen = test_allocate(t, sizes[s]);
        for (uint32_t i = 0; i < sizes[s]; i++) {
            uint32_t place = shuffle_index(&shuffle, i);
            CHECK(place < sizes[s] && !seen[place]);
            seen[place] = true;
        }
    }
}

TEST(neighbours_land_anywhere_and_independently) {
    static const uint32_t sizes[] = {20, 260, 4096, 2097152};
    for (int s = 0; s < COUNT_OF(sizes); s++) {
        uint32_t size = sizes[s], part = size / 4;
        int counts[16] = {0};
        for (uint64_t epoch = 0; epoch < 16000; epoch++) {
            Shuffle shuffle = shuffle_create(3, 0, epoch, size);
            uint32_t first = shuffle_index(&shuffle, 10), second = shuffle_index(&shuffle, 11);
            // Two samples cannot share a place; letting them once in `size` evens the cells out.
            if (epoch % size == 0) second = first;
            counts[first / part * 4 + second / part]++;
        }
        CHECK_NEAR(surprise(counts, 16, 1000), 0, 4);
    }
}
