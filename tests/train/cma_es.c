#include "tests/support/es_optimizers.h"

static TestEsOptimizer *open_cma(Test *t, Queue *where, int32_t genes, int size, int mu,
                                 bool diagonal) {
    return test_es_optimizer(t, where, genes,
                             "type: CMA_ES, population_size: %d, mu: %d, sigma: 0.5, diagonal: %s",
                             size, mu, diagonal ? "true" : "false");
}

// Its axes span a factor of 1000. `reflect` turns them away from the genes' (Householder).
static double ellipsoid(const float *genome, int32_t genes, bool reflect) {
    double along = 0, squares = 0, sum = 0;
    for (int32_t i = 0; reflect && i < genes; i++) along += (2 + sin(i)) * (genome[i] - 1.0);
    for (int32_t i = 0; i < genes; i++) squares += pow(2 + sin(i), 2);
    for (int32_t i = 0; i < genes; i++) {
        double x = genome[i] - 1.0 - 2 * along / squares * (2 + sin(i));
        sum += pow(1e6, i / (genes - 1.0)) * x * x;
    }
    return -sum;
}

static double separable(const float *genome, int32_t n) { return ellipsoid(genome, n, false); }
static double rotated(const float *genome, int32_t n) { return ellipsoid(genome, n, true); }

static double rosenbrock(const float *x, int32_t genes) {
    double sum = 0;
    for (int32_t i = 0; i + 1 < genes; i++)
        sum += 100 * pow(x[i + 1] - pow(x[i], 2), 2) + pow(1.0 - x[i], 2);
    return -sum;
}

static double flat(const float *genome, int32_t genes) { return (void)genome, (void)genes, 0; }
static double broken(const float *genome, int32_t genes) { return flat(genome, genes) + NAN; }
static double grad(const float *genome, int32_t genes) { return genome[0] + genome[genes - 1]; }

// Narrows one direction for ever, and leaves the others free.
static double gully(const float *x, int32_t genes) { return -fabs((double)x[0] - x[genes - 1]); }
static double needle(const float *genome, int32_t genes) { return -fabsf(genome[genes - 1]); }

static double shortfall(Test *t, Fitness *fitness, int32_t genes, bool diagonal, int generations) {
    TestEsOptimizer *s = open_cma(t, t->queue, genes, 16, 0, diagonal);
    if (!s) return NAN;
    optimizers_run(t, s, generations, fitness);
    return -fitness(optimizers_policy(t, s), genes);
}

// The long runs are left to the CPU, whose bits a GPU is shown to share.
TEST(it_solves_the_classic_functions) {
    SKIP_UNLESS(!t->queue->device->is_gpu);
    CHECK_NEAR(shortfall(t, sphere_fitness, 10, false, 150), 0, 1e-8);
    CHECK_NEAR(shortfall(t, sphere_fitness, 70, false, 700), 0, 1e-8);
    CHECK_NEAR(shortfall(t, rotated, 10, false, 500), 0, 1e-6);
    CHECK_NEAR(shortfall(t, rosenbrock, 10, false, 600), 0, 1e-8);
}

TEST(a_diagonal_learns_scales_quickly_and_correlations_never) {
    SKIP_UNLESS(!t->queue->device->is_gpu);
    CHECK_NEAR(shortfall(t, separable, 30, true, 700), 0, 1e-6);
    CHECK(shortfall(t, separable, 30, false, 700) > 1);
    CHECK(shortfall(t, rotated, 10, true, 500) > 1e-3);
}

static void check_finite(Test *t, TestEsOptimizer *s, Fitness *fitness, int generations) {
    CHECK_OK(s);
    const Population *p = &s->optimizer.population;
    for (int generation = 0; generation < generations; generation++) {
        optimizers_run(t, s, 1, fitness);
        for (int32_t i = 0; i < p->size * p->length; i++) CHECK_NEAR(s->members[i], 0, 1e20);
    }
    double sigma = *(double *)optimizers_fetch(t, s, s->optimizer.sigma, sizeof sigma);
    CHECK(isnormal(sigma) && sigma > 0);
}

TEST(genomes_stay_finite_where_there_is_nothing_to_converge_on) {
    SKIP_UNLESS(!t->queue->device->is_gpu);
    Fitness *const kinds[] = {flat, broken, grad, gully, needle};
    for (int i = 0; i < 2 * COUNT_OF(kinds); i++) {
        check_finite(t, open_cma(t, t->queue, 2, 5, 5, i % 2), kinds[i / 2], 8000);
        check_finite(t, open_cma(t, t->queue, 12, 5, 5, i % 2), kinds[i / 2], 3000);
        check_finite(t, open_cma(t, t->queue, 3, 100, 0, i % 2), kinds[i / 2], 1500);
    }
}

static void check_same(Test *t, TestEsOptimizer *one, TestEsOptimizer *other, Fitness *fitness,
                       int count) {
    optimizers_run(t, one, count, fitness);
    optimizers_run(t, other, count, fitness);
    const Population *p = &one->optimizer.population;
    CHECK(!memcmp(one->members, other->members, sizeof(float) * (size_t)(p->size * p->length)));
    CHECK(optimizers_equal(t, one, other));
}

