#include "kernels/image/trial.h"

// Sums of this many signs have a deviation of 23, which is an eleventh of 256.
enum { MAX_SIGNS = 512, MAX_THREADS = 1 << 16 };

HL_FN uint64_t scramble(uint64_t x) {
    for (int round = 0; round < 2; round++) x = (x ^ x >> 31) * 0x9e3779b97f4a7c15ull;
    return x ^ x >> 32;
}

HL_FN void trial_draw(const Trial *a, int64_t thread) {
    for (int64_t i = thread; i < a->eights; i += a->threads) {
        Eight eight;
        EACH_OF_EIGHT (k) {
            uint32_t bits = (uint32_t)scramble(a->seed << 56 | (uint64_t)(8 * i + k));
            eight.at[k] = bits >> 1 >= a->chance ? 0.0f : bits & 1 ? 1.0f : -1.0f;
        }
        eight_store(a->numbers, i, eight, true);
    }
}
ITEM_KERNEL(trial_draw, Trial)

// Adding zero makes the two zeros one.
HL_FN void trial_hash(const Trial *a, int64_t thread) {
    uint64_t sum = 0;
    for (int64_t i = thread; i < a->eights; i += a->threads) {
        const Eight eight = eight_load(a->numbers, i, a->narrow);
        EACH_OF_EIGHT (k)
            sum += scramble((uint64_t)(8 * i + k) << 32 | hl_float_bits(eight.at[k] + 0.0f));
    }
    atomic_add(a->print, sum);
}
ITEM_KERNEL(trial_hash, Trial)

#if !HL_GPU
static int32_t threads_for(int64_t count) {
    return (int32_t)MIN(DIVIDE_UP(count, 256), MAX_THREADS);
}

void trial_fill(TrialArray array, uint64_t seed, Queue *queue) {
    const Trial trial = {array.numbers, .eights = array.count / 8, .seed = seed + 1,
                         .chance =
                             (uint32_t)(0x1p31 * MAX_SIGNS / (double)MAX(array.terms, MAX_SIGNS)),
                         .threads = threads_for(array.count)};
    trial_draw_launch(queue, grid_items(trial.threads, 1), &trial);
}

void trial_fingerprint(uint64_t *print, void *numbers, int64_t count, bool narrow, Queue *queue) {
    const Trial trial = {numbers, print, count / 8, .threads = threads_for(count),
                         .narrow = narrow};
    trial_hash_launch(queue, grid_items(trial.threads, 1), &trial);
}
#endif
