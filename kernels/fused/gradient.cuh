// One tower's forward pass, loss and backward pass over a slice of a minibatch, on tensor cores.
//
// A block takes a tile of samples at a time, and its warps change roles within the tile:
//   - for activations and their gradients, a warp owns some samples;
//   - for the weights' gradients, which are sums over samples, a warp owns 16 hidden units, and
//     keeps their sums in registers from the first tile to the last.
// A hidden layer's gradient overwrites that layer in shared memory. Nothing else is written until
// the block's slice of the gradient at the end.
//
// The loss is a template parameter, which has:
//   samples, normalizer   the rollout's records, and the observation normaliser
//   minibatch             a pointer to a Loss::Minibatch on the device, which has `indices`
//   fused_loss(loss, minibatch, tower, record, outputs, terms), a function that replaces one
//                         sample's FUSED_OUTPUTS outputs by their gradients and adds to the terms
#ifndef KERNELS_FUSED_GRADIENT_CUH
#define KERNELS_FUSED_GRADIENT_CUH

#include "kernels/fused/tower.cuh"

template <int H, int IN, int DEPTH, int TILE, typename Loss> struct UpdateShared {
    SharedTower<H, IN> tower;
    uint8_t middle[(DEPTH - 2) * LAYER_BYTES(H, H) + 16]; // see middle_layer; never empty
    SharedNormalizer<IN> normalizer;
    uint32_t inputs[TILE][BF16_PITCH(IN)];
    uint32_t hidden[DEPTH][TILE][BF16_PITCH(H)];
    // Outputs in fp32; then the start of each row holds their gradients in bf16.
    float outputs[TILE][OUTPUT_PITCH];
    typename Loss::Minibatch minibatch;
    float terms[H / 16][TOWER_TERMS];
    OpKind activations[FUSED_DEPTH];
};

typedef uint32_t (*OutputGrads)[OUTPUT_PITCH];

// A warp's gradient accumulators for its 16 hidden units.
template <int H, int IN, int DEPTH> struct WarpSums {
    Sums first[IN / 16], later[DEPTH - 1][H / 16]; // [unit][input]
    Sums last[1];                                  // [output][unit]
    float biases[4];                               // column l is layer l's
    float terms[TOWER_TERMS];
};

// Adds up gradient times input over the tile, for 16 outputs from `output` on and 16 N inputs from
// `input` on. A product with a column of ones adds the biases' gradient.
template <bool SDE, int TILE, int N, int GRAD_PITCH, int INPUT_PITCH>
HL_FN void weights_backward(Sums (&sums)[N], float (&biases)[4], int32_t layer,
                            uint32_t (*grads)[GRAD_PITCH], int32_t output,
                            uint32_t (*inputs)[INPUT_PITCH], int32_t input) {
    uint32_t ones = lane_id() / 4 == layer ? BOTH_ONES : 0u;
    GPU_UNROLL(4)
    for (int32_t sample = 0; sample < TILE; sample += 16) {
        Block a;
        load_matrices_transposed(a, across(grads, sample, output));
        mma_16x8x16(biases, a, ones, ones);
        UNROLL
        for (int32_t n = 0; n < N; n++) {
            Block b;
            load_matrices_transposed(b, down(inputs, sample, input + 16 * n));
            if (SDE) {
                Block means = {a[0], 0, a[2], 0}, variances = {0, a[1], 0, a[3]};
                multiply(sums[n], means, b);
                block_square(b);
                multiply(sums[n], variances, b);
            } else {
                multiply(sums[n], a, b);
            }
        }
    }
}

