// One tower in shared memory, and a warp's forward pass through it on tensor cores.
// A layer's sums are already laid out as the next layer's operand, so they stay in registers.
#ifndef KERNELS_FUSED_TOWER_CUH
#define KERNELS_FUSED_TOWER_CUH

#include "kernels/fused/tiles.cuh"

template <int OUTPUTS, int INPUTS> struct alignas(16) SharedLayer {
    uint32_t weights[OUTPUTS][BF16_PITCH(INPUTS)];
    float biases[OUTPUTS];
};

template <int H, int IN> struct SharedTower {
    SharedLayer<H, IN> first;
    SharedLayer<H, H> second;
    SharedLayer<FUSED_OUTPUTS, H> last;
};

template <int IN> struct alignas(16) SharedScaler { float shift[IN], scale[IN]; };

// The loads are shared by LANES threads, of which this is number `thread`.
template <int LANES, int OUTPUTS, int INPUTS>
HL_FN void layer_load(SharedLayer<OUTPUTS, INPUTS> &layer, const FusedNetwork *n, int32_t tower,
                      int32_t index, int32_t thread) {
    PRAGMA(unroll 8)
    for (int32_t pass = 0; pass < OUTPUTS * INPUTS / 2 / LANES; pass++) {
        int32_t pair = pass * LANES + thread;
        int32_t output = pair / (INPUTS / 2), input = pair % (INPUTS / 2) * 2;
        layer.weights[output][input / 2] =
            pack_bf16(fused_weight(n, tower, index, output, input),
                      fused_weight(n, tower, index, output, input + 1));
    }
    if (thread < OUTPUTS) layer.biases[thread] = fused_bias(n, tower, index, thread);
}

template <int LANES, int H, int IN>
HL_FN void tower_load(SharedTower<H, IN> &weights, const FusedNetwork *n, int32_t tower,
                      int32_t thread) {
    static_assert(sizeof weights == (uint64_t)TOWER_BYTES(H, IN), "see layout.h");
    layer_load<LANES>(weights.first, n, tower, 0, thread);
    layer_load<LANES>(weights.second, n, tower, 1, thread);
    layer_load<LANES>(weights.last, n, tower, 2, thread);
}

template <int IN>
HL_FN void scaler_load(SharedScaler<IN> &shared, const Scaler *scaler, int32_t inputs,
                       int32_t thread) {
    if (thread >= IN) return;
    shared.shift[thread] = thread < inputs ? scaler->shift[thread] : 0.0f;
    shared.scale[thread] = thread < inputs ? scaler->scale[thread] : 0.0f;
}

template <int IN> HL_FN void input_clear(uint32_t *row) {
    UNROLL
    for (int32_t i = 0; i < IN / 8; i++) ((uint4 *)row)[i] = make_uint4(0, 0, 0, 0);
}

// One lane scales the observation at the start of a record into a row that it has cleared.
template <int IN>
HL_FN void input_stage(uint32_t *row, const float *record, int32_t inputs,
                       const SharedScaler<IN> &scaler, float clip) {
    PRAGMA(unroll 2)
    for (int32_t i = 0; i < inputs; i += 4) {
        float4 raw = *(const float4 *)(record + i);
        float4 shift = *(const float4 *)&scaler.shift[i], scale = *(const float4 *)&scaler.scale[i];
        float x = scale_input(raw.x, shift.x, scale.x, clip);
        float y = i + 1 < inputs ? scale_input(raw.y, shift.y, scale.y, clip) : 0.0f;
        float z = i + 2 < inputs ? scale_input(raw.z, shift.z, scale.z, clip) : 0.0f;
        float w = i + 3 < inputs ? scale_input(raw.w, shift.w, scale.w, clip) : 0.0f;
        *(uint2 *)(row + i / 2) = make_uint2(pack_bf16(x, y), pack_bf16(z, w));
    }
}

template <int M> HL_FN void sums_from_biases(Sums (&sums)[M], const float *biases) {
    UNROLL
    for (int32_t half = 0; half < 2; half++) {
        float2 bias = *(const float2 *)(biases + sum_column(half, 0));
        UNROLL
        for (int32_t m = 0; m < M; m++) {
            sums[m][half][0] = sums[m][half][2] = bias.x;
            sums[m][half][1] = sums[m][half][3] = bias.y;
        }
    }
}

