// The kernels of OpenAI-ES: centred ranks, the weighted sum of the noise, and Adam's step.
#include "kernels/evolve/openai_es.h"

enum { MAX_SLICES = 128 };

// How many places hold a key above `key`, or with `or_equal` not below it.
HL_FN int32_t places_ahead(const OpenAiEs *o, double key, bool or_equal) {
    int32_t low = 0, high = o->population.size;
    while (low < high) {
        int32_t middle = (low + high) / 2;
        double other = ranking_key(o->by_score[middle].score);
        if (other > key || (or_equal && other == key)) low = middle + 1;
        else high = middle;
    }
    return low;
}

// Members that tie share the mean of their first and last place.
HL_FN void openai_centre_ranks(const OpenAiEs *o, int64_t place) {
    const Ranked *own = o->by_score + place;
    int32_t size = o->population.size, first = (int32_t)place, last = first;
    double key = ranking_key(own->score);
    if (first > 0 && ranking_key(own[-1].score) == key) first = places_ahead(o, key, false);
    if (last + 1 < size && ranking_key(own[1].score) == key) last = places_ahead(o, key, true) - 1;
    o->ranks[own->member] = size - 1 - first - last;
    if (place == 0)
        *o->adam.step =
            adam_decide(*o->population.generation + 1, o->options.learning_rate, 0, INFINITY);
}
DECLARE_KERNEL(openai_centre_ranks, OpenAiEs)
ITEM_KERNEL(openai_centre_ranks, OpenAiEs)

HL_FN int32_t pair_weight(const OpenAiEs *o, int64_t pair) {
    return o->ranks[2 * pair] - o->ranks[2 * pair + 1];
}

// One team's work: a slice of the pairs, for a tile of the genes.
typedef struct {
    int32_t slice, begin, size; // its genes
    double *sums;               // [size]
} TileSums;

HL_FN TileSums tile_of(const OpenAiEs *o, int64_t index) {
    int32_t slice = (int32_t)index / o->tiles, begin = (int32_t)index % o->tiles * o->tile;
    TileSums tile = {slice, begin, MIN(o->tile, o->population.length - begin),
                     o->sums + (int64_t)slice * o->population.length + begin};
    return tile;
}

enum { FULL_QUADS = 128, FULL_TILE = 4 * FULL_QUADS };

// A lane touches only its own part of the scratch memory.
HL_FN void openai_sum_full(const OpenAiEs *o, int64_t index, HlTeam team) {
    TileSums tile = tile_of(o, index);
    int32_t quads = DIVIDE_UP(tile.size, 4);
    float *sums = (float *)team.scratch; // [4][FULL_QUADS]
    HL_EACH (team, quad, quads)
        for (int32_t j = 0; j < 4; j++) sums[j * FULL_QUADS + quad] = 0;
    for (int32_t pair = tile.slice; pair < o->population.size / 2; pair += o->slices) {
        float weight = (float)pair_weight(o, pair);
        INDEPENDENT
        HL_EACH (team, quad, quads) {
            float normals[4];
            noise_normals(&o->population, pair, tile.begin / 4 + quad, normals);
            UNROLL
            for (int32_t j = 0; j < 4; j++)
                sums[j * FULL_QUADS + quad] = fmaf(weight, normals[j], sums[j * FULL_QUADS + quad]);
        }
    }
    HL_EACH (team, quad, quads)
        for (int32_t j = 0; j < MIN(4, tile.size - 4 * quad); j++)
            tile.sums[4 * quad + j] = sums[j * FULL_QUADS + quad];
}
DECLARE_KERNEL(openai_sum_full, OpenAiEs)
TEAM_KERNEL(openai_sum_full, OpenAiEs, FULL_QUADS)

