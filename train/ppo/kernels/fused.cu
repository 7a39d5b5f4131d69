// The tensor kernels of PPO's update, for every compiled shape.
#include "kernels/fused/gradient.cuh"
#include "train/ppo/kernels/control.h"

// The policy's loss takes longer than the value's. With its blocks first, every multiprocessor
// gets some of each.
template <int H, int IN, int DEPTH, int TILE> HL_FN void fused_update(const PpoUpdate *a) {
#if HAS_TENSOR_CORES
    if (a->loss.minibatch->stopped) return;
    tower_gradient(&a->fused, &a->loss,
                   *(UpdateShared<H, IN, DEPTH, TILE, PpoLoss> *)shared_memory(),
                   (int32_t)blockIdx.x / a->fused.count, (int32_t)blockIdx.x % a->fused.count,
                   (int32_t)threadIdx.x);
#else
    __trap();
#endif
}

// One block has too few threads to hide the latency of loads that come one at a time.
enum { LOADS_IN_FLIGHT = 8 };

HL_FN void resident_optimize(const PpoControl *c, HlTeam team) {
    const Adam *adam = &c->adam;
    int32_t size = (int32_t)adam->size;
    double squares = 0;
    GPU_UNROLL(8)
    HL_EACH (team, i, size) squares += (double)adam->gradient[i] * adam->gradient[i];
    squares = team_sum(team, squares);
    if (team.lane == 0) ppo_conclude_minibatch(c, squares);
    hl_sync(team);

    AdamStep step = *adam->step;
    for (int32_t first = team.lane; step.apply && first < size;
         first += LOADS_IN_FLIGHT * team.lanes) {
        AdamState states[LOADS_IN_FLIGHT];
        float gradients[LOADS_IN_FLIGHT];
        UNROLL
        for (int32_t j = 0; j < LOADS_IN_FLIGHT; j++) {
            int32_t i = first + j * team.lanes < size ? first + j * team.lanes : first;
            states[j] = adam_load(adam, i);
            gradients[j] = adam->gradient[i];
        }
        UNROLL
        for (int32_t j = 0; j < LOADS_IN_FLIGHT; j++) {
            int32_t i = first + j * team.lanes;
            if (i < size) adam_update(adam, step, i, states[j], gradients[j]);
        }
    }
    hl_sync(team);
}

// Half of the block takes each tower.
template <int H, int IN> HL_FN void fused_resident(const PpoResident *a) {
#if HAS_TENSOR_CORES
    int32_t tower = (int32_t)threadIdx.x / UPDATE_LANES(H);
    auto &shared = ((UpdateShared<H, IN, 2, FUSED_TILE, PpoLoss> *)shared_memory())[tower];
    for (int64_t left = ppo_minibatches(&a->control); left > 0; left--) {
        if (a->control.minibatch->stopped) return;
        tower_gradient(&a->update.fused, &a->update.loss, shared, tower, 0,
                       (int32_t)threadIdx.x % UPDATE_LANES(H));
        __syncthreads();
        resident_optimize(&a->control, block_team());
    }
#else
    __trap();
#endif
}

#define DEFINE_UPDATE(name, H, IN, DEPTH, TILE, IF_MULTIRUN)                                       \
    GPU_KERNEL(fused_update_##name##_gpu, PpoUpdate, UPDATE_LANES(H),                              \
               BLOCKS_THAT_FIT(UPDATE_BLOCKS(H, IN, DEPTH))) {                                     \
        fused_update<H, IN, DEPTH, TILE>(&args);                                                   \
    }                                                                                              \
    IF_MULTIRUN(                                                                                   \
        MULTIRUN_GPU_KERNEL(fused_update_##name, PpoUpdate, UPDATE_LANES(H)) {                     \
            (fused_update<H, IN, DEPTH, TILE>(args + blockIdx.y));                                 \
        }, )
UPDATE_SHAPES(DEFINE_UPDATE)

#define DEFINE_RESIDENT(H, IN)                                                                     \
    GPU_KERNEL(fused_resident_##H##_##IN##_gpu, PpoResident, 2 * UPDATE_LANES(H), 1) {             \
        fused_resident<H, IN>(&args);                                                              \
    }                                                                                              \
    MULTIRUN_GPU_KERNEL(fused_resident_##H##_##IN, PpoResident, 2 * UPDATE_LANES(H)) {             \
        fused_resident<H, IN>(args + blockIdx.y);                                                  \
    }
RESIDENT_SHAPES(DEFINE_RESIDENT)
