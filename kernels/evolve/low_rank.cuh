// Whole episodes of a population whose members differ from one network by noise of rank 1:
//
//   (W +- sigma r c') x = W x +- sigma (c . x) r
//
// A warp plays 32 episodes, one on each lane, as two tiles of 16 rows. Rows g and g + 8 of a tile
// are the two members of its pair g. W x is one GEMM for all of them. The noise takes two more: x
// times all eight pairs' c, of which each row keeps its own, and that times r.
//
// The includer has defined EnvInstance, instance_step, instance_reset and instance_observe.
#ifndef KERNELS_EVOLVE_LOW_RANK_CUH
#define KERNELS_EVOLVE_LOW_RANK_CUH

#include "kernels/evolve/brain/forward.h"
#include "kernels/evolve/low_rank.h"
#include "kernels/fused/tiles.cuh"

// Stores operands in the order in which the lanes load them, which avoids bank conflicts.
HL_FN void low_rank_load_weights(const LowRankEpisodes *a, float *biases, uint4 *blocks) {
    const float *genome = a->jobs.population.genomes;
    NO_UNROLL
    for (int32_t layer = 0; layer < LOW_RANK_LAYERS; layer++, biases += 2 * LOW_RANK_HIDDEN) {
        const GenomeLayer *l = &a->layers[layer];
        for (int32_t i = (int32_t)threadIdx.x; i < LOW_RANK_HIDDEN; i += (int32_t)blockDim.x)
            biases[i / 2 * 4 + i % 2] = biases[i / 2 * 4 + i % 2 + 2] =
                i < l->outputs && l->biases >= 0 ? genome[l->biases + i] : 0.0f;
        int32_t across = low_rank_output_blocks(layer);
        int32_t words = 128 * across * low_rank_input_blocks(a, layer);
        GPU_UNROLL(4)
        for (int32_t i = (int32_t)threadIdx.x; i < words; i += (int32_t)blockDim.x) {
            int32_t block = i / 128, lane = i / 4 % 32;
            int32_t row = 16 * (block % across) + lane / 4 + i / 2 % 2 * 8;
            int32_t column = 16 * (block / across) + 2 * (lane % 4) + i % 2 * 8;
            const float *pair = genome + l->weights + row * l->inputs + column;
            bool inside = row < l->outputs;
            ((uint32_t *)blocks)[i] = pack_bf16(inside && column < l->inputs ? pair[0] : 0.0f,
                                                inside && column + 1 < l->inputs ? pair[1] : 0.0f);
        }
        blocks += words / 4;
    }
}

// Factor first + i of a pair (1 or -1) times `size`, in bf16. It is zero if i >= count.
HL_FN uint32_t low_rank_factor(const uint32_t *signs, int32_t first, int32_t i, int32_t count,
                               uint32_t size) {
    return i < count ? size | factor_bit(signs, first + i) << 15 : 0u;
}

// Fills the lane's own words of both tiles' slices, with sigma c and r. `signs` is scratch for 16
// pairs' bits.
HL_FN void low_rank_load_factors(const LowRankEpisodes *a, int64_t first_pair, uint32_t *signs,
                                 uint2 *slices) {
    const Population *p = &a->jobs.population;
    int32_t words = factor_words(p), g = lane_id() / 4, c = 2 * (lane_id() % 4);
    uint32_t sigma = pack_bf16(p->sigma, 0.0f), one = BOTH_ONES >> 16;
    NO_UNROLL
    for (int32_t i = lane_id(); i < 4 * words; i += 32)
        noise_signs(p, first_pair + i / (words / 4), i % (words / 4), signs + 4 * i);
    __syncwarp();
    NO_UNROLL
    for (int32_t part = 0; part < 2 * LOW_RANK_LAYERS; part++) {
        int32_t layer = part % LOW_RANK_LAYERS;
        const GenomeLayer *l = &a->layers[layer];
        const uint32_t *tile = signs + part / LOW_RANK_LAYERS * 8 * words, *own = tile + g * words;
        uint32_t bias =
            low_rank_factor(own, l->column_factors + l->inputs, 0, l->biases >= 0, sigma);
        *slices = make_uint2(bias << 16, 0);
        slices += 32;
        NO_UNROLL
        for (int32_t k = 0; k < low_rank_input_blocks(a, layer); k++, slices += 32) {
            uint32_t f[4];
            UNROLL
            for (int32_t i = 0; i < 4; i++)
                f[i] = low_rank_factor(own, l->column_factors, 16 * k + c + i % 2 + i / 2 * 8,
                                       l->inputs, sigma);
            *slices = make_uint2(f[0] | f[1] << 16, f[2] | f[3] << 16);
        }
        NO_UNROLL
        for (int32_t n = 0; n < low_rank_output_blocks(layer); n++, slices += 32) {
            uint32_t f[4];
            UNROLL
            for (int32_t i = 0; i < 4; i++)
                f[i] = low_rank_factor(tile + (c + i % 2) * words, l->row_factors,
                                       16 * n + g + i / 2 * 8, l->outputs, one);
            *slices = make_uint2(f[0] | f[1] << 16, f[2] | f[3] << 16);
        }
    }
    __syncwarp();
}