// Low-rank noise is a sum of terms, `rank` for each pair, and a team takes BATCH terms at once. A
// bundle is a word of one factor's signs in 32 terms, so row bundle ^ column bundle gives a gene's
// signs. Each DIGIT bits of that index a table of signed sums of weights. The sums are integers, so
// DIGIT changes no result; 4 keeps a GPU's tables free of bank conflicts.
enum { BUNDLES = 8, BATCH = 32 * BUNDLES, LOW_RANK_LANES = 512 };
enum { GPU_DIGIT = 4, DIGIT = HL_GPU ? GPU_DIGIT : 8 };

typedef struct {
    int32_t weights[BATCH];
    uint32_t signs[4][BATCH]; // of 128 factors
    int32_t tables[BATCH / DIGIT][1 << DIGIT];
} NoiseBatch;

HL_FN int64_t term_count(const Population *p) { return (int64_t)(p->size / 2) * p->rank; }

HL_FN void tabulate_weights(const OpenAiEs *o, int64_t first, NoiseBatch *batch, HlTeam team) {
    const Population *p = &o->population;
    HL_EACH (team, term, BATCH) {
        bool present = first + term < term_count(p);
        batch->weights[term] = present ? pair_weight(o, (first + term) / p->rank) : 0;
    }
    hl_sync(team);
    HL_EACH (team, entry, (BATCH / DIGIT) << DIGIT) {
        int32_t digit = entry >> DIGIT, bits = entry & ((1 << DIGIT) - 1), sum = 0;
        for (int32_t bit = 0; bit < DIGIT; bit++)
            sum += (1 - 2 * (bits >> bit & 1)) * batch->weights[digit * DIGIT + bit];
        batch->tables[digit][bits] = sum;
    }
}

// `bundles` is [BUNDLES][factor_count].
HL_FN void bundle_factors(const Population *p, int64_t first, NoiseBatch *batch, uint32_t *bundles,
                          HlTeam team) {
    int32_t quads = factor_words(p) / 4, rank = p->rank;
    int32_t first_pair = (int32_t)(first / rank), first_k = (int32_t)(first % rank);
    for (int32_t quad = 0; quad < quads; quad++) {
        HL_EACH (team, term, BATCH) {
            uint32_t words[4];
            int32_t k = first_k + term;
            noise_signs(p, first_pair + k / rank, k % rank * quads + quad, words);
            for (int32_t i = 0; i < 4; i++) batch->signs[i][term] = words[i];
        }
        hl_sync(team);
        HL_EACH (team, cell, BUNDLES * 128) {
            int32_t bundle = cell / 128, factor = 128 * quad + cell % 128;
            if (factor >= p->factor_count) continue;
            const uint32_t *signs = &batch->signs[factor / 32 % 4][32 * bundle];
            uint32_t bits = 0;
            for (int32_t term = 0; term < 32; term++)
                bits |= (signs[term] >> factor % 32 & 1) << term;
            bundles[bundle * p->factor_count + factor] = bits;
        }
        hl_sync(team);
    }
}

HL_FN void openai_sum_low_rank(const OpenAiEs *o, int64_t index, HlTeam team) {
    const Population *p = &o->population;
    TileSums tile = tile_of(o, index);
    NoiseBatch *batch = (NoiseBatch *)team.scratch;
    uint32_t *bundles = o->bundles + index * BUNDLES * p->factor_count;
    for (int64_t number = tile.slice; number * BATCH < term_count(p); number += o->slices) {
        tabulate_weights(o, number * BATCH, batch, team);
        bundle_factors(p, number * BATCH, batch, bundles, team);
        HL_EACH (team, i, tile.size) {
            GeneFactors gene = p->factors[tile.begin + i];
            int64_t total = 0;
            UNROLL
            for (int32_t bundle = 0; bundle < BUNDLES; bundle++) {
                const uint32_t *factors = bundles + bundle * p->factor_count;
                uint32_t signs = factors[gene.row] ^ factors[gene.column];
                int32_t sum = 0;
                UNROLL
                for (int32_t digit = 0; digit < 32 / DIGIT; digit++)
                    sum += batch->tables[bundle * (32 / DIGIT) + digit]
                                        [signs >> digit * DIGIT & ((1 << DIGIT) - 1)];
                total += sum;
            }
            tile.sums[i] = (number == tile.slice ? 0 : tile.sums[i]) + (double)total;
        }
        hl_sync(team);
    }
}
DECLARE_KERNEL(openai_sum_low_rank, OpenAiEs)
TEAM_KERNEL(openai_sum_low_rank, OpenAiEs, LOW_RANK_LANES)

