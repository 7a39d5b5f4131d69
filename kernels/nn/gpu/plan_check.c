#include "kernels/nn/gpu/plan_check.h"

// A sum of this many random signs has a standard deviation of 23, an eleventh of 256.
enum { MAX_SIGNS = 512, MAX_THREADS = 1 << 16 };

HL_FN uint64_t scramble(uint64_t x) {
    for (int round = 0; round < 2; round++) x = (x ^ x >> 31) * 0x9e3779b97f4a7c15ull;
    return x ^ x >> 32;
}

HL_FN void plan_check_draw(const PlanCheck *a, int64_t thread) {
    for (int64_t i = thread; i < a->vectors; i += a->threads) {
        Float8 eight;
        EACH_OF_8 (k) {
            uint32_t bits = (uint32_t)scramble(a->seed << 56 | (uint64_t)(8 * i + k));
            eight.at[k] = bits >> 1 >= a->chance ? 0.0f : bits & 1 ? 1.0f : -1.0f;
        }
        float8_store(a->numbers, i, eight, true);
    }
}
ITEM_KERNEL(plan_check_draw, PlanCheck)

// Adding zero turns -0 into 0.
HL_FN void plan_check_hash(const PlanCheck *a, int64_t thread) {
    uint64_t sum = 0;
    for (int64_t i = thread; i < a->vectors; i += a->threads) {
        const Float8 eight = float8_load(a->numbers, i, a->bf16);
        EACH_OF_8 (k)
            sum += scramble((uint64_t)(8 * i + k) << 32 | hl_float_bits(eight.at[k] + 0.0f));
    }
    atomic_add(a->print, sum);
}
ITEM_KERNEL(plan_check_hash, PlanCheck)

#if !HL_GPU
static int32_t threads_for(int64_t count) {
    return (int32_t)MIN(DIVIDE_UP(count, 256), MAX_THREADS);
}

void plan_check_fill(PlanCheckArray array, uint64_t seed, Queue *queue) {
    const PlanCheck check = {
        array.numbers, .vectors = array.count / 8, .seed = seed + 1,
        .chance = (uint32_t)(0x1p31 * MAX_SIGNS / (double)MAX(array.terms, MAX_SIGNS)),
        .threads = threads_for(array.count)};
    plan_check_draw_launch(queue, grid_items(check.threads, 1), &check);
}

void plan_check_fingerprint(uint64_t *print, void *numbers, int64_t count, bool bf16,
                            Queue *queue) {
    const PlanCheck check = {numbers, print, count / 8, .threads = threads_for(count),
                             .bf16 = bf16};
    plan_check_hash_launch(queue, grid_items(check.threads, 1), &check);
}
#endif
