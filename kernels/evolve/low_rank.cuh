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

#include "kernels/device/tiles.cuh"
#include "kernels/evolve/brain/forward.h"
#include "kernels/evolve/lane_step.cuh"
#include "kernels/evolve/low_rank.h"

// Stores operands in the order in which the lanes load them, which avoids bank conflicts.
HL_FN void low_rank_load_weights(const LowRankEpisodes *a, float *biases, uint4 *blocks) {
    const float *genome = a->jobs.population.genomes;
    NO_UNROLL
    for (int32_t layer = 0; layer <= a->last; layer++) {
        const GenomeLayer *l = &a->layers[layer];
        const int32_t units = 16 * low_rank_output_blocks(a, layer);
        for (int32_t i = (int32_t)threadIdx.x; i < units; i += (int32_t)blockDim.x)
            biases[i / 2 * 4 + i % 2] = biases[i / 2 * 4 + i % 2 + 2] =
                i < l->outputs && l->biases >= 0 ? genome[l->biases + i] : 0.0f;
        biases += 2 * units;
        const uint32_t chunk = low_rank_chunk_blocks(a, layer),
                       depth = low_rank_input_blocks(a, layer);
        const int32_t words = 8 * units * (int32_t)depth;
        GPU_UNROLL(4)
        for (int32_t i = (int32_t)threadIdx.x; i < words; i += (int32_t)blockDim.x) {
            const uint32_t block = i / 128,
                           step = chunk > 1 ? block / (LOW_RANK_CHUNK / 16) : block;
            int32_t lane = i / 4 % 32;
            int32_t row =
                16 * (int32_t)(block + (step / depth - step) * chunk) + lane / 4 + i / 2 % 2 * 8;
            int32_t column = 16 * (int32_t)(step % depth) + 2 * (lane % 4) + i % 2 * 8;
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
    for (int32_t part = 0; part < 2 * (a->last + 1); part++) {
        int32_t layer = part > a->last ? part - a->last - 1 : part;
        const GenomeLayer *l = &a->layers[layer];
        const uint32_t *tile = signs + (part > a->last) * 8 * words, *own = tile + g * words;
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
        for (int32_t n = 0; n < low_rank_output_blocks(a, layer); n++, slices += 32) {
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

template <int N> HL_FN void tile_open(TilePass &pass, Sums (&sums)[N], bool noisy) {
    UNROLL
    for (int32_t i = 0; i < 2 * N; i++) {
        float4 bias = pass.biases[4 * i];
        float(&half)[4] = sums[i / 2][i % 2];
        half[0] = bias.x, half[1] = bias.y, half[2] = bias.z, half[3] = bias.w;
    }
    pass.biases += 8 * N;
    if (!noisy) return;
    pass.dots[0] = pass.dots[1] = pass.dots[2] = pass.dots[3] = hl_bits_float(pass.factors->x);
    pass.factors += 32;
}

template <int N> HL_FN void tile_add(TilePass &pass, Sums (&sums)[N], const Block &x, bool noisy) {
    UNROLL
    for (int32_t n = 0; n < N; n++, pass.weights += 32) {
        uint4 w = *pass.weights;
        Block weights = {w.x, w.y, w.z, w.w};
        multiply(sums[n], x, weights);
    }
    if (!noisy) return;
    uint2 columns = *pass.factors;
    mma_16x8x16(pass.dots, x, columns.x, columns.y);
    pass.factors += 32;
}

template <int N> HL_FN void tile_close(TilePass &pass, Sums (&sums)[N], bool noisy) {
    if (!noisy) return;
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
    tile_open(pass, sums, NOISY);
    UNROLL
    for (int32_t k = 0; k < K; k++) tile_add(pass, sums, x[k], NOISY);
    tile_close(pass, sums, NOISY);
}

// `rows` are those of the tile's 16 lanes.
template <int N>
HL_FN void tile_add_observations(const LowRankEpisodes *a, TilePass &pass, Sums (&sums)[N],
                                 const float *rows, bool noisy) {
    const int32_t inputs = a->layers[0].inputs;
    NO_UNROLL
    for (int32_t k = 0; k < inputs; k += 16) {
        Block x;
        UNROLL
        for (int32_t i = 0; i < 4; i++) {
            int32_t column = k + sum_column(i / 2, 0);
            const float *pair = rows + sum_row(i % 2 * 2) * a->pitch + column;
            x[i] = pack_bf16(column < inputs ? infinity_to_nan(pair[0]) : 0.0f,
                             column + 1 < inputs ? infinity_to_nan(pair[1]) : 0.0f);
        }
        tile_add(pass, sums, x, noisy);
    }
}

HL_FN void tile_store_outputs(const LowRankEpisodes *a, const Sums &sums, int32_t first,
                              float *rows) {
    UNROLL
    for (int32_t i = 0; i < 8; i++) {
        int32_t column = first + sum_column(i / 4, i % 4);
        if (column < a->layers[a->last].outputs)
            rows[sum_row(i % 4) * a->pitch + a->jobs.batch.obs.words + column] = sums[i / 4][i % 4];
    }
}

// From the observations of 16 rows to their outputs, before the last activation. It takes two
// hidden layers of one chunk each, which stay in registers.
template <bool RELU, bool NOISY>
HL_FN void tile_forward(const LowRankEpisodes *a, TilePass pass, float *rows) {
    Sums first[LOW_RANK_CHUNK / 16], second[LOW_RANK_CHUNK / 16], last[1];
    tile_open(pass, first, NOISY);
    tile_add_observations(a, pass, first, rows, NOISY);
    tile_close(pass, first, NOISY);
    tile_layer<RELU, NOISY>(pass, second, first);
    tile_layer<RELU, NOISY>(pass, last, second);
    tile_store_outputs(a, last[0], 0, rows);
}

// The sums of a layer's blocks from `first` on. `pass.factors` stays at the layer's start.
template <int N>
HL_FN void tile_chunk(const LowRankEpisodes *a, TilePass &pass, int32_t layer, int32_t first,
                      Sums (&sums)[N], const float *rows, const uint4 *before) {
    const bool noisy = a->jobs.population.noise;
    const uint2 *factors = pass.factors;
    tile_open(pass, sums, noisy);
    if (layer == 0) tile_add_observations(a, pass, sums, rows, noisy);
    const int32_t depth = layer ? low_rank_input_blocks(a, layer) : 0;
    NO_UNROLL
    for (int32_t k = 0; k < depth; k += 2) {
        UNROLL
        for (int32_t i = 0; i < 2; i++) {
            const uint4 words = before[32 * (k + i)];
            const Block x = {words.x, words.y, words.z, words.w};
            tile_add(pass, sums, x, noisy);
        }
    }
    pass.factors += 32 * first;
    tile_close(pass, sums, noisy);
    pass.factors = factors;
}

// tile_forward for any other network. Each lane reads back only the activations that it stored.
HL_FN void tile_forward_chunks(const LowRankEpisodes *a, TilePass pass, float *rows,
                               uint4 *activations) {
    const int32_t N = LOW_RANK_CHUNK / 16;
    uint4 *before = activations + 32 * a->widest, *after = activations;
    NO_UNROLL
    for (int32_t layer = 0; layer < a->last; layer++) {
        const int32_t blocks = low_rank_output_blocks(a, layer);
        NO_UNROLL
        for (int32_t first = 0; first < blocks; first += N) {
            Sums sums[N];
            tile_chunk(a, pass, layer, first, sums, rows, before);
            UNROLL
            for (int32_t n = 0; n < N; n++) {
                Block x;
                if (a->jobs.brain.layers[0].activation == NEURON_RELU)
                    tile_activate<true>(x, sums[n]);
                else tile_activate<false>(x, sums[n]);
                after[32 * (first + n)] = make_uint4(x[0], x[1], x[2], x[3]);
            }
        }
        pass.factors += 32 * (1 + low_rank_input_blocks(a, layer) + blocks);
        uint4 *spare = before;
        before = after, after = spare;
    }
    NO_UNROLL
    for (int32_t first = 0; first < low_rank_output_blocks(a, a->last); first++) {
        Sums sums[1];
        tile_chunk(a, pass, a->last, first, sums, rows, before);
        tile_store_outputs(a, sums[0], 16 * first, rows);
    }
}

// Returns whether the lane's job goes on.
HL_FN bool low_rank_act(const LowRankEpisodes *a, const EnvBatch *batch, EnvInstance *instance,
                        int64_t job, float *obs) {
    const EpisodeJobs *t = &a->jobs;
    int32_t count = a->layers[a->last].outputs;
    float *outputs = obs + batch->obs.words;
    HlAction *action = (HlAction *)(outputs + count);
    NO_UNROLL
    for (int32_t i = 0; i < count; i++)
        outputs[i] = neuron_fire(t->brain.layers[0].activation, outputs[i]);
    return job_steps(t, batch, instance, job, obs, outputs, action);
}

HL_FN void low_rank_play(const LowRankEpisodes *a, TilePass pass, uint2 *slices, uint32_t warp) {
    const EpisodeJobs *t = &a->jobs;
    int32_t lane = lane_id(), pitch = a->pitch, tile_words = 32 * a->slices;
    uint4 *activations = (uint4 *)(slices + 2 * tile_words);
    float *rows = (float *)(activations + 64 * a->widest), *obs = rows + lane * pitch;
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
            if (a->widest || a->last != 2) tile_forward_chunks(a, pass, own, activations + lane);
            else if (relu && t->population.noise) tile_forward<true, true>(a, pass, own);
            else if (relu) tile_forward<true, false>(a, pass, own);
            else if (t->population.noise) tile_forward<false, true>(a, pass, own);
            else tile_forward<false, false>(a, pass, own);
        }
        __syncwarp();
        RECOMPUTE_FROM(batch.seed);
        live = live && low_rank_act(a, &batch, &instance, job, obs);
    }
}

HL_FN void low_rank_play(const LowRankEpisodes *a) {
#if HAS_TENSOR_CORES
    uint8_t *shared = (uint8_t *)shared_memory();
    uint4 *weights = (uint4 *)(shared + a->bias_bytes);
    low_rank_load_weights(a, (float *)shared, weights);
    __syncthreads();

    uint32_t own = threadIdx.x / 32, warp = blockIdx.x * (blockDim.x / 32) + own;
    if (warp >= low_rank_warp_count(&a->jobs)) return;
    TilePass pass = {(float4 *)shared + lane_id() % 4, weights + lane_id(), nullptr, {}};
    low_rank_play(a, pass, (uint2 *)(shared + a->block_bytes + own * a->warp_bytes), warp);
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