HL_FN void openai_move(const OpenAiEs *o, int64_t gene) {
    const Population *p = &o->population;
    double sum = 0;
    GPU_UNROLL(16)
    for (int32_t slice = 0; slice < o->slices; slice++)
        sum += o->sums[(int64_t)slice * p->length + gene];
    double scale = 0.5 / ((p->size - 1.0) * p->size * p->sigma * sqrt((double)MAX(p->rank, 1)));
    AdamState old = adam_load(&o->adam, gene);
    adam_update(&o->adam, *o->adam.step, gene, old,
                fmaf(o->options.weight_decay, old.parameter, (float)(-scale * sum)));
}
DECLARE_KERNEL(openai_move, OpenAiEs)
ITEM_KERNEL(openai_move, OpenAiEs)

#if !HL_GPU
void openai_plan(OpenAiEs *o, Memory *memory) {
    const Population *p = &o->population;
    bool full = p->noise == NOISE_FULL;
    // Each low-rank team builds the bundles of every factor, so a long tile spreads that cost.
    o->tile = full ? FULL_TILE : MAX(8192, 4 * p->factor_count);
    o->tiles = (int32_t)DIVIDE_UP((int64_t)p->length, o->tile);
    int64_t pieces = full ? DIVIDE_UP(p->size / 2, 16) : DIVIDE_UP(term_count(p), BATCH);
    int32_t enough_teams = full ? 2048 : 256; // to fill a GPU
    o->slices = (int32_t)MIN(pieces, MIN(DIVIDE_UP(enough_teams, o->tiles), MAX_SLICES));

    MEMORY_ADD(memory, o->ranks, p->size);
    MEMORY_ADD(memory, o->sums, (int64_t)o->slices * p->length);
    if (!full)
        MEMORY_ADD(memory, o->bundles, (int64_t)o->slices * o->tiles * BUNDLES * p->factor_count);
    o->adam.size = p->length;
    o->adam.epsilon = 1e-8f;
    MEMORY_ADD(memory, o->adam.step, 1);
    buffer_persist(MEMORY_ADD(memory, o->adam.means, p->length), "adam.means", TENSOR_F32);
    buffer_persist(MEMORY_ADD(memory, o->adam.squares, p->length), "adam.squares", TENSOR_F32);
}

void openai_start(const OpenAiEs *o, Queue *queue) {
    queue_zero(queue, o->adam.means, sizeof(float) * (size_t)o->adam.size);
    queue_zero(queue, o->adam.squares, sizeof(float) * (size_t)o->adam.size);
}

void openai_step(const OpenAiEs *o, Queue *queue) {
    const Population *p = &o->population;
    int64_t teams = (int64_t)o->slices * o->tiles, genes = MIN(o->tile, p->length);
    openai_centre_ranks_launch(queue, grid_items(p->size, 10), o);
    if (p->noise == NOISE_FULL) {
        int64_t cost = genes * (p->size / 2 / o->slices);
        openai_sum_full_launch(queue,
                               grid_teams(teams, FULL_QUADS, FULL_TILE * sizeof(float), cost), o);
    } else {
        size_t scratch =
            offsetof(NoiseBatch, tables) + sizeof(int32_t[BATCH / GPU_DIGIT][1 << GPU_DIGIT]);
        if (!queue->device->is_gpu) scratch = sizeof(NoiseBatch);
        int64_t cost = (genes / 16 + 50) * (term_count(p) / o->slices);
        openai_sum_low_rank_launch(queue, grid_teams(teams, LOW_RANK_LANES, (int32_t)scratch, cost),
                                   o);
    }
    openai_move_launch(queue, grid_items(p->length, 5 + o->slices), o);
}
#endif
