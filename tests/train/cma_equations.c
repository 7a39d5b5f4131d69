// CMA_ES against its equations, restated with plain matrices in double precision.
#include "kernels/evolve/cma.h"
#include "tests/support/es_optimizers.h"

typedef struct {
    int64_t n, size, mu;
    bool diagonal;
    int generation, stalls;
    double sigma;
    double *mean, *pc, *ps; // [n]
    double *c, *lower;      // [n][n]
    double *z, *y;          // [size][n]
} Plain;

static double *doubles(Test *t, int64_t count) {
    return test_allocate(t, sizeof(double) * (size_t)count);
}

static void plain_start(Test *t, Plain *p) {
    int64_t n = p->n;
    p->mean = doubles(t, n), p->pc = doubles(t, n), p->ps = doubles(t, n);
    p->c = doubles(t, n * n), p->lower = doubles(t, n * n);
    p->z = doubles(t, p->size * n), p->y = doubles(t, p->size * n);
    for (int64_t i = 0; i < n; i++) p->c[i * n + i] = 1;
}

static void plain_ask(Plain *p) {
    int64_t n = p->n;
    for (int64_t i = 0; i < n; i++) {
        for (int64_t j = 0; j <= i; j++) {
            double rest = p->c[i * n + j];
            for (int64_t k = 0; k < j; k++) rest -= p->lower[i * n + k] * p->lower[j * n + k];
            p->lower[i * n + j] = i == j ? sqrt(rest) : rest / p->lower[j * n + j];
        }
    }
    for (int64_t m = 0; m < p->size; m++) {
        HlRng rng = hl_rng(1, RANDOM_NOISE, (uint64_t)m << 8, (uint64_t)p->generation);
        float pair[2];
        for (int64_t i = 0; i < n; i++) {
            if (i % 2 == 0) hl_rng_normals(&rng, &pair[0], &pair[1]);
            p->z[m * n + i] = pair[i % 2];
            p->y[m * n + i] = 0;
            for (int64_t k = 0; k <= i; k++)
                p->y[m * n + i] += p->lower[i * n + k] * p->z[m * n + k];
        }
    }
}

static void plain_tell(Test *t, Plain *p, const double *fitness) {
    double n = (double)p->n, *w = doubles(t, p->size), sum = 0, squares = 0, norm = 0;
    for (int64_t m = 0; m < p->size; m++) {
        double place = 1;
        for (int64_t other = 0; other < p->size; other++) place += fitness[other] > fitness[m];
        sum += w[m] = MAX(0, log((double)p->mu + 0.5) - log(place));
    }
    for (int64_t m = 0; m < p->size; m++) squares += pow(w[m] /= sum, 2);
    double mass = 1 / squares, cc = 4 / (n + 4), cs = (mass + 2) / (n + mass + 3);
    double faster = p->diagonal ? (n + 2) / 3 : 1, c1 = faster * 2 / (pow(n + 1.3, 2) + mass);
    double cmu = fmin(1 - c1, faster * 2 * (mass - 2 + 1 / mass) / (pow(n + 2, 2) + mass));
    double damping = 1 + 2 * fmax(0, sqrt((mass - 1) / (n + 1)) - 1) + cs;
    double chi = sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n * n)), *shift = doubles(t, p->n);

    for (int64_t i = 0; i < p->n; i++) {
        double z = 0;
        for (int64_t m = 0; m < p->size; m++) {
            z += w[m] * p->z[m * p->n + i];
            shift[i] += w[m] * p->y[m * p->n + i];
        }
        p->mean[i] += p->sigma * shift[i];
        p->ps[i] = (1 - cs) * p->ps[i] + sqrt(cs * (2 - cs) * mass) * z;
        norm = hypot(norm, p->ps[i]);
    }
    p->generation++;
    int moves = norm / sqrt(1 - pow(1 - cs, 2 * p->generation)) / chi < 1.4 + 2 / (n + 1);
    p->stalls += !moves;
    p->sigma *= exp((norm / chi - 1) * cs / damping);
    for (int64_t i = 0; i < p->n; i++)
        p->pc[i] = (1 - cc) * p->pc[i] + moves * sqrt(cc * (2 - cc) * mass) * shift[i];
    for (int64_t i = 0; i < p->n; i++) {
        for (int64_t j = p->diagonal ? i : 0; j <= i; j++) {
            double *c = &p->c[i * p->n + j];
            *c = (1 - c1 - cmu + !moves * c1 * cc * (2 - cc)) * *c + c1 * p->pc[i] * p->pc[j];
            for (int64_t m = 0; m < p->size; m++)
                *c += cmu * w[m] * p->y[m * p->n + i] * p->y[m * p->n + j];
        }
    }
}

