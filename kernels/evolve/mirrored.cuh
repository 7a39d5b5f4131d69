// Whole episodes of a feed-forward brain under full noise. A warp plays a mirrored pair, whose two
// members share their noise, and the block shares the centre. So shared memory holds twice as many
// members as it would in teams. Lanes 0 and 1 step the two environments.
//
// Every sum is in the order of brain/matrix.h, so the results are those of a team.
//
// The includer has defined EnvInstance, instance_step, instance_reset and instance_observe.
#ifndef KERNELS_EVOLVE_MIRRORED_CUH
#define KERNELS_EVOLVE_MIRRORED_CUH

#include "kernels/device/tiles.cuh"
#include "kernels/evolve/brain/forward.h"
#include "kernels/evolve/lane_step.cuh"

// In shared memory. A float2 has a number for each member.
typedef struct {
    const float *centre;
    float *noise;
    float2 *x, *y, *sums; // a layer's inputs and outputs
    float sigma;
} MirroredPair;

// ROWS neighbouring rows, for both members.
template <int ROWS> struct RowSums {
    float2 at[ROWS];

    __device__ __forceinline__ void add(const RowSums &other) {
        UNROLL
        for (int32_t i = 0; i < ROWS; i++) at[i].x += other.at[i].x, at[i].y += other.at[i].y;
    }
};

// Both members' weights at this place.
template <int ROWS> HL_FN RowSums<ROWS> pair_weights(const MirroredPair &p, int32_t place) {
    struct alignas(4 * ROWS) Floats {
        float at[ROWS];
    };
    const Floats centre = *(const Floats *)(p.centre + place),
                 noise = *(const Floats *)(p.noise + place);
    RowSums<ROWS> weights;
    UNROLL
    for (int32_t i = 0; i < ROWS; i++)
        weights.at[i] = make_float2(fmaf(p.sigma, noise.at[i], centre.at[i]),
                                    fmaf(-p.sigma, noise.at[i], centre.at[i]));
    return weights;
}

// Part 0 includes the biases.
template <int ROWS>
HL_FN RowSums<ROWS> part_sum(const MirroredPair &p, const Matrix &m, int32_t pitch, int32_t row,
                             int32_t part) {
    const int32_t first = part * m.depth, last = MIN(first + m.depth, m.entries);
    RowSums<ROWS> sums = {};
    if (part == 0) sums = pair_weights<ROWS>(p, m.weights + m.entries * pitch + row);
    GPU_UNROLL(8)
    for (int32_t k = first; k < last; k++) {
        const RowSums<ROWS> weights = pair_weights<ROWS>(p, m.weights + k * pitch + row);
        const float2 x = p.x[k];
        UNROLL
        for (int32_t i = 0; i < ROWS; i++)
            sums.at[i] = make_float2(fmaf(weights.at[i].x, x.x, sums.at[i].x),
                                     fmaf(weights.at[i].y, x.y, sums.at[i].y));
    }
    return sums;
}

template <int ROWS> HL_FN void rows_fire(int32_t activation, const RowSums<ROWS> &sums, float2 *y) {
    UNROLL
    for (int32_t i = 0; i < ROWS; i++)
        y[i] = activation == NEURON_TANH
                   ? make_float2(hl_tanh(sums.at[i].x), hl_tanh(sums.at[i].y))
                   : make_float2(neuron_relu(sums.at[i].x), neuron_relu(sums.at[i].y));
}

// A lane takes two whole rows, unless mirrored_splits_rows.
HL_FN void pair_layer(const BrainLayer *layer, const MirroredPair &p) {
    const Matrix m = layer->input;
    const int32_t pitch = layer->pitch;
    if (!mirrored_splits_rows(layer)) {
        NO_UNROLL
        for (int32_t row = 2 * lane_id(); row < pitch; row += 64) {
            RowSums<2> sums;
            NO_UNROLL
            for (int32_t part = 0; part < m.parts; part++) {
                const RowSums<2> own = part_sum<2>(p, m, pitch, row, part);
                if (part) sums.add(own);
                else sums = own;
            }
            rows_fire(layer->activation, sums, p.y + row);
        }
        return;
    }
    NO_UNROLL
    for (uint32_t item = lane_id(); item < (uint32_t)(m.parts * pitch); item += 32)
        p.sums[item] =
            part_sum<1>(p, m, pitch, (int32_t)(item % pitch), (int32_t)(item / pitch)).at[0];
    __syncwarp();
    NO_UNROLL
    for (int32_t row = lane_id(); row < pitch; row += 32) {
        RowSums<1> sums = {{p.sums[row]}};
        GPU_UNROLL(3)
        for (int32_t part = 1; part < m.parts; part++) sums.add({{p.sums[part * pitch + row]}});
        rows_fire(layer->activation, sums, p.y + row);
    }
}

