// A whole rollout in one launch. A warp plays 32 environments, one on each lane, and passes them
// through the towers together. State stays in registers, and warps never wait for each other.
//
// The includer has defined Slot, slot_step, slot_reset and slot_observe.
#ifndef KERNELS_FUSED_ROLLOUT_CUH
#define KERNELS_FUSED_ROLLOUT_CUH

#include "kernels/fused/tower.cuh"

template <int H, int IN> struct RolloutShared {
    SharedTower<H, IN> towers[2];
    SharedScaler<IN> scaler;
};

// rollout_warp_bytes of shared memory. The lanes' own rows follow it, and under gSDE their hidden
// layers follow those.
template <int IN> struct WarpArea {
    uint32_t inputs[32][BF16_PITCH(IN)];
    float outputs[32][OUTPUT_PITCH];
};

template <int H> HL_FN void hidden_unpack(float (*hidden)[H + 1], const Rows<2, H> &rows) {
    UNROLL
    for (int32_t k = 0; k < H / 16; k++) {
        UNROLL
        for (int32_t i = 0; i < 8; i++) {
            float *pair =
                &hidden[16 * (i / 4) + sum_row(i % 2 * 2)][16 * k + sum_column(i / 2 % 2, 0)];
            pair[0] = low_half(rows.at[i / 4][k][i % 4]);
            pair[1] = high_half(rows.at[i / 4][k][i % 4]);
        }
    }
    __syncwarp();
}

template <int H, int IN>
HL_FN float rollout_value(const FusedRollout *a, RolloutShared<H, IN> &shared, WarpArea<IN> &area) {
    Rows<2, H> hidden;
    tower_forward(area.outputs, hidden, area.inputs, shared.towers[1], a->network.relu, false,
                  (uint32_t(*)[BF16_PITCH(H)])0);
    return area.outputs[lane_id()][0];
}

template <int H, int IN>
HL_FN void rollout_play(const FusedRollout *a, RolloutShared<H, IN> &shared, WarpArea<IN> &area,
                        int64_t env) {
    const Rollout *r = &a->rollout;
    const Batch *batch = &r->batch;
    int32_t lane = lane_id(), pitch = rollout_row_pitch(&r->samples);
    float *record = (float *)__builtin_assume_aligned((float *)(&area + 1) + lane * pitch, 16);
    HlAction *played = (HlAction *)(record + r->samples.stride);
    float(*hidden)[H + 1] = (float(*)[H + 1])((float *)(&area + 1) + 32 * pitch);

    bool live = env < batch->count;
    Slot slot = ((const Slot *)batch->slots)[MIN(env, batch->count - 1)];
    int64_t clock = *r->clock;
    input_clear<IN>(area.inputs[lane]);
    for (int32_t step = 0; step < r->steps; step++) {
        if (live) {
            slot_observe(batch, &slot, record, hl_alone());
            input_stage(area.inputs[lane], record, batch->view.inputs, shared.scaler,
                        r->scaler.clip);
        }
        Judgement judgement = {area.outputs[lane], area.outputs[lane] + FUSED_VARIANCES,
                               hidden[lane], rollout_value(a, shared, area)};
        Rows<2, H> second;
        tower_forward(area.outputs, second, area.inputs, shared.towers[0], a->network.relu,
                      a->network.sde, (uint32_t(*)[BF16_PITCH(H)])0);
        if (a->network.sde) hidden_unpack(hidden, second);

        int32_t end = END_NONE;
        if (live) {
            rollout_act(r, clock + step, step, env, judgement, record, played);
            float4 *stored = (float4 *)sample_record(&r->samples, step * batch->count + env);
            for (int32_t i = 0; i < r->samples.stride / 4; i++) stored[i] = ((float4 *)record)[i];
            Outcome outcome = slot_step(batch, &slot, env, played);
            rollout_store_outcome(r, step, env, outcome);
            end = outcome.end;
        }
        // Most steps have no time-out in the whole warp, and go without this third pass.
        bool wanted = live && needs_next_value(r, step, end);
        if (__any_sync(ALL_LANES, wanted)) {
            if (wanted) {
                slot_observe(batch, &slot, record, hl_alone());
                input_stage(area.inputs[lane], record, batch->view.inputs, shared.scaler,
                            r->scaler.clip);
            }
            float value = rollout_value(a, shared, area);
            if (wanted) rollout_store_next_value(r, step, env, record, value);
        }
        if (end != END_NONE) slot_reset(batch, &slot, env, hl_alone());
    }
    if (live) ((Slot *)batch->slots)[env] = slot;
}

template <int H, int IN> HL_FN void fused_rollout(const FusedRollout *a) {
#if HAS_TENSOR_CORES
    RolloutShared<H, IN> &shared = *(RolloutShared<H, IN> *)shared_memory();
    static_assert(sizeof shared == (uint64_t)ROLLOUT_BYTES(H, IN), "see layout.h");
    int32_t thread = (int32_t)threadIdx.x, warp = thread / 32;
    NO_UNROLL
    for (int32_t tower = 0; tower < 2; tower++)
        tower_load<32 * ROLLOUT_WARPS>(shared.towers[tower], &a->network, tower, thread);
    scaler_load(shared.scaler, &a->rollout.scaler, a->rollout.batch.view.inputs, thread);
    __syncthreads();

    int64_t first = 32 * ((int64_t)blockIdx.x * a->warps + warp);
    if (warp >= a->warps || first >= a->rollout.batch.count) return;
    uint8_t *area = (uint8_t *)(&shared + 1) + warp * rollout_warp_bytes(&a->rollout, H, IN);
    rollout_play(a, shared, *(WarpArea<IN> *)area, first + lane_id());
#endif
}

// Four blocks of the smallest shape on each multiprocessor let an H100 take 65,536 environments
// in one wave.
#define FUSED_ROLLOUT_KERNEL(name, H, IN)                                                          \
    GPU_KERNEL(name, FusedRollout, 32 * ROLLOUT_WARPS, (H) == 64 && (IN) == 16 ? 4 : 2) {          \
        fused_rollout<H, IN>(&args);                                                               \
    }

#endif