// Walks through a tile's operands, each of which is read once and in order.
typedef struct {
    const float4 *biases;
    const uint4 *weights;
    const uint2 *factors;
    float dots[4];
} TilePass;

template <bool NOISY, int N> HL_FN void tile_open(TilePass &pass, Sums (&sums)[N]) {
    UNROLL
    for (int32_t i = 0; i < 2 * N; i++) {
        float4 bias = pass.biases[4 * i];
        float(&half)[4] = sums[i / 2][i % 2];
        half[0] = bias.x, half[1] = bias.y, half[2] = bias.z, half[3] = bias.w;
    }
    pass.biases += LOW_RANK_HIDDEN / 2;
    if (!NOISY) return;
    pass.dots[0] = pass.dots[1] = pass.dots[2] = pass.dots[3] = hl_bits_float(pass.factors->x);
    pass.factors += 32;
}

template <bool NOISY, int N> HL_FN void tile_add(TilePass &pass, Sums (&sums)[N], const Block &x) {
    UNROLL
    for (int32_t n = 0; n < N; n++, pass.weights += 32) {
        uint4 w = *pass.weights;
        Block weights = {w.x, w.y, w.z, w.w};
        multiply(sums[n], x, weights);
    }
    if (!NOISY) return;
    uint2 columns = *pass.factors;
    mma_16x8x16(pass.dots, x, columns.x, columns.y);
    pass.factors += 32;
}

template <bool NOISY, int N> HL_FN void tile_close(TilePass &pass, Sums (&sums)[N]) {
    if (!NOISY) return;
    int32_t g = lane_id() / 4;
    uint32_t own = g / 2 == lane_id() % 4 ? 0xffffu << g % 2 * 16 : 0u;
    uint32_t added = own & pack_bf16(pass.dots[0], pass.dots[1]);
    uint32_t mirrored = own & (pack_bf16(pass.dots[2], pass.dots[3]) ^ BOTH_SIGNS);
    UNROLL
    for (int32_t n = 0; n < N; n++, pass.factors += 32) {
        uint2 rows = *pass.factors;
        mma_16x8x8(sums[n][0], added, mirrored, rows.x);
        mma_16x8x8(sums[n][1], added, mirrored, rows.y);
    }
}

template <bool RELU> HL_FN void tile_activate(Block &x, const Sums &sums) {
    UNROLL
    for (int32_t i = 0; i < 4; i++) {
        float low = sums[i / 2][i % 2 * 2], high = sums[i / 2][i % 2 * 2 + 1];
        x[i] = RELU ? pack_bf16_relu(low, high) : pack_bf16(tanh_approx(low), tanh_approx(high));
    }
}

// Packing all the inputs first frees half their registers for the sums. The barrier only keeps the
// compiler from loading the biases before that.
template <bool RELU, bool NOISY, int N, int K>
HL_FN void tile_layer(TilePass &pass, Sums (&sums)[N], const Sums (&before)[K]) {
    Block x[K];
    UNROLL
    for (int32_t k = 0; k < K; k++) tile_activate<RELU>(x[k], before[k]);
    __syncwarp();
    tile_open<NOISY>(pass, sums);
    UNROLL
    for (int32_t k = 0; k < K; k++) tile_add<NOISY>(pass, sums, x[k]);
    tile_close<NOISY>(pass, sums);
}

// From the observations of 16 rows to their outputs, before the last activation.
template <bool RELU, bool NOISY>
HL_FN void tile_forward(const LowRankEpisodes *a, TilePass pass, float *rows, int32_t pitch) {
    const int32_t wide = LOW_RANK_HIDDEN / 16, inputs = a->layers[0].inputs;
    Sums first[wide], second[wide], last[1];
    Block x;
    tile_open<NOISY>(pass, first);
    NO_UNROLL
    for (int32_t k = 0; k < inputs; k += 16) {
        UNROLL
        for (int32_t i = 0; i < 4; i++) {
            int32_t column = k + sum_column(i / 2, 0);
            const float *pair = rows + sum_row(i % 2 * 2) * pitch + column;
            x[i] = pack_bf16(column < inputs ? infinity_to_nan(pair[0]) : 0.0f,
                             column + 1 < inputs ? infinity_to_nan(pair[1]) : 0.0f);
        }
        tile_add<NOISY>(pass, first, x);
    }
    tile_close<NOISY>(pass, first);
    tile_layer<RELU, NOISY>(pass, second, first);
    tile_layer<RELU, NOISY>(pass, last, second);
    UNROLL
    for (int32_t i = 0; i < 8; i++) {
        int32_t column = sum_column(i / 4, i % 4);
        if (column < a->layers[LOW_RANK_LAYERS - 1].outputs)
            rows[sum_row(i % 4) * pitch + a->jobs.batch.obs.words + column] = last[0][i / 4][i % 4];
    }
}

