// One tower in shared memory, and a warp's forward pass through it on tensor cores.
// A layer's sums are already laid out as the next layer's operand, so they stay in registers.
#ifndef KERNELS_FUSED_TOWER_CUH
#define KERNELS_FUSED_TOWER_CUH

#include "kernels/fused/tiles.cuh"

template <int OUTPUTS, int INPUTS> struct alignas(16) SharedLayer {
    uint32_t weights[OUTPUTS][BF16_PITCH(INPUTS)];
    float biases[OUTPUTS / 2][4]; // each pair twice, in the layout of Sums
};

template <int H, int IN> struct SharedTower {
    SharedLayer<H, IN> first;
    SharedLayer<H, H> second;
    SharedLayer<FUSED_OUTPUTS, H> last;
};

template <int IN> struct alignas(16) SharedNormalizer { float shift[IN], scale[IN]; };

// The loads are shared by LANES threads, of which this is number `thread`. Padding loads the first
// weight and drops it: with no branch between them, a whole batch of loads is in flight at once.
template <int LANES, int OUTPUTS, int INPUTS>
HL_FN void weights_load(SharedLayer<OUTPUTS, INPUTS> &shared, const float *parameters,
                        const Layer layer, int32_t thread) {
    const int32_t passes = OUTPUTS * INPUTS / 2 / LANES, batch = MIN(passes, 8);
    const float *weights = parameters + layer.weights;
    int32_t input = thread % (INPUTS / 2) * 2;
    NO_UNROLL
    for (int32_t first = 0; first < passes; first += batch) {
        float pairs[batch][2];
        UNROLL
        for (int32_t i = 0; i < 2 * batch; i++) {
            int32_t output = ((first + i / 2) * LANES + thread) / (INPUTS / 2);
            bool real = output < layer.outputs && input + i % 2 < layer.inputs;
            float weight = weights[real ? output * layer.inputs + input + i % 2 : 0];
            pairs[i / 2][i % 2] = real ? weight : 0.0f;
        }
        UNROLL
        for (int32_t i = 0; i < batch; i++)
            shared.weights[((first + i) * LANES + thread) / (INPUTS / 2)][input / 2] =
                pack_bf16(pairs[i][0], pairs[i][1]);
    }
}

template <int OUTPUTS, int INPUTS>
HL_FN void bias_store(SharedLayer<OUTPUTS, INPUTS> &shared, int32_t output, float bias) {
    if (output < OUTPUTS)
        shared.biases[output / 2][output % 2] = shared.biases[output / 2][output % 2 + 2] = bias;
}

template <int LANES, int H, int IN>
HL_FN void tower_load(SharedTower<H, IN> &shared, const FusedMlp *n, int32_t tower,
                      int32_t thread) {
    static_assert(sizeof shared == (uint64_t)TOWER_BYTES(H, IN), "see layout.h");
    float biases[3] = {fused_bias(n, tower, 0, thread), fused_bias(n, tower, 1, thread),
                       fused_bias(n, tower, 2, thread)};
    weights_load<LANES>(shared.first, n->parameters, n->layers[tower][0], thread);
    weights_load<LANES>(shared.second, n->parameters, n->layers[tower][1], thread);
    weights_load<LANES>(shared.last, n->parameters, n->layers[tower][2], thread);
    bias_store(shared.first, thread, biases[0]);
    bias_store(shared.second, thread, biases[1]);
    bias_store(shared.last, thread, biases[2]);
    // The variances' rows. Each thread goes over the very words that it has just written.
    NO_UNROLL
    for (int32_t pair = thread; n->sde && pair < FUSED_OUTPUTS * H / 2; pair += LANES) {
        int32_t output = pair / (H / 2), input = pair % (H / 2) * 2;
        if (fused_is_variance(n, tower, output))
            shared.last.weights[output][input / 2] =
                pack_bf16(fused_weight(n, tower, 2, output, input),
                          fused_weight(n, tower, 2, output, input + 1));
    }
}

template <int IN>
HL_FN void normalizer_load(SharedNormalizer<IN> &shared, const ObsNormalizer *normalizer,
                           int32_t inputs, int32_t thread) {
    if (thread >= IN) return;
    shared.shift[thread] = thread < inputs ? normalizer->shift[thread] : 0.0f;
    shared.scale[thread] = thread < inputs ? normalizer->scale[thread] : 0.0f;
}

template <int IN> HL_FN void input_clear(uint32_t *row) {
    UNROLL
    for (int32_t i = 0; i < IN / 8; i++) ((uint4 *)row)[i] = make_uint4(0, 0, 0, 0);
}

// One lane normalises the observation at the start of a record into a row that it has cleared.
template <int IN>
HL_FN void input_stage(uint32_t *row, const float *record, int32_t inputs,
                       const SharedNormalizer<IN> &normalizer, float clip) {
    [[maybe_unused]] const int32_t in_flight = IN > 32 ? 4 : 1;
    GPU_UNROLL(in_flight)
    for (int32_t i = 0; i < inputs; i += 4) {
        float4 raw = *(const float4 *)(record + i);
        float4 shift = *(const float4 *)&normalizer.shift[i],
               scale = *(const float4 *)&normalizer.scale[i];
        // The rest of the record follows the observation.
        float x = scale_input(raw.x, shift.x, scale.x, clip);
        float y = scale_input(i + 1 < inputs ? raw.y : 0.0f, shift.y, scale.y, clip);
        float z = scale_input(i + 2 < inputs ? raw.z : 0.0f, shift.z, scale.z, clip);
        float w = scale_input(i + 3 < inputs ? raw.w : 0.0f, shift.w, scale.w, clip);
        *(uint2 *)(row + i / 2) = make_uint2(pack_bf16(x, y), pack_bf16(z, w));
    }
}

