// What the parts of a blueprint are drawn with. Everything is drawn twice: first with no arrays,
// only to count, and then into arrays of the size that was found.
#ifndef TRAIN_ES_DRAFT_H
#define TRAIN_ES_DRAFT_H

#include "train/es/blueprint.h"

typedef struct {
    Blueprint *blueprint;
    Brain *brain;
    bool for_gpu;
    HlRng rng;
    int64_t genes, weights, state, work, tables, factors; // taken so far
    int32_t inputs;                                       // of the next layer
    Error *error;
} Draft;

// Takes floats or words from one of the counts above, and gives the first. Each starts a cache
// line.
static inline int32_t draft_take(int64_t *taken, int64_t count) {
    int64_t first = *taken;
    *taken += ROUND_UP(count, 16);
    return (int32_t)first;
}

// Factors for the rows of a matrix, and for its columns and the one of its biases.
static inline GeneFactors draft_factors(Draft *d, int32_t rows, int32_t columns) {
    GeneFactors first = {(int32_t)d->factors, (int32_t)(d->factors + rows)};
    d->factors += (int64_t)rows + columns + 1;
    return first;
}

// Appends the gene at (row, column) of the matrix whose first factors are given.
static inline void draft_gene(Draft *d, int32_t place, GeneFactors first, int32_t row,
                              int32_t column, float guess) {
    Blueprint *b = d->blueprint;
    int64_t gene = d->genes++;
    if (!b->places) return;
    b->places[gene] = place;
    b->factors[gene] = (GeneFactors){first.row + row, first.column + column};
    b->guess[gene] = guess;
}

static inline float draft_weight(Draft *d, int32_t inputs) {
    return d->blueprint->places ? hl_rng_normal(&d->rng) / sqrtf((float)inputs) : 0;
}

static inline void draft_note(Draft *d, int32_t at, int32_t value) {
    if (d->blueprint->tables) d->blueprint->tables[at] = value;
}

// Refuses the brain if it has no room for so many more entries, masked or not.
static inline bool draft_has_room(const Draft *d, double entries) {
    return (d->genes <= BRAIN_MAX_GENES &&
            entries + (double)(d->weights + d->work) <= BRAIN_MAX_ENTRIES) ||
           FAIL_INPUT(d->error,
                      "brain is too large: it can have %d genes, and %d weights and activations "
                      "before masks; use fewer neurons or channels, a mask, or a smaller picture",
                      BRAIN_MAX_GENES, BRAIN_MAX_ENTRIES);
}

bool draft_convolutions(Draft *d, const BrainPart *cnn, const Task *task);
bool draft_ctrnn(Draft *d, const BrainPart *ctrnn, int32_t outputs);
bool draft_feed_forward(Draft *d, const BrainPart *part, int32_t outputs);
bool draft_lstm(Draft *d, const BrainPart *part, int32_t width);

#endif