// Multiplies two gradients by the activation's derivative, from its outputs `y`. Below zero, that
// of ELU is y + 1.
template <OpKind KIND> HL_FN uint32_t pair_backward(uint32_t y, const float *grads, float slope) {
    if (KIND == OP_RELU)
        return pack_bf16(y & 0x7fffu ? grads[0] : 0.0f, y & 0x7fff0000u ? grads[1] : 0.0f);
    if (KIND == OP_TANH)
        return fma_bf16x2(pack_bf16(grads[0], grads[1]), fma_bf16x2(y ^ BOTH_SIGNS, y, BOTH_ONES),
                          BOTH_SIGNS);
    if (KIND == OP_ELU)
        return pack_bf16(fmaf(grads[0], fminf(low_half(y), 0.0f), grads[0]),
                         fmaf(grads[1], fminf(high_half(y), 0.0f), grads[1]));
    return pack_bf16(low_half(y) > 0.0f ? grads[0] : slope * grads[0],
                     high_half(y) > 0.0f ? grads[1] : slope * grads[1]);
}

// hidden = (gradients weights) * activation'(hidden), for the warp's samples.
template <OpKind KIND, int M, int OUTPUTS, int H>
HL_FN void units_backward(uint32_t (*hidden)[BF16_PITCH(H)], const Rows<M, OUTPUTS> &grads,
                          SharedLayer<OUTPUTS, H> &layer, float slope) {

    [[maybe_unused]] const int32_t together = KIND == OP_TANH || KIND == OP_RELU ? 2 : 1;
    GPU_UNROLL(together)
    for (int32_t n = 0; n < H / 16; n++) {
        Sums sums[M] = {};
        UNROLL
        for (int32_t k = 0; k < OUTPUTS / 16; k++) {
            Block weights;
            load_matrices_transposed(weights, down(layer.weights, 16 * k, 16 * n));
            UNROLL
            for (int32_t m = 0; m < M; m++) multiply(sums[m], grads.at[m][k], weights);
        }
        UNROLL
        for (int32_t m = 0; m < M; m++) {
            Block y;
            load_matrices(y, down(hidden, 16 * m, 16 * n));
            UNROLL
            for (int32_t i = 0; i < 4; i++)
                y[i] = pair_backward<KIND>(y[i], &sums[m][i / 2][i % 2 * 2], slope);
            store_matrices(down(hidden, 16 * m, 16 * n), y);
        }
    }
}

template <int M, int OUTPUTS, int H>
HL_FN void activations_backward(uint32_t (*hidden)[BF16_PITCH(H)], const Rows<M, OUTPUTS> &grads,
                                SharedLayer<OUTPUTS, H> &layer, OpKind activation) {
    if (activation == OP_TANH) units_backward<OP_TANH>(hidden, grads, layer, 0.0f);
    else if (activation == OP_RELU) units_backward<OP_RELU>(hidden, grads, layer, 0.0f);
    else if (activation == OP_ELU) units_backward<OP_ELU>(hidden, grads, layer, 0.0f);
    else units_backward<OP_LEAKY_RELU>(hidden, grads, layer, negative_slope(activation));
}

// The lane's own row of outputs becomes their gradient in bf16. Without a sample it becomes zero.
template <typename Loss>
HL_FN void sample_backward(const Loss *loss, const typename Loss::Minibatch *minibatch,
                           int32_t tower, int32_t sample, float *row, float (&terms)[TOWER_TERMS]) {
    if (sample >= 0)
        fused_loss(loss, minibatch, tower, sample_record(&loss->samples, sample), row, terms);
    UNROLL
    for (int32_t half = 0; half < 2; half++) {
        float4 low = ((float4 *)row)[2 * half], high = ((float4 *)row)[2 * half + 1];
        ((float4 *)row)[half] = sample >= 0 ? make_float4(hl_bits_float(pack_bf16(low.x, low.y)),
                                                          hl_bits_float(pack_bf16(low.z, low.w)),
                                                          hl_bits_float(pack_bf16(high.x, high.y)),
                                                          hl_bits_float(pack_bf16(high.z, high.w)))
                                            : make_float4(0.0f, 0.0f, 0.0f, 0.0f);
    }
}

