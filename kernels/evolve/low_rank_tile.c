// Sets up a tile's slots, and runs its layers with their rank-1 noise.
#include "kernels/evolve/low_rank_tile.h"

#include <string.h>

#include "kernels/device/cpu_gemm.h"
#include "kernels/evolve/brain/forward.h"

// An array of `rows` words for each slot. It is NULL if the tile is only being measured.
static void *take_rows(uint8_t *base, int64_t *bytes, int64_t rows) {
    void *taken = base ? base + *bytes : NULL;
    *bytes += rows * TILE_SLOTS * 4;
    return taken;
}

static int64_t place_arrays(LowRankTile *tile, const LowRankEpisodes *a, uint8_t *base) {
    const EpisodeJobs *t = &a->jobs;
    int64_t bytes = sizeof *tile, widest = a->layers[0].inputs;
    for (int32_t i = 0; i <= a->last; i++) {
        tile->biases[i] = take_rows(base, &bytes, a->layers[i].outputs);
        widest = MAX(widest, a->layers[i].outputs);
    }
    for (int i = 0; i < 2; i++) tile->x[i] = take_rows(base, &bytes, widest);
    tile->factors = take_rows(base, &bytes, t->population.factor_count);
    tile->observations = take_rows(base, &bytes, obs_stride(&t->batch.obs));
    tile->actions = take_rows(base, &bytes, t->space.count);
    tile->signs = take_rows(base, &bytes, DIVIDE_UP(factor_words(&t->population), TILE_SLOTS));
    return bytes;
}

int64_t low_rank_tile_bytes(const LowRankEpisodes *a) {
    return place_arrays(&(LowRankTile){0}, a, NULL);
}

void low_rank_tile_open(LowRankTile *tile, const LowRankEpisodes *a) {
    const Population *p = &a->jobs.population;
    place_arrays(tile, a, (uint8_t *)tile);
    for (int32_t i = 0; i <= a->last; i++) {
        const GenomeLayer *l = &a->layers[i];
        for (int32_t row = 0; row < l->outputs; row++)
            for (int32_t slot = 0; slot < TILE_SLOTS; slot++)
                tile->biases[i][row * TILE_SLOTS + slot] =
                    l->biases < 0 ? 0.0f : p->genomes[l->biases + row];
    }
    // Idle slots are computed too, and stale subnormal numbers would slow the CPU.
    memset(tile->factors, 0, sizeof *tile->factors * (size_t)p->factor_count);
    memset(tile->sigmas, 0, sizeof tile->sigmas);
}

void low_rank_tile_slot(LowRankTile *tile, const LowRankEpisodes *a, int32_t slot, int64_t job) {
    const EpisodeJobs *t = &a->jobs;
    const Population *p = &t->population;
    int64_t member = job / t->runs;
    RngKey key = job_rng_key(t, member, (int32_t)(job % t->runs));
    tile->seeds[slot] = key.seed;
    tile->indices[slot] = key.index;
    tile->jobs[slot] = job;
    if (!p->noise) return;
    uint32_t *signs = tile->signs;
    for (int32_t quad = 0; quad < factor_words(p) / 4; quad++)
        noise_signs(p, member / 2, quad, signs + 4 * quad);
    for (int32_t i = 0; i < p->factor_count; i++)
        tile->factors[i][slot] = 1.0f - 2.0f * (float)factor_bit(signs, i);
    tile->sigmas[slot] = member % 2 ? -p->sigma : p->sigma;
}

void low_rank_tile_move(LowRankTile *tile, const LowRankEpisodes *a, int32_t to, int32_t from) {
    tile->seeds[to] = tile->seeds[from];
    tile->indices[to] = tile->indices[from];
    tile->jobs[to] = tile->jobs[from];
    tile->sigmas[to] = tile->sigmas[from];
    for (int32_t i = 0; i < a->jobs.population.factor_count; i++)
        tile->factors[i][to] = tile->factors[i][from];
}

// y += sigma (c . x) r, where both are [units][width].
static void add_noise(const LowRankTile *tile, const GenomeLayer *l, const float *x, float *y,
                      int32_t width) {
    for (int32_t slot = 0; slot < width; slot += VECTOR_WIDTH) {
        const float *c = tile->factors[l->column_factors] + slot,
                    *r = tile->factors[l->row_factors] + slot;
        Vector dot = l->biases < 0 ? vector_of(0.0f) : vector_load(c + l->inputs * TILE_SLOTS);
        for (int32_t k = 0; k < l->inputs; k++)
            dot =
                vector_fma(vector_load(c + k * TILE_SLOTS), vector_load(x + k * width + slot), dot);
        dot *= vector_load(tile->sigmas + slot);
        for (int32_t k = 0; k < l->outputs; k++) {
            float *sum = y + k * width + slot;
            vector_store(sum, vector_fma(vector_load(r + k * TILE_SLOTS), dot, vector_load(sum)));
        }
    }
}

void low_rank_tile_act(LowRankTile *tile, const LowRankEpisodes *a, int32_t slots) {
    const EpisodeJobs *t = &a->jobs;
    const ObsLayout *layout = &t->batch.obs;
    int32_t width = ROUND_UP(slots, CPU_ALIGNMENT), stride = obs_stride(layout);
    for (int32_t i = 0; i < layout->inputs; i++)
        for (int32_t slot = 0; slot < width; slot++) {
            float input = tile->observations[MIN(slot, slots - 1) * stride + i];
            tile->x[0][i * width + slot] =
                infinity_to_nan(t->brain.scales ? brain_scale(&t->brain, i, input) : input);
        }
    for (int32_t i = 0; i <= a->last; i++) {
        const GenomeLayer *l = &a->layers[i];
        float *x = tile->x[i % 2], *y = tile->x[1 - i % 2];
        small_gemm(&(SmallGemm){y, tile->biases[i], TILE_SLOTS, t->population.genomes + l->weights,
                                l->inputs, 1, x, l->outputs, width, l->inputs,
                                .epilogue = EPILOGUE_NONE});
        if (t->population.noise) add_noise(tile, l, x, y, width);
        neurons_fire(t->brain.layers[i].activation, y, y, l->outputs * width, hl_alone());
    }
    for (int32_t slot = 0; slot < slots; slot++) {
        float *outputs = tile->x[a->last % 2];
        for (int32_t i = 0; i < a->layers[a->last].outputs; i++)
            outputs[i] = tile->x[1 - a->last % 2][i * width + slot];
        tile->acts[slot] =
            job_choose(t, outputs, obs_mask(layout, tile->observations + slot * stride),
                       tile->actions + slot * t->space.count);
    }
}