// sigma^2 C, which rescaling leaves as it is.
static void check_spread(Test *t, const TestEsOptimizer *s, const Plain *p) {
    const Buffer *b =
        test_saved_buffer(&s->memory, p->diagonal ? "cma.variances" : "cma.covariance");
    CHECK(b);
    TiledMatrix c = {optimizers_fetch(t, s, b->data, (size_t)b->bytes), p->diagonal};
    double ratio = *(double *)optimizers_fetch(t, s, s->optimizer.sigma, sizeof(double)) / p->sigma;
    for (int64_t i = 0; i < p->n; i++)
        for (int64_t j = p->diagonal ? i : 0; j <= i; j++)
            CHECK_NEAR(ratio * ratio * *tiled_cell(c, p->diagonal ? 0 : j, i), p->c[i * p->n + j],
                       1e-5 * sqrt(p->c[i * p->n + i] * p->c[j * p->n + j]));
}

// Fitness rises linearly along the first gene, or else favours short steps.
static void check_generations(Test *t, Plain *p, int generations, bool grad) {
    TestEsOptimizer *s =
        test_es_optimizer(t, t->queue, (int32_t)p->n,
                          "type: CMA_ES, population_size: %d, mu: %d, sigma: %g, diagonal: %s",
                          (int)p->size, (int)p->mu, p->sigma, p->diagonal ? "true" : "false");
    CHECK_OK(s);
    if (p->mu == 0) p->mu = MAX(1, p->size / 2);
    plain_start(t, p);
    double *fitness = doubles(t, p->size);
    for (int generation = 0; generation < generations && !t->failed; generation++) {
        const float *members = optimizers_ask(t, s), *policy = optimizers_policy(t, s);
        plain_ask(p);
        for (int64_t m = 0; m < p->size; m++) {
            fitness[m] = grad ? p->y[m * p->n] : 0;
            for (int64_t i = 0; i < p->n; i++) {
                double step = p->sigma * p->y[m * p->n + i];
                double tolerance = 1e-5 * (0.1 + p->sigma + fabs(p->mean[i]) + fabs(step));
                CHECK_NEAR(members[m * p->n + i], p->mean[i] + step, tolerance);
                CHECK_NEAR(policy[i], p->mean[i], tolerance);
                if (!grad) fitness[m] -= pow(p->z[m * p->n + i], 2);
            }
        }
        optimizers_tell(t, s, fitness, NULL);
        plain_tell(t, p, fitness);
        check_spread(t, s, p);
    }
}

TEST(generations_follow_the_equations) {
    const int64_t shapes[][3] = {{1, 1, 0},    {2, 5, 5},   {10, 11, 0},
                                 {64, 70, 31}, {131, 9, 1}, {70, 200, 0}};
    for (int i = 0; i < 2 * COUNT_OF(shapes); i++) {
        const int64_t *shape = shapes[i / 2];
        Plain p = {shape[0], shape[1], shape[2], .diagonal = i % 2, .sigma = 0.3};
        check_generations(t, &p, 5, true);
    }
}

TEST(the_covariance_path_stalls_on_a_linear_slope) {
    for (int diagonal = 0; diagonal < 2; diagonal++) {
        Plain p = {8, 16, 0, .diagonal = diagonal, .sigma = 1e-3};
        check_generations(t, &p, 12, true);
        CHECK(p.stalls > 0 && p.stalls < p.generation);
    }
}

TEST(rescaling_a_tiny_covariance_leaves_the_search_distribution_unchanged) {
    for (int diagonal = 0; diagonal < 2; diagonal++) {
        Plain p = {3, 40, 0, .diagonal = diagonal, .sigma = 1};
        check_generations(t, &p, 70, false);
        CHECK(p.c && p.c[0] < 0x1p-40);
    }
}