template <int H, int IN, int DEPTH, int TILE, typename Loss>
HL_FN void tile_backward(WarpSums<H, IN, DEPTH> &sums,
                         UpdateShared<H, IN, DEPTH, TILE, Loss> &shared, int32_t warp, bool sde) {
    const OpKind *activations = shared.activations;
    const int M = TILE / H;
    int32_t own = 16 * M * warp, unit = 16 * warp;
    OutputGrads grads = (OutputGrads)shared.outputs;
    uint32_t(*top)[BF16_PITCH(H)] = shared.hidden[DEPTH - 1];
    __syncthreads();
    if (sde) weights_backward<true, TILE>(sums.last, sums.biases, FUSED_LAST, grads, 0, top, unit);
    else weights_backward<false, TILE>(sums.last, sums.biases, FUSED_LAST, grads, 0, top, unit);
    Rows<M, FUSED_OUTPUTS> last;
    rows_load(last, grads + own);
    // No gradient passes from the variances to the hidden layer.
    UNROLL
    for (int32_t m = 0; m < M; m++)
        if (sde) last.at[m][0][2] = last.at[m][0][3] = 0;
    __syncthreads();
    activations_backward(top + own, last, shared.tower.last, activations[DEPTH - 1]);
    __syncthreads();
    UNROLL
    for (int32_t l = DEPTH - 1; l > 0; l--) {
        weights_backward<false, TILE>(sums.later[l - 1], sums.biases, l, shared.hidden[l], unit,
                                      shared.hidden[l - 1], 0);
        Rows<M, H> above;
        rows_load(above, shared.hidden[l] + own);
        __syncthreads();
        activations_backward(shared.hidden[l - 1] + own, above,
                             l == DEPTH - 1 ? shared.tower.top : middle_layer(shared.tower),
                             activations[l - 1]);
        __syncthreads();
    }
    weights_backward<false, TILE>(sums.first, sums.biases, 0, shared.hidden[0], unit, shared.inputs,
                                  0);
    __syncthreads();
}

// Drops the padding. The last layer goes through fused_store_weight instead, for gSDE's sake.
template <int N>
HL_FN void sums_store(const Sums (&sums)[N], const Layer layer, int32_t unit, float *gradient) {
    UNROLL
    for (int32_t half = 0; half < 2; half++) {
        int32_t output = unit + sum_row(2 * half);
        float *row = gradient + layer.weights + (int64_t)output * layer.inputs + sum_column(0, 0);
        int32_t room = output < layer.outputs ? layer.inputs - sum_column(0, 0) : 0;
        UNROLL
        for (int32_t i = 0; i < 4 * N; i++) {
            int32_t column = 8 * (i / 2) + i % 2;
            if (column < room) row[column] = sums[i / 4][i / 2 % 2][2 * half + i % 2];
        }
    }
}

template <int H, int IN, int DEPTH, int TILE, typename Loss>
HL_FN void slice_store(const FusedUpdate *a, WarpSums<H, IN, DEPTH> &sums,
                       UpdateShared<H, IN, DEPTH, TILE, Loss> &shared, int32_t tower,
                       int32_t thread, float *gradient) {
    const FusedMlp *n = &a->network;
    int32_t warp = thread / 32, unit = 16 * warp;
    sums_store(sums.first, n->layers[tower][0], unit, gradient);
    UNROLL
    for (int32_t l = 1; l < DEPTH; l++)
        sums_store(sums.later[l - 1], n->layers[tower][l], unit, gradient);
    UNROLL
    for (int32_t i = 0; i < 8; i++)
        fused_store_weight(n, tower, FUSED_LAST, sum_row(i % 4), unit + sum_column(i / 4, i),
                           sums.last[0][i / 4][i % 4], gradient);
    UNROLL
    for (int32_t i = 0; i < 4; i++) {
        int32_t layer = sum_column(0, i);
        if (layer < DEPTH || (layer == FUSED_LAST && warp == 0))
            fused_store_bias(n, tower, layer, unit + sum_row(i), sums.biases[i], gradient);
    }

    UNROLL
    for (int32_t i = 0; i < TOWER_TERMS; i++) {
        for (int32_t offset = 16; offset > 0; offset /= 2)
            sums.terms[i] += __shfl_xor_sync(ALL_LANES, sums.terms[i], offset);
        if (lane_id() == 0) shared.terms[warp][i] = sums.terms[i];
    }
    __syncthreads();
    if (thread >= TOWER_TERMS) return;
    float term = 0.0f;
    for (int32_t other = 0; other < H / 16; other++) term += shared.terms[other][thread];
    gradient[a->terms + tower * TOWER_TERMS + thread] = term;
}

