// OPENAI_ES (Salimans et al., 2017): mirrored noise around one policy, which Adam moves.
#include "kernels/evolve/ascent.h"
#include "train/es/search.h"

// Of population_scratch, which every team that expresses a member needs.
enum { MAX_SCRATCH = 16 << 10 };

const HlOption openai_es_options[] = {
    HL_OPTION(AscentOptions, INT, population_size, "256", 2, ASCENT_MAX_SIZE,
              "Candidates in a generation, in mirrored pairs"),
    HL_OPTION(AscentOptions, FLOAT, sigma, "0.1", 1e-10, 1e10, "The deviation of the noise"),
    HL_OPTION(AscentOptions, FLOAT, learning_rate, "0.03", 0, 1e10, "Adam's step size"),
    HL_OPTION(AscentOptions, FLOAT, weight_decay, "0", 0, 1e6,
              "This times the policy is taken from the gradient, before Adam"),
    HL_OPTION(AscentOptions, INT, rank, "0", 0, 1024,
              "The rank of each matrix's noise; 0 draws a normal number for every gene"),
    {0}};

static bool configure(Search *search, Error *error) {
    const AscentOptions *o = search->state;
    Population *p = &search->population;
    p->size = o->population_size;
    p->noise = o->rank ? NOISE_LOW_RANK : NOISE_FULL;
    p->sigma = o->sigma;
    p->rank = o->rank;
    return p->size % 2 == 0 ||
           FAIL_INPUT(error,
                      "optimizer.population_size is %d, but OPENAI_ES samples mirrored pairs; use "
                      "an even number, such as %d",
                      p->size, p->size + 1);
}

static bool plan(Search *search, Memory *memory, const Device *device, Error *error) {
    (void)device;
    Ascent *ascent = search->state;
    Population *p = &search->population;
    p->length = search->genetics.genes;
    if (p->noise == NOISE_LOW_RANK) {
        p->factor_count = search->genetics.factor_count;
        int32_t most = p->factor_count > 8 * MAX_SCRATCH ? 0 : MAX_SCRATCH / (4 * factor_words(p));
        if (p->rank > most)
            return FAIL_INPUT(error,
                              "optimizer.rank is %d, but with the %d rows and columns of this "
                              "brain it can be at most %d; lower it, or use 0 for full noise",
                              p->rank, p->factor_count, most);
        MEMORY_ADD(memory, p->factors, p->length)->initial = search->genetics.factors;
    }
    ascent->population = *p;
    ascent_plan(ascent, memory);
    return true;
}

static void start(Search *search, Queue *queue, bool seeded) {
    (void)seeded;
    Ascent *ascent = search->state;
    search->population.genomes = search->policy;
    ascent->population = search->population;
    ascent->by_score = search->ranking.by_score;
    ascent->adam.parameters = search->policy;
    ascent_start(ascent, queue);
}

// The generation's number is all that its candidates need.
static void ask(const Search *search, Queue *queue) { (void)search, (void)queue; }

static void tell(const Search *search, Queue *queue) { ascent_step(search->state, queue); }

const Optimiser openai_es_optimiser = {.type = "OPENAI_ES",
                                       .options = openai_es_options,
                                       .state_size = sizeof(Ascent),
                                       .configure = configure,
                                       .plan = plan,
                                       .start = start,
                                       .ask = ask,
                                       .tell = tell,
                                       .needs_guess = true};
