// Builds the parts of a genome layout. Every part is built twice: first with no arrays, only to
// count, and then into arrays of the size that was found.
#ifndef TRAIN_ES_GENOME_BUILDER_H
#define TRAIN_ES_GENOME_BUILDER_H

#include "train/es/genome_layout.h"

typedef struct {
    GenomeLayout *genome_layout;
    Brain *brain;
    bool for_gpu;
    HlRng rng;
    int64_t genes, weights, state, work, tables, factors; // taken so far
    int32_t inputs;                                       // of the next layer
    Error *error;
} GenomeBuilder;

// Reserves `count` floats or words from one of the builder's totals, aligned to a cache line, and
// returns their offset.
static inline int32_t builder_take(int64_t *taken, int64_t count) {
    int64_t first = *taken;
    *taken += ROUND_UP(count, 16);
    return (int32_t)first;
}

// Reserves noise factors for a matrix's rows, its columns, and its column of biases.
static inline GeneFactors builder_factors(GenomeBuilder *d, int32_t rows, int32_t columns) {
    GeneFactors first = {(int32_t)d->factors, (int32_t)(d->factors + rows)};
    d->factors += (int64_t)rows + columns + 1;
    return first;
}

// Appends the gene at (row, column) of the matrix whose first factors are given.
static inline void builder_gene(GenomeBuilder *d, int32_t place, GeneFactors first, int32_t row,
                                int32_t column, float initial_value) {
    GenomeLayout *b = d->genome_layout;
    int64_t gene = d->genes++;
    if (!b->places) return;
    b->places[gene] = place;
    b->factors[gene] = (GeneFactors){first.row + row, first.column + column};
    b->initial_params[gene] = initial_value;
}

static inline float builder_weight(GenomeBuilder *d, int32_t inputs) {
    return d->genome_layout->places ? hl_rng_normal(&d->rng) / sqrtf((float)inputs) : 0;
}

static inline void builder_set_table(GenomeBuilder *d, int32_t at, int32_t value) {
    if (d->genome_layout->tables) d->genome_layout->tables[at] = value;
}

// Refuses the brain if `entries` more weights, counted before masks, would exceed its limits.
static inline bool builder_has_room(const GenomeBuilder *d, double entries) {
    return (d->genes <= BRAIN_MAX_GENES &&
            entries + (double)(d->weights + d->work) <= BRAIN_MAX_ENTRIES) ||
           FAIL_INPUT(d->error,
                      "brain is too large: it can have %d genes, and %d weights and activations "
                      "before masks; use fewer neurons or channels, a mask, or a smaller image",
                      BRAIN_MAX_GENES, BRAIN_MAX_ENTRIES);
}

bool builder_convolutions(GenomeBuilder *d, const BrainPart *cnn, const EnvConfig *env_config);
bool builder_ctrnn(GenomeBuilder *d, const BrainPart *ctrnn, int32_t outputs);
bool builder_feed_forward(GenomeBuilder *d, const BrainPart *part, int32_t outputs);
bool builder_lstm(GenomeBuilder *d, const BrainPart *part, int32_t width);

#endif
