// Updates the hall of fame on the device. Genomes are compared by a 64-bit fingerprint.
#include "kernels/evolve/hall_of_fame.h"

enum { SCREEN_LANES = 128, SCREEN_TEAMS = 1024, ASSIGN_LANES = 512 };

typedef struct {
    HallOfFame hall;
    Population population;
    const Ranked *by_fitness;
    int32_t screeners; // teams that have filled HallOfFame.known; 0 if it is not filled
} OfferArgs;

HL_FN void hall_vacate(const HallOfFame *hall, int64_t row) {
    HallEntry vacancy = {0, 0, row, 0};
    hall->members[row] = vacancy;
    if (row == 0) *hall->count = 0;
}
DECLARE_KERNEL(hall_vacate, HallOfFame)
ITEM_KERNEL(hall_vacate, HallOfFame)

// A sum modulo 2^64, and so in any order, of each gene's bits and position through SplitMix64's
// finaliser (Steele et al., 2014).
HL_FN uint64_t fingerprint(const float *genome, int32_t length, HlTeam team) {
    uint64_t sum = 0;
    GPU_UNROLL(4)
    HL_EACH (team, i, length) {
        uint64_t x = (uint64_t)(i + 1) << 32 | hl_float_bits(genome[i]);
        x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9u;
        x = (x ^ x >> 27) * 0x94d049bb133111ebu;
        sum += x ^ x >> 31;
    }
    uint64_t high = (uint64_t)team_sum(team, (uint32_t)(sum >> 32));
    return (high << 32) + (uint64_t)team_sum(team, (uint32_t)sum);
}

// The fitness that a candidate must exceed. NaN exceeds nothing.
HL_FN double hall_bar(const HallOfFame *hall, int32_t count) {
    return count < hall->capacity ? -INFINITY : hall->members[count - 1].fitness;
}

// Where a genome is among the first `count` members, or `count`.
HL_FN int32_t hall_find(const HallOfFame *hall, int32_t count, uint64_t print, HlTeam team) {
    int32_t behind = 0;
    HL_EACH (team, i, count) behind += hall->members[i].fingerprint == print ? count - i : 0;
    return count - (int32_t)team_sum(team, behind);
}

// Selection fills a stored population with copies of the hall's members. Many teams mark those
// here, so that the one team that updates the hall can skip them.
HL_FN void hall_screen(const OfferArgs *a, int64_t first, HlTeam team) {
    const HallOfFame *hall = &a->hall;
    const Population *p = &a->population;
    int32_t count = (int32_t)*hall->count;
    double bar = hall_bar(hall, count);
    for (int64_t place = first; place < p->size; place += a->screeners) {
        Ranked candidate = a->by_fitness[place];
        bool known = false;
        if (candidate.score > bar && count > 0 && candidate.score <= hall->members[0].fitness) {
            const float *genome = p->genomes + candidate.member * p->stride;
            int32_t at = hall_find(hall, count, fingerprint(genome, hall->length, team), team);
            known = at < count && candidate.score <= hall->members[at].fitness;
        }
        if (team.lane == 0) hall->known[place] = known;
    }
}
DECLARE_KERNEL(hall_screen, OfferArgs)
TEAM_KERNEL(hall_screen, OfferArgs, SCREEN_LANES)

HL_FN int64_t next_unknown(const OfferArgs *a, int64_t place, HlTeam team) {
    int64_t size = a->population.size;
    while (a->screeners > 0 && place < size && a->hall.known[place]) {
        // Each lane gives one bit of a sum that a double holds exactly.
        bool unknown = place + team.lane >= size || !a->hall.known[place + team.lane];
        int32_t width = MIN(team.lanes, 52);
        uint64_t bit = unknown && team.lane < width ? (uint64_t)1 << team.lane : 0;
        uint64_t unknowns = (uint64_t)team_sum(team, (double)bit);
        for (; width > 0 && !(unknowns & 1); width--, unknowns >>= 1) place++;
    }
    return place;
}

