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
    float2 *x, *sums;
    float sigma;
} MirroredPair;

template <int ROWS> struct alignas(MIN(4 * ROWS, 16)) Floats { float at[ROWS]; };

// Writes [parts][pitch] partial sums. A lane takes ROWS rows of one part at a time.
template <int ROWS> HL_FN void pair_gemv(const MirroredPair &p, const Matrix m, int32_t pitch) {
    const uint32_t across = (uint32_t)pitch / ROWS;
    const Floats<ROWS> *centre = (const Floats<ROWS> *)(p.centre + m.weights);
    const Floats<ROWS> *noise = (const Floats<ROWS> *)(p.noise + m.weights);
    NO_UNROLL
    for (uint32_t item = lane_id(); item < m.parts * across; item += 32) {
        const uint32_t part = item / across, column = item - part * across;
        const int32_t first = (int32_t)part * m.depth, last = MIN(first + m.depth, m.entries);
        const Floats<ROWS> bias = centre[m.entries * across + column], bias_noise = noise[m.entries * across + column];
        Floats<2 * ROWS> sums;
        UNROLL
        for (int32_t i = 0; i < 2 * ROWS; i++)
            sums.at[i] = part ? 0.0f : fmaf(i % 2 ? -p.sigma : p.sigma, bias_noise.at[i / 2], bias.at[i / 2]);
        GPU_UNROLL(4)
        for (int32_t k = first; k < last; k++) {
            const Floats<ROWS> c = centre[k * across + column], n = noise[k * across + column];
            const float2 x = p.x[k];
            UNROLL
            for (int32_t i = 0; i < 2 * ROWS; i++)
                sums.at[i] = fmaf(fmaf(i % 2 ? -p.sigma : p.sigma, n.at[i / 2], c.at[i / 2]), i % 2 ? x.y : x.x, sums.at[i]);
        }
        ((Floats<2 * ROWS> *)p.sums)[item] = sums;
    }
}

// From the inputs in p.x to the outputs there.
HL_FN void pair_forward(const Brain *brain, const MirroredPair &p) {
    NO_UNROLL
    for (int32_t number = 0; number < brain->layer_count; number++) {
        const BrainLayer *layer = &brain->layers[number];
        const int32_t pitch = layer->pitch, parts = layer->input.parts;
        if ((pitch | layer->input.weights) % 4 == 0) pair_gemv<4>(p, layer->input, pitch);
        else pair_gemv<1>(p, layer->input, pitch);
        __syncwarp();
        NO_UNROLL
        for (int32_t row = lane_id(); row < pitch; row += 32) {
            float2 sum = p.sums[row];
            GPU_UNROLL(3)
            for (int32_t part = 1; part < parts; part++)
                sum.x += p.sums[part * pitch + row].x, sum.y += p.sums[part * pitch + row].y;
            p.x[row] = layer->activation == NEURON_TANH ? make_float2(hl_tanh(sum.x), hl_tanh(sum.y))
                                                        : make_float2(neuron_relu(sum.x), neuron_relu(sum.y));
        }
        __syncwarp();
    }
}

// `rows` has each member's observation, outputs and action.
HL_FN void pair_play(const MirroredEpisodes *a, const MirroredPair &p, int64_t pair, int32_t run, float *rows) {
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
            ((float *)p.x)[2 * i + lane % 2] = infinity_to_nan(brain->scales ? brain_scale(brain, i, input) : input);
        }
        __syncwarp();
        pair_forward(brain, p);
        NO_UNROLL
        for (int32_t i = lane / 2; i < count; i += 16) outputs[i] = ((float *)p.x)[2 * i + lane % 2];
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
    const MirroredPair p = {centre, noise, (float2 *)(noise + a->x), (float2 *)(noise + a->sums), t->population.sigma};
    const uint32_t runs = t->runs, warps = block.lanes / 32;
    for (uint32_t task = blockIdx.x * warps + block.lane / 32; task < a->tasks; task += gridDim.x * warps) {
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

#define MIRRORED_KERNEL(name) GPU_KERNEL(name, MirroredEpisodes, 32 * MIRRORED_WARPS, 1) { mirrored_play(&args); }

#endif
