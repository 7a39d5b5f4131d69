// CMA_ES: its options, constants and buffers. kernels/evolve/cma.h has the method.
#include "base/text.h"
#include "kernels/evolve/cma.h"
#include "train/es/optimizer.h"

typedef struct {
    int32_t population_size, mu;
    double sigma;
    bool diagonal;
} CmaOptions;

typedef struct {
    CmaOptions options;
    Cma cma;
} CmaEs;

enum { LARGEST_POPULATION = 1 << 22 }; // beyond it, the last weight rounds to 0

const HlOption cma_es_options[] = {
    HL_OPTION(CmaOptions, INT, population_size, "200", 1, LARGEST_POPULATION,
              "Candidates in a generation"),
    HL_OPTION(CmaOptions, DOUBLE, sigma, "1", CMA_LEAST_SPREAD, CMA_MOST_SPREAD,
              "The first step size"),
    HL_OPTION(CmaOptions, INT, mu, "0", 0, LARGEST_POPULATION,
              "The best candidates, from which the search learns; 0 for half of them"),
    HL_OPTION(CmaOptions, BOOL, diagonal, "false", 0, 0,
              "Adapts each gene's variance but no correlations, in time and memory linear in the "
              "genes (sep-CMA-ES)"),
    {0}};

static bool cma_es_configure(EsOptimizer *optimizer, Error *error) {
    const CmaOptions *options = optimizer->state;
    optimizer->population.size = options->population_size;
    return options->mu <= options->population_size ||
           FAIL_INPUT(error,
                      "optimizer.mu is %d, more than the %d of optimizer.population_size; lower "
                      "it, or set it to 0 for half the population",
                      options->mu, options->population_size);
}

static CmaRates choose_rates(double n, int32_t mu, bool diagonal) {
    CmaRates r = {0};
    double squares = 0;
    for (int32_t rank = 0; rank < mu; rank++) {
        double weight = cma_weight(mu, rank);
        r.weight_sum += weight;
        squares += weight * weight;
    }
    double mass = MAX(1, r.weight_sum * r.weight_sum / squares);
    double speedup = diagonal ? (n + 2) / 3 : 1; // a diagonal has less to learn
    r.mu_effective = mass;
    r.cc = 4 / (n + 4);
    r.cs = (mass + 2) / (n + mass + 3);
    r.c1 = speedup * 2 / ((n + 1.3) * (n + 1.3) + mass);
    r.cmu = MIN(1 - r.c1, speedup * 2 * (mass - 2 + 1 / mass) / ((n + 2) * (n + 2) + mass));
    r.damping = 1 + 2 * MAX(0, sqrt((mass - 1) / (n + 1)) - 1) + r.cs;
    r.expected_norm = sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n * n));
    r.stall_norm = (1.4 + 2 / (n + 1)) * r.expected_norm;
    return r;
}

static Buffer *plan_strips(TiledMatrix *matrix, int64_t height, int64_t columns, Memory *memory) {
    int64_t strips = strip_count(columns);
    matrix->height = height;
    Buffer *buffer = MEMORY_ADD(memory, matrix->cells,
                                height ? (double)height * (double)(strips * STRIP_WIDTH)
                                       : (double)triangle_cells(strips));
    buffer->zeroed = true;
    return buffer;
}

static bool plan_full(Cma *cma, int64_t genes, int64_t size, Memory *memory, const Device *device,
                      Error *error) {
    double before = memory_total(memory);
    buffer_persist(plan_strips(&cma->covariance, 0, genes, memory), "cma.covariance", TENSOR_F64);
    plan_strips(&cma->factor, 0, genes, memory);
    plan_strips(&cma->normals, ROUND_UP(genes, 4), size, memory);
    plan_strips(&cma->offsets, ROUND_UP(size, STRIP_WIDTH), genes, memory);
    plan_strips(&cma->selected, cma->mu + 1, genes, memory);
    double needed = memory_total(memory) - before, available = (double)device_free_bytes(device);
    return needed <= available ||
           FAIL_INPUT(error,
                      "not enough memory on %s for CMA_ES's full covariance of %lld genes and %lld "
                      "candidates: %.0f bytes (%s) needed, %.0f bytes (%s) free; set "
                      "optimizer.diagonal=true, or use a smaller brain",
                      device->id, (long long)genes, (long long)size, needed,
                      text_bytes(needed).text, available, text_bytes(available).text);
}

static bool cma_es_plan(EsOptimizer *optimizer, Memory *memory, const Device *device,
                        Error *error) {
    CmaEs *self = optimizer->state;
    const CmaOptions *options = &self->options;
    Cma *cma = &self->cma;
    int64_t genes = optimizer->genome_shape.genes, padded = ROUND_UP(genes, STRIP_WIDTH);
    optimizer->population.length = optimizer->genome_shape.genes;
    optimizer->population.stride = ROUND_UP(genes, 4);
    cma->mu = options->mu ? options->mu : MAX(1, options->population_size / 2);
    cma->diagonal = options->diagonal;
    cma->first_sigma = options->sigma;
    cma->rates = choose_rates((double)genes, cma->mu, cma->diagonal);

    MEMORY_ADD(memory, cma->genomes, options->population_size * optimizer->population.stride)
        ->zeroed = true;
    SAVED_STRUCT(CmaStep, 16);
    buffer_persist(MEMORY_ADD(memory, cma->step, 1), "cma.step", TENSOR_F64);
    buffer_persist(MEMORY_ADD(memory, cma->mean, padded), "cma.mean", TENSOR_F64);
    buffer_persist(MEMORY_ADD(memory, cma->sigma_path, genes), "cma.sigma_path", TENSOR_F64);
    buffer_persist(MEMORY_ADD(memory, cma->covariance_path, genes), "cma.covariance_path",
                   TENSOR_F64);
    MEMORY_ADD(memory, cma->shift, genes);
    MEMORY_ADD(memory, cma->path_squares, strip_count(genes));
    MEMORY_ADD(memory, cma->decay, 1);
    if (!cma->diagonal)
        return plan_full(cma, genes, options->population_size, memory, device, error);
    buffer_persist(plan_strips(&cma->covariance, 1, genes, memory), "cma.variances", TENSOR_F64);
    plan_strips(&cma->selected, 1, genes, memory);
    return true;
}

static Cma *cma_of(const EsOptimizer *optimizer) { return &((CmaEs *)optimizer->state)->cma; }

static void cma_es_start(EsOptimizer *optimizer, Queue *queue, bool seeded) {
    Cma *cma = cma_of(optimizer);
    optimizer->population.genomes = cma->genomes;
    optimizer->sigma = &cma->step->sigma;
    cma->population = optimizer->population;
    cma->policy = optimizer->policy;
    cma->ranked = optimizer->ranking.by_score;
    cma->seeded = seeded;
    cma_reset(cma, queue);
}

static void cma_es_ask(const EsOptimizer *optimizer, Queue *queue) {
    cma_sample(cma_of(optimizer), queue);
}

static void cma_es_tell(const EsOptimizer *optimizer, Queue *queue) {
    cma_update(cma_of(optimizer), queue);
}

const EsMethod cma_es_method = {.type = "CMA_ES",
                                .options = cma_es_options,
                                .state_size = sizeof(CmaEs),
                                .configure = cma_es_configure,
                                .plan = cma_es_plan,
                                .start = cma_es_start,
                                .ask = cma_es_ask,
                                .tell = cma_es_tell};
