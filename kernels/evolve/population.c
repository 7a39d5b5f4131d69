// The kernel that counts finished generations.
#include "kernels/evolve/population.h"

typedef struct {
    int64_t *generation;
} GenerationArgs;

HL_FN void generation_count(const GenerationArgs *a, int64_t index) { a->generation[index]++; }
DECLARE_KERNEL(generation_count, GenerationArgs)
ITEM_KERNEL(generation_count, GenerationArgs)

#if !HL_GPU
void generation_advance(int64_t *generation, Queue *queue) {
    generation_count_launch(queue, grid_items(1, 1), &(GenerationArgs){generation});
}
#endif