TEST(a_gpu_gives_the_bits_of_a_cpu) {
    SKIP_UNLESS(t->queue->device->is_gpu);
    const int shapes[][3] = {{2, 5, 4}, {65, 130, 4}, {301, 37, 3}, {2, 100, 60}};
    for (int i = 0; i < 2 * COUNT_OF(shapes); i++) {
        const int *shape = shapes[i / 2];
        TestEsOptimizer *gpu = open_cma(t, t->queue, shape[0], shape[1], 0, i % 2);
        TestEsOptimizer *cpu = open_cma(t, t->cpu, shape[0], shape[1], 0, i % 2);
        CHECK_OK(gpu && cpu);
        check_same(t, gpu, cpu, needle, shape[2]);
    }
}

typedef struct {
    Device device;
    Queue queue;
} Cores;

static void close_cores(void *object) {
    Cores *cores = object;
    queue_close(&cores->queue);
    device_close(&cores->device);
}

TEST(threads_change_no_bit) {
    SKIP_UNLESS(!t->queue->device->is_gpu);
    Cores *cores = test_allocate(t, sizeof(Cores[2]));
    for (int i = 0; i < 2; i++) {
        test_defer(t, close_cores, &cores[i]);
        CHECK_OK(device_open(&cores[i].device, "cpu", 1 + 2 * i, &t->error));
        CHECK_OK(queue_open(&cores[i].queue, &cores[i].device, &t->error));
    }
    for (int diagonal = 0; diagonal < 2; diagonal++) {
        TestEsOptimizer *one = open_cma(t, &cores[0].queue, 450, 130, 0, diagonal);
        TestEsOptimizer *three = open_cma(t, &cores[1].queue, 450, 130, 0, diagonal);
        CHECK_OK(one && three);
        check_same(t, one, three, sphere_fitness, 4);
    }
}

TEST(a_checkpoint_continues_exactly) {
    for (int diagonal = 0; diagonal < 2; diagonal++) {
        TestEsOptimizer *first = open_cma(t, t->queue, 70, 12, 0, diagonal);
        TestEsOptimizer *resumed = open_cma(t, t->queue, 70, 12, 0, diagonal);
        CHECK_OK(first && resumed);
        optimizers_run(t, first, 3, sphere_fitness);
        optimizers_copy(t, resumed, first);
        check_same(t, first, resumed, sphere_fitness, 3);
    }
}

TEST(a_seeded_start_is_centred_on_the_policy_and_forgets_the_past) {
    enum { GENES = 70 };
    const float *policy = test_random(t, GENES, 100, 3);
    for (int diagonal = 0; diagonal < 2; diagonal++) {
        TestEsOptimizer *fresh = open_cma(t, t->queue, GENES, 6, 0, diagonal);
        TestEsOptimizer *used = open_cma(t, t->queue, GENES, 6, 0, diagonal);
        CHECK_OK(fresh && used);
        optimizers_run(t, used, 2, sphere_fitness);
        optimizers_seed(fresh, policy);
        optimizers_seed(used, policy);
        optimizers_run(t, fresh, 2, sphere_fitness);
        optimizers_run(t, used, 2, sphere_fitness);
        for (int i = 0; i < 6 * GENES; i++) {
            CHECK(used->members[i] == fresh->members[i]);
            CHECK_NEAR(fresh->members[i], policy[i % GENES], 4);
        }
    }
}

TEST(impossible_settings_are_refused_with_a_hint) {
    CHECK_REFUSED(open_cma(t, t->queue, 4, 5, 6, false), "optimizer.mu is 6, more than the 5");
    CHECK_REFUSED(open_cma(t, t->queue, 4, 0, 0, false), "optimizer.population_size");
    CHECK_REFUSED(test_es_optimizer(t, t->queue, 4, "type: CMA_ES, sigma: 0"), "optimizer.sigma");
    CHECK_REFUSED(open_cma(t, t->queue, 1000000, 2, 0, false), "optimizer.diagonal=true");
    CHECK_OK(open_cma(t, t->cpu, 1000000, 2, 0, true));
}

TEST(the_largest_sizes_do_not_wrap_around) {
    EsOptimizer optimizer = {0};
    Memory *memory = test_allocate(t, sizeof *memory);
    json_t *given = json_pack("{s:s, s:i}", "type", "CMA_ES", "population_size", 1 << 22);
    json_decref(es_optimizer_configure(&optimizer, given, 1, &t->error));
    json_decref(given);
    bool planned = es_optimizer_plan(&optimizer, (GenomeShape){.genes = INT32_MAX}, memory,
                                     t->queue->device, &t->error);
    es_optimizer_close(&optimizer);
    const double bytes = memory_total(memory);
    memory_release(memory);
    CHECK_REFUSED(planned, "full covariance of 2147483647 genes");
    CHECK(bytes > 8.0 * INT32_MAX * INT32_MAX);
}
