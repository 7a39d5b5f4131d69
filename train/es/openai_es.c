// OPENAI_ES (Salimans et al., 2017): mirrored noise around one policy, which Adam moves.
#include "kernels/evolve/openai_es.h"
#include "train/es/optimizer.h"

// The limit on population_scratch, which every team that expresses a member needs.
enum { MAX_SCRATCH = 16 << 10 };

const HlOption openai_es_options[] = {
    HL_OPTION(OpenAiEsOptions, INT, population_size, "256", 2, OPENAI_MAX_SIZE,
              "Candidates in a generation, in mirrored pairs"),
    HL_OPTION(OpenAiEsOptions, FLOAT, sigma, "0.1", 1e-10, 1e10, "The deviation of the noise"),
    HL_OPTION(OpenAiEsOptions, FLOAT, learning_rate, "0.03", 0, 1e10, "Adam's step size"),
    HL_OPTION(OpenAiEsOptions, FLOAT, weight_decay, "0", 0, 1e6,
              "This times the policy is taken from the gradient, before Adam"),
    HL_OPTION(OpenAiEsOptions, INT, rank, "0", 0, 1024,
              "The rank of each matrix's noise; 0 draws a normal number for every gene"),
    {0}};

static bool configure(EsOptimizer *optimizer, Error *error) {
    const OpenAiEsOptions *o = optimizer->state;
    Population *p = &optimizer->population;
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

static bool plan(EsOptimizer *optimizer, Memory *memory, const Device *device, Error *error) {
    (void)device;
    OpenAiEs *openai = optimizer->state;
    Population *p = &optimizer->population;
    p->length = optimizer->genome_shape.genes;
    if (p->noise == NOISE_LOW_RANK) {
        p->factor_count = optimizer->genome_shape.factor_count;
        int32_t most = p->factor_count > 8 * MAX_SCRATCH ? 0 : MAX_SCRATCH / (4 * factor_words(p));
        if (p->rank > most)
            return FAIL_INPUT(error,
                              "optimizer.rank is %d, but with the %d rows and columns of this "
                              "brain it can be at most %d; lower it, or use 0 for full noise",
                              p->rank, p->factor_count, most);
        MEMORY_ADD(memory, p->factors, p->length)->initial = optimizer->genome_shape.factors;
    }
    openai->population = *p;
    openai_plan(openai, memory);
    return true;
}

static void start(EsOptimizer *optimizer, Queue *queue, bool seeded) {
    (void)seeded;
    OpenAiEs *openai = optimizer->state;
    optimizer->population.genomes = optimizer->policy;
    openai->population = optimizer->population;
    openai->by_score = optimizer->ranking.by_score;
    openai->adam.parameters = optimizer->policy;
    openai_start(openai, queue);
}

// Nothing to do: candidates are regenerated from the generation's number.
static void ask(const EsOptimizer *optimizer, Queue *queue) { (void)optimizer, (void)queue; }

static void tell(const EsOptimizer *optimizer, Queue *queue) {
    openai_step(optimizer->state, queue);
}

const EsMethod openai_es_method = {.type = "OPENAI_ES",
                                   .options = openai_es_options,
                                   .state_size = sizeof(OpenAiEs),
                                   .configure = configure,
                                   .plan = plan,
                                   .start = start,
                                   .ask = ask,
                                   .tell = tell,
                                   .needs_initial_params = true};