template <int M> HL_FN void sums_from_biases(Sums (&sums)[M], const float (*biases)[4]) {
    UNROLL
    for (int32_t half = 0; half < 2; half++) {
        float4 bias = *(const float4 *)biases[sum_column(half, 0) / 2];
        UNROLL
        for (int32_t m = 0; m < M; m++) {
            sums[m][half][0] = bias.x;
            sums[m][half][1] = bias.y;
            sums[m][half][2] = bias.z;
            sums[m][half][3] = bias.w;
        }
    }
}

// The 16 units of a layer from `unit` on.
template <bool RELU, int M, int OUTPUTS, int INPUTS>
HL_FN void units_forward(Rows<M, 16> &y, const Rows<M, INPUTS> &x,
                         SharedLayer<OUTPUTS, INPUTS> &layer, int32_t unit) {
    Sums sums[M];
    sums_from_biases(sums, layer.biases + unit / 2);
    UNROLL
    for (int32_t k = 0; k < INPUTS / 16; k++) {
        Block weights;
        load_matrices(weights, across(layer.weights, unit, 16 * k));
        UNROLL
        for (int32_t m = 0; m < M; m++) multiply(sums[m], x.at[m][k], weights);
    }
    UNROLL
    for (int32_t i = 0; i < 4 * M; i++) {
        const float *pair = &sums[i / 4][i / 2 % 2][i % 2 * 2];
        y.at[i / 4][0][i % 4] = RELU ? pack_bf16_relu(pair[0], pair[1])
                                     : pack_bf16(tanh_approx(pair[0]), tanh_approx(pair[1]));
    }
}

// Where a warp's forward pass reads and writes in shared memory. A hidden layer is stored only if
// its pointer is set.
template <int H, int IN, int SECOND_PITCH> struct TowerRows {
    uint32_t (*inputs)[BF16_PITCH(IN)];
    uint32_t (*first)[BF16_PITCH(H)];
    uint32_t (*second)[SECOND_PITCH];
    float (*outputs)[OUTPUT_PITCH];
};

// The second layer feeds the outputs 16 units at a time, and is never whole in registers. TOGETHER
// iterations are unrolled; with more, the compiler runs out of registers.
template <bool RELU, bool SDE, int TOGETHER, int M, int H, int IN, int PITCH>
HL_FN void outputs_forward(TowerRows<H, IN, PITCH> rows, const Rows<M, H> &first,
                           SharedTower<H, IN> &tower) {
    Sums sums[M];
    sums_from_biases(sums, tower.last.biases);
    GPU_UNROLL(TOGETHER)
    for (int32_t unit = 0; unit < H; unit += 16) {
        Rows<M, 16> second;
        Block weights;
        units_forward<RELU>(second, first, tower.second, unit);
        load_matrices(weights, across(tower.last.weights, 0, unit));
        if (rows.second) rows_store(rows.second, unit, second);
        UNROLL
        for (int32_t m = 0; m < M; m++) {
            mma_16x8x16(sums[m][0], second.at[m][0], weights[0], weights[1]);
            if (SDE) block_square(second.at[m][0]);
            mma_16x8x16(sums[m][1], second.at[m][0], weights[2], weights[3]);
        }
    }
    UNROLL
    for (int32_t i = 0; i < 4 * M; i++) {
        int32_t m = i / 4, half = i / 2 % 2, pair = i % 2 * 2;
        *(float2 *)&rows.outputs[16 * m + sum_row(pair)][sum_column(half, 0)] =
            make_float2(sums[m][half][pair], sums[m][half][pair + 1]);
    }
}

// To save registers, the first layer computes 32 units per iteration. Registers cannot be indexed,
// so each iteration shifts the earlier units down and appends its own.
template <bool RELU, int M, int TOGETHER, int H, int IN, int PITCH>
HL_FN void layers_forward(TowerRows<H, IN, PITCH> rows, SharedTower<H, IN> &tower, bool sde) {
    const int32_t top = H / 16 - 2;
    Rows<M, IN> x;
    Rows<M, H> first = {};
    rows_load(x, rows.inputs);
    NO_UNROLL
    for (int32_t unit = 0; unit < H; unit += 32) {
        Rows<M, 16> units[2];
        UNROLL
        for (int32_t n = 0; n < 2; n++) {
            units_forward<RELU>(units[n], x, tower.first, unit + 16 * n);
            if (rows.first) rows_store(rows.first, unit + 16 * n, units[n]);
        }
        UNROLL
        for (int32_t n = 0; n < H / 16; n++) {
            UNROLL
            for (int32_t i = 0; i < 4 * M; i++)
                first.at[i / 4][n][i % 4] =
                    n < top ? first.at[i / 4][n + 2][i % 4] : units[n - top].at[i / 4][0][i % 4];
        }
    }
    if (sde) outputs_forward<RELU, true, 1>(rows, first, tower);
    else outputs_forward<RELU, false, TOGETHER>(rows, first, tower);
}

// Forward pass over 16 M input rows that the lanes have just written. They can read the outputs.
template <int M, int TOGETHER, int H, int IN, int PITCH>
HL_FN void tower_forward(TowerRows<H, IN, PITCH> rows, SharedTower<H, IN> &tower, bool relu,
                         bool sde) {
    __syncwarp();
    if (relu) layers_forward<true, M, TOGETHER>(rows, tower, sde);
    else layers_forward<false, M, TOGETHER>(rows, tower, sde);
    __syncwarp();
}

#endif