// From the inputs in p.x to the outputs, which it returns.
HL_FN const float *pair_forward(const Brain *brain, MirroredPair p) {
    NO_UNROLL
    for (int32_t number = 0; number < brain->layer_count; number++) {
        pair_layer(&brain->layers[number], p);
        __syncwarp();
        float2 *spare = p.x;
        p.x = p.y, p.y = spare;
    }
    return (const float *)p.x;
}

// `rows` has each member's observation, outputs and action.
HL_FN void pair_play(const MirroredEpisodes *a, const MirroredPair &p, int64_t pair, int32_t run,
                     float *rows) {
    const EpisodeJobs *t = &a->jobs;
    const Brain *brain = &t->brain;
    const int32_t lane = lane_id(), count = brain->layers[brain->layer_count - 1].size;
    const int64_t job = (2 * pair + lane) * t->runs + run;
    bool live = lane < 2 && job >= t->first && job < t->first + t->count;
    float *obs = rows + lane % 2 * a->pitch, *outputs = obs + t->batch.obs.words;
    HlAction *action = (HlAction *)(outputs + count);
    RngKey key = job_rng_key(t, 2 * pair, run);
    EnvBatch batch = batch_from(&t->batch, &key, 0);
    EnvInstance instance = {};
    instance_reset(&batch, &instance, 0, hl_alone());
    for (uint32_t playing; (playing = __ballot_sync(ALL_LANES, live));) {
        if (live) instance_observe(&batch, &instance, obs, hl_alone());
        __syncwarp();
        NO_UNROLL
        for (int32_t i = lane / 2; i < brain->inputs; i += 16) {
            const float input = playing >> lane % 2 & 1 ? obs[i] : 0.0f;
            ((float *)p.x)[2 * i + lane % 2] =
                infinity_to_nan(brain->scales ? brain_scale(brain, i, input) : input);
        }
        __syncwarp();
        const float *both = pair_forward(brain, p);
        NO_UNROLL
        for (int32_t i = lane / 2; i < count; i += 16) outputs[i] = both[2 * i + lane % 2];
        __syncwarp();
        RECOMPUTE_FROM(batch.seed);
        live = live && job_steps(t, &batch, &instance, job, obs, outputs, action);
    }
}

HL_FN void mirrored_play(const MirroredEpisodes *a) {
    const EpisodeJobs *t = &a->jobs;
    const Brain *brain = &t->brain;
    float *centre = (float *)shared_memory();
    const HlTeam block = block_team();
    HL_EACH (block, i, a->weight_floats + block.lanes / 32 * a->warp_floats) centre[i] = 0.0f;
    __syncthreads();
    HL_EACH (block, i, brain->genes) centre[brain->places[i]] = t->population.genomes[i];
    __syncthreads();

    float *noise = centre + a->weight_floats + block.lane / 32 * a->warp_floats;
    const MirroredPair p = {centre,
                            noise,
                            (float2 *)(noise + a->x),
                            (float2 *)(noise + a->y),
                            (float2 *)(noise + a->sums),
                            t->population.sigma};
    const uint32_t runs = t->runs, warps = block.lanes / 32;
    for (uint32_t task = blockIdx.x * warps + block.lane / 32; task < a->tasks;
         task += gridDim.x * warps) {
        const int64_t pair = (uint32_t)t->first / runs / 2 + task / runs;
        NO_UNROLL
        for (int32_t quad = lane_id(); 4 * quad < brain->genes; quad += 32) {
            float normals[4];
            noise_normals(&t->population, pair, quad, normals);
            UNROLL
            for (int32_t j = 0; j < 4; j++)
                if (4 * quad + j < brain->genes) noise[brain->places[4 * quad + j]] = normals[j];
        }
        pair_play(a, p, pair, (int32_t)(task % runs), noise + a->rows);
    }
}

#define MIRRORED_KERNEL(name)                                                                      \
    GPU_KERNEL(name, MirroredEpisodes, 32 * MIRRORED_WARPS, 1) { mirrored_play(&args); }

#endif
