#include "kernels/evolve/shared_tile.h"

#include <string.h>

#include "kernels/brain/think.h"
#include "kernels/fused/cpu_product.h"

void shared_tile_open(SharedTile *tile, const SharedNetwork *a) {
    const Population *p = &a->trials.population;
    for (int32_t i = 0; i < SHARED_LAYERS; i++) {
        const GenomeLayer *l = &a->layers[i];
        for (int32_t row = 0; row < l->outputs; row++)
            for (int32_t seat = 0; seat < TILE_SEATS; seat++)
                tile->biases[i][row][seat] = l->biases < 0 ? 0.0f : p->genomes[l->biases + row];
    }
    // Idle seats are computed too, and leftovers that are subnormal would stall them.
    memset(tile->factors, 0, sizeof *tile->factors * (size_t)p->factor_count);
    memset(tile->sigmas, 0, sizeof tile->sigmas);
}

void shared_tile_seat(SharedTile *tile, const SharedNetwork *a, int32_t seat, int64_t trial) {
    const Trials *t = &a->trials;
    const Population *p = &t->population;
    int64_t member = trial / t->runs;
    Origin origin = trial_origin(t, member, (int32_t)(trial % t->runs));
    tile->seeds[seat] = origin.seed;
    tile->indices[seat] = origin.index;
    tile->trials[seat] = trial;
    if (!p->noise) return;
    uint32_t signs[DIVIDE_UP(SHARED_MAX_FACTORS, 128) * 4] = {0};
    for (int32_t quad = 0; quad < factor_words(p) / 4; quad++)
        noise_signs(p, member / 2, quad, signs + 4 * quad);
    for (int32_t i = 0; i < p->factor_count; i++)
        tile->factors[i][seat] = 1.0f - 2.0f * (float)factor_bit(signs, i);
    tile->sigmas[seat] = member % 2 ? -p->sigma : p->sigma;
}

void shared_tile_move(SharedTile *tile, const SharedNetwork *a, int32_t to, int32_t from) {
    tile->seeds[to] = tile->seeds[from];
    tile->indices[to] = tile->indices[from];
    tile->trials[to] = tile->trials[from];
    tile->sigmas[to] = tile->sigmas[from];
    for (int32_t i = 0; i < a->trials.population.factor_count; i++)
        tile->factors[i][to] = tile->factors[i][from];
}

// y += sigma (c . x) r, where both are [units][width].
static void add_noise(const SharedTile *tile, const GenomeLayer *l, const float *x, float *y,
                      int32_t width) {
    for (int32_t seat = 0; seat < width; seat += VECTOR_WIDTH) {
        const float *c = tile->factors[l->column_factors] + seat,
                    *r = tile->factors[l->row_factors] + seat;
        Vector dot = l->biases < 0 ? vector_of(0.0f) : vector_load(c + l->inputs * TILE_SEATS);
        for (int32_t k = 0; k < l->inputs; k++)
            dot =
                vector_fma(vector_load(c + k * TILE_SEATS), vector_load(x + k * width + seat), dot);
        dot *= vector_load(tile->sigmas + seat);
        for (int32_t k = 0; k < l->outputs; k++) {
            float *sum = y + k * width + seat;
            vector_store(sum, vector_fma(vector_load(r + k * TILE_SEATS), dot, vector_load(sum)));
        }
    }
}

void shared_tile_act(SharedTile *tile, const SharedNetwork *a, int32_t seats) {
    const Trials *t = &a->trials;
    const ViewLayout *layout = &t->batch.view;
    int32_t width = ROUND_UP(seats, CPU_ALIGNMENT), stride = view_stride(layout);
    for (int32_t i = 0; i < layout->inputs; i++)
        for (int32_t seat = 0; seat < width; seat++) {
            float input = tile->views[MIN(seat, seats - 1) * stride + i];
            tile->x[0][i * width + seat] =
                infinity_to_nan(t->brain.scales ? brain_scale(&t->brain, i, input) : input);
        }
    for (int32_t i = 0; i < SHARED_LAYERS; i++) {
        const GenomeLayer *l = &a->layers[i];
        float *x = tile->x[i % 2], *y = tile->x[1 - i % 2];
        small_multiply(&(SmallProduct){y, tile->biases[i][0], TILE_SEATS,
                                       t->population.genomes + l->weights, l->inputs, 1, x,
                                       l->outputs, width, l->inputs, FINISH_PLAIN});
        if (t->population.noise) add_noise(tile, l, x, y, width);
        neurons_fire(t->brain.layers[i].activation, y, y, l->outputs * width, hl_alone());
    }
    for (int32_t seat = 0; seat < seats; seat++) {
        float outputs[SHARED_OUTPUTS] = {0};
        for (int32_t i = 0; i < a->layers[SHARED_LAYERS - 1].outputs; i++)
            outputs[i] = tile->x[SHARED_LAYERS % 2][i * width + seat];
        tile->acts[seat] = trial_choose(t, outputs, view_mask(layout, tile->views + seat * stride),
                                        tile->actions + seat * t->space.count);
    }
}