// Puts `entry` behind all that are as fit, and moves those between there and `from` back by one.
HL_FN void hall_promote(const HallOfFame *hall, int32_t from, HallEntry entry, HlTeam team) {
    HallEntry *before = (HallEntry *)((char *)team.scratch + TEAM_SUM_SCRATCH);
    HL_EACH (team, i, from) before[i] = hall->members[i];
    hl_sync(team);
    HL_EACH (team, i, from + 1) {
        if (i < from && before[i].fitness >= entry.fitness) continue;
        hall->members[i] = i == 0 || before[i - 1].fitness >= entry.fitness ? entry : before[i - 1];
    }
    hl_sync(team);
}

// Takes candidates from the best down, and writes each genome into the first vacant entry's row. An
// entry that is pushed out of a full hall becomes that vacant entry.
HL_FN void hall_assign(const OfferArgs *a, int64_t index, HlTeam team) {
    const HallOfFame *hall = &a->hall;
    int32_t count = (int32_t)hall->count[index];
    for (int64_t place = 0; (place = next_unknown(a, place, team)) < a->population.size; place++) {
        Ranked candidate = a->by_fitness[place];
        if (!(candidate.score > hall_bar(hall, count))) break;
        HallEntry entry = {candidate.score, *a->population.generation, hall->members[count].row, 0};
        float *genome = hall->genomes + entry.row * hall->length;
        population_express(&a->population, candidate.member, hall->length, NULL, genome,
                           team.scratch, team);
        entry.fingerprint = fingerprint(genome, hall->length, team);

        int32_t at = hall_find(hall, count, entry.fingerprint, team);
        if (at < count && entry.fitness <= hall->members[at].fitness) continue;
        entry.row = hall->members[at].row;
        hall_promote(hall, at, entry, team);
        count += at == count && count < hall->capacity;
    }
    hl_sync(team);
    if (team.lane == 0) hall->count[index] = count;
}
DECLARE_KERNEL(hall_assign, OfferArgs)
TEAM_KERNEL(hall_assign, OfferArgs, ASSIGN_LANES)

#if !HL_GPU
void hall_plan(HallOfFame *hall, const Population *population, Memory *memory) {
    hall->length = population->length;
    buffer_persist(MEMORY_ADD(memory, hall->count, 1), "hall.count", TENSOR_I64);
    SAVED_STRUCT(HallEntry, 32);
    buffer_persist(MEMORY_ADD(memory, hall->members, hall_rows(hall)), "hall.members", TENSOR_U8);
    buffer_persist(MEMORY_ADD(memory, hall->genomes, hall_rows(hall) * hall->length),
                   "hall.genomes", TENSOR_F32);
    MEMORY_ADD(memory, hall->known, population->size);
}

void hall_empty(const HallOfFame *hall, Queue *queue) {
    hall_vacate_launch(queue, grid_items(hall_rows(hall), 1), hall);
    queue_zero(queue, hall->genomes, sizeof(float) * (size_t)(hall_rows(hall) * hall->length));
}

void hall_offer(const HallOfFame *hall, const Population *population, const Ranked *by_fitness,
                Queue *queue) {
    OfferArgs args = {*hall, *population, by_fitness, 0};
    int32_t lanes = 32 * MIN(1 + hall->length / 128, ASSIGN_LANES / 32);
    if (population->noise == NOISE_NONE) {
        args.screeners = MIN(population->size, SCREEN_TEAMS);
        int64_t cost = (int64_t)(population->size / args.screeners) * (10 + hall->length / 8);
        hall_screen_launch(
            queue, grid_teams(args.screeners, MIN(lanes, SCREEN_LANES), TEAM_SUM_SCRATCH, cost),
            &args);
    }
    int32_t scratch = MAX(population_scratch(population),
                          TEAM_SUM_SCRATCH + hall->capacity * (int32_t)sizeof(HallEntry));
    hall_assign_launch(queue, grid_teams(1, lanes, scratch, 1), &args);
}
#endif