// Prefetches the sample at this position in the minibatch. Returns its index, or -1 past the end.
template <typename Loss>
HL_FN int32_t sample_prefetch(const Loss *loss, const typename Loss::Minibatch *minibatch,
                              uint32_t place) {
    if (place >= (uint32_t)minibatch->indices.size) return -1;
    int32_t sample = (int32_t)minibatch_index(&minibatch->indices, (int32_t)place);
    const float *record = sample_record(&loss->samples, sample);
    // A record need not start on a cache line, so its last word may be on one more.
    NO_UNROLL
    for (int32_t word = loss->samples.stride - 1; word > 0; word -= 32) prefetch_l2(record + word);
    prefetch_l2(record);
    return sample;
}

// For UPDATE_LANES(H) threads, numbered by `thread`. The slice is every a->count'th tile.
// Its barriers span the block, so two towers that share one must both be here.
template <int H, int IN, int DEPTH, int TILE, typename Loss>
HL_FN void tower_gradient(const FusedUpdate *a, const Loss *loss,
                          UpdateShared<H, IN, DEPTH, TILE, Loss> &shared, int32_t tower,
                          int32_t slice, int32_t thread) {
    static_assert(sizeof shared <= (uint64_t)UPDATE_BYTES(H, IN, DEPTH, TILE), "see layout.h");
    const int M = TILE / H;
    int32_t warp = thread / 32, own = 16 * M * warp, row = own + lane_id();
    int32_t inputs = loss->samples.obs.inputs;
    bool has_row = lane_id() < 16 * M, sde = a->network.sde && tower == 0;
    uint32_t begin = slice * TILE, jump = a->count * TILE;

    // Records are scattered all over memory, so they are prefetched one tile ahead.
    int32_t next = has_row ? sample_prefetch(loss, loss->minibatch, begin + row) : -1;
    tower_load<UPDATE_LANES(H)>(shared.tower, &a->network, tower, DEPTH, thread);
    normalizer_load(shared.normalizer, &loss->normalizer, inputs, thread);
    if (has_row) input_clear<IN>(shared.inputs[row]);
    if (thread == 0) shared.minibatch = *loss->minibatch;
    if (thread < DEPTH) shared.activations[thread] = a->network.activations[tower][thread];
    __syncthreads();

    WarpSums<H, IN, DEPTH> sums = {};

    for (; begin < (uint32_t)shared.minibatch.indices.size; begin += jump) {
        int32_t sample = next;
        if (sample >= 0) next = sample_prefetch(loss, &shared.minibatch, begin + jump + row);
        const auto record_of = [&](int32_t lane) {
            const int32_t other = __shfl_sync(ALL_LANES, sample, lane);
            return other < 0 ? nullptr : sample_record(&loss->samples, other);
        };
        if (IN > 32)
            inputs_stage<16 * M>(shared.inputs + own, record_of, inputs, shared.normalizer,
                                 loss->normalizer.clip);
        else if (sample >= 0)
            input_stage(shared.inputs[row], sample_record(&loss->samples, sample), inputs,
                        shared.normalizer, loss->normalizer.clip);
        TowerRows<H, IN, BF16_PITCH(H)> rows = {
            shared.inputs + own, shared.hidden[0] + own, shared.hidden[1] + own,
            shared.hidden[DEPTH - 1] + own, shared.outputs + own};
        // These shapes have few registers left beside their sums.
        const int N = (M == 2 && IN > 16) || (H > 64 && DEPTH > 2) ? 1 : 2;
        tower_forward<M, N, N>(rows, shared.tower, shared.activations, DEPTH, sde);
        if (has_row)
            sample_backward(loss, &shared.minibatch, tower, sample, shared.outputs[row],
                            sums.terms);
        tile_backward(sums, shared, warp, sde);
    }
    slice_store(a, sums, shared, tower, thread, a->slices + (int64_t)slice * a->stride);
}

#endif
