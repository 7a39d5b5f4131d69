// The hall of fame: the distinct genomes with the best raw fitness of the whole run.
#ifndef KERNELS_EVOLVE_HALL_OF_FAME_H
#define KERNELS_EVOLVE_HALL_OF_FAME_H

#include "kernels/evolve/population.h"
#include "kernels/evolve/ranking.h"

enum { HALL_MAX_CAPACITY = 1000 };

typedef struct {
    double fitness;
    int64_t generation; // in which it scored that
    int64_t row;        // of HallOfFame.genomes
    uint64_t fingerprint;
} HallEntry;

typedef struct {
    int32_t capacity, length;
    int64_t *count;
    HallEntry *members; // [hall_rows]: `count` entries, best first, then vacant ones that own a row
    float *genomes;     // [hall_rows][length]
    bool *known; // working memory: the candidate at each place of a ranking is already in the hall
} HallOfFame;

HL_FN int64_t hall_rows(const HallOfFame *hall) { return hall->capacity + 1; }

#if !HL_GPU
// Needs `capacity`.
void hall_plan(HallOfFame *hall, const Population *population, Memory *memory);
void hall_empty(const HallOfFame *hall, Queue *queue);
// A genome that is already there keeps the higher of its two fitnesses. A newcomer to a full hall
// must strictly beat the worst.
void hall_offer(const HallOfFame *hall, const Population *population, const Ranked *by_fitness,
                Queue *queue);
#endif

#endif