// Chooses the lane's action and steps its environment. Returns whether its job goes on.
HL_FN bool low_rank_act(const LowRankEpisodes *a, const EnvBatch *batch, EnvInstance *instance,
                        int64_t job, float *obs) {
    const EpisodeJobs *t = &a->jobs;
    int32_t count = a->layers[LOW_RANK_LAYERS - 1].outputs;
    float *outputs = obs + batch->obs.words;
    HlAction *action = (HlAction *)(outputs + count);
    NO_UNROLL
    for (int32_t i = 0; i < count; i++)
        outputs[i] = neuron_fire(t->brain.layers[0].activation, outputs[i]);
    if (job_choose(t, outputs, obs_mask(&batch->obs, obs), action))
        return !job_ends(t, job, instance_step(batch, instance, 0, action));
    job_fails(t, job, instance->episode.length + 1);
    return false;
}

HL_FN void low_rank_play(const LowRankEpisodes *a, TilePass pass, uint2 *slices, uint32_t warp) {
    const EpisodeJobs *t = &a->jobs;
    int32_t lane = lane_id(), pitch = low_rank_row_pitch(a),
            tile_words = 32 * low_rank_tile_slices(a);
    float *rows = (float *)(slices + 2 * tile_words), *obs = rows + lane * pitch;
    int64_t member = 0, run = t->first + 32 * (int64_t)warp + lane;
    if (t->population.noise) {
        member = (uint32_t)t->first / (uint32_t)t->runs + 32 * (warp / (uint32_t)t->runs);
        low_rank_load_factors(a, member / 2, (uint32_t *)rows, slices + lane);
        member += lane / 16 * 16 + lane % 8 * 2 + lane / 8 % 2;
        run = warp % (uint32_t)t->runs;
    }
    int64_t job = member * t->runs + run;
    bool live = job < t->first + t->count;
    RngKey key = job_rng_key(t, member, (int32_t)run);
    EnvBatch batch = batch_from(&t->batch, &key, 0);
    EnvInstance instance = {};
    instance_reset(&batch, &instance, 0, hl_alone());
    // A tile's GEMM also reads the rows that have no job.
    NO_UNROLL
    for (int32_t i = 0; !live && i < batch.obs.inputs; i++) obs[i] = 0.0f;

    for (uint32_t playing; (playing = __ballot_sync(ALL_LANES, live));) {
        if (live) {
            instance_observe(&batch, &instance, obs, hl_alone());
            NO_UNROLL
            for (int32_t i = 0; t->brain.scales && i < batch.obs.inputs; i++)
                obs[i] = brain_scale(&t->brain, i, obs[i]);
        }
        __syncwarp();
        NO_UNROLL
        for (int32_t tile = 0; tile < 2; tile++) {
            if ((playing >> 16 * tile & 0xffff) == 0) continue;
            pass.factors = slices + tile * tile_words + lane;
            float *own = rows + 16 * tile * pitch;
            bool relu = t->brain.layers[0].activation == NEURON_RELU;
            if (relu && t->population.noise) tile_forward<true, true>(a, pass, own, pitch);
            else if (relu) tile_forward<true, false>(a, pass, own, pitch);
            else if (t->population.noise) tile_forward<false, true>(a, pass, own, pitch);
            else tile_forward<false, false>(a, pass, own, pitch);
        }
        __syncwarp();
        RECOMPUTE_FROM(batch.seed);
        live = live && low_rank_act(a, &batch, &instance, job, obs);
    }
}

HL_FN void low_rank_play(const LowRankEpisodes *a) {
#if HAS_TENSOR_CORES
    uint8_t *shared = (uint8_t *)shared_memory();
    uint4 *weights = (uint4 *)(shared + LOW_RANK_BIAS_BYTES);
    low_rank_load_weights(a, (float *)shared, weights);
    __syncthreads();

    uint32_t own = threadIdx.x / 32, warp = blockIdx.x * (blockDim.x / 32) + own;
    if (warp >= low_rank_warp_count(&a->jobs)) return;
    TilePass pass = {(float4 *)shared + lane_id() % 4, weights + lane_id(), nullptr, {}};
    low_rank_play(a, pass, (uint2 *)(shared + low_rank_bytes(a) + own * low_rank_warp_bytes(a)),
                  warp);
#else
    __trap();
#endif
}

// Two blocks on a multiprocessor let an H100 take 65,536 members in one wave. That leaves 128
// registers to a thread, which a large state would overflow.
#define LOW_RANK_KERNEL(name)                                                                      \
    GPU_KERNEL(name, LowRankEpisodes, 32 * LOW_RANK_WARPS, sizeof(EnvInstance) <= 48 ? 2 : 1) {    \
        low_rank_play(&args);                                                                      \
    }

#endif