template <bool RELU, int M, int OUTPUTS, int INPUTS>
HL_FN void layer_forward(Rows<M, OUTPUTS> &y, const Rows<M, INPUTS> &x,
                         SharedLayer<OUTPUTS, INPUTS> &layer) {
    UNROLL
    for (int32_t n = 0; n < OUTPUTS / 16; n++) {
        Sums sums[M];
        sums_from_biases(sums, layer.biases + 16 * n);
        UNROLL
        for (int32_t k = 0; k < INPUTS / 16; k++) {
            Block weights;
            load_matrices(weights, across(layer.weights, 16 * n, 16 * k));
            UNROLL
            for (int32_t m = 0; m < M; m++) multiply(sums[m], x.at[m][k], weights);
        }
        UNROLL
        for (int32_t i = 0; i < 4 * M; i++) {
            float low = sums[i / 4][i / 2 % 2][i % 2 * 2],
                  high = sums[i / 4][i / 2 % 2][i % 2 * 2 + 1];
            y.at[i / 4][n][i % 4] =
                RELU ? pack_bf16_relu(low, high) : pack_bf16(tanh_approx(low), tanh_approx(high));
        }
    }
}

// Leaves a row of fp32 outputs for each sample in shared memory.
template <bool SDE, int M, int H>
HL_FN void outputs_forward(float (*outputs)[OUTPUT_PITCH], const Rows<M, H> &hidden,
                           SharedLayer<FUSED_OUTPUTS, H> &layer) {
    Sums sums[M];
    sums_from_biases(sums, layer.biases);
    UNROLL
    for (int32_t k = 0; k < H / 16; k++) {
        Block weights;
        load_matrices(weights, across(layer.weights, 0, 16 * k));
        UNROLL
        for (int32_t m = 0; m < M; m++) {
            Block second;
            UNROLL
            for (int32_t i = 0; i < 4; i++)
                second[i] = SDE ? square_pair(hidden.at[m][k][i]) : hidden.at[m][k][i];
            mma_16x8x16(sums[m][0], hidden.at[m][k], weights[0], weights[1]);
            mma_16x8x16(sums[m][1], second, weights[2], weights[3]);
        }
    }
    UNROLL
    for (int32_t i = 0; i < 4 * M; i++) {
        int32_t m = i / 4, half = i / 2 % 2, pair = i % 2 * 2;
        *(float2 *)&outputs[16 * m + sum_row(pair)][sum_column(half, 0)] =
            make_float2(sums[m][half][pair], sums[m][half][pair + 1]);
    }
}

// Each way through is one straight run of code, in which the compiler overlaps the products of one
// block of units with the activation of the block before.
template <bool RELU, int M, int H, int IN>
HL_FN void hidden_forward(Rows<M, H> &second, uint32_t (*inputs)[BF16_PITCH(IN)],
                          SharedTower<H, IN> &tower, uint32_t (*kept)[BF16_PITCH(H)]) {
    Rows<M, IN> x;
    Rows<M, H> first;
    rows_load(x, inputs);
    layer_forward<RELU>(first, x, tower.first);
    if (kept) rows_store(kept, first);
    layer_forward<RELU>(second, first, tower.second);
}

// From rows of inputs, which the warp's lanes have just written, to rows of outputs that they can
// read. Also gives the second hidden layer and, unless `kept` is null, stores the first.
template <int M, int H, int IN>
HL_FN void tower_forward(float (*outputs)[OUTPUT_PITCH], Rows<M, H> &second,
                         uint32_t (*inputs)[BF16_PITCH(IN)], SharedTower<H, IN> &tower, bool relu,
                         bool sde, uint32_t (*kept)[BF16_PITCH(H)]) {
    __syncwarp();
    if (relu) hidden_forward<true>(second, inputs, tower, kept);
    else hidden_forward<false>(second, inputs, tower, kept);
    if (sde) outputs_forward<true>(outputs, second, tower.last);
    else outputs_forward<false>(outputs, second, tower.last);
    __syncwarp();
}

#endif
