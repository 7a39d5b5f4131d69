#include "kernels/evolve/openai_es.h"
#include "hotloop/random.h"
#include "tests/support/es_optimizers.h"

static const float *saved(Test *t, const TestEsOptimizer *s, const char *name) {
    const Buffer *buffer = test_saved_buffer(&s->memory, name);
    return optimizers_fetch(t, s, buffer->data, (size_t)buffer->bytes);
}

static double centred_rank(const double *fitness, int32_t size, int32_t member) {
    double rank = -0.5, own = isnan(fitness[member]) ? -INFINITY : fitness[member];
    for (int32_t i = 0; i < size; i++) {
        double other = isnan(fitness[i]) ? -INFINITY : fitness[i];
        rank += other < own ? 1 : other == own ? 0.5 : 0;
    }
    return rank / (size - 1) - 0.5;
}

// Adam's mean shows the size of the gradient, which its step hides.
static void check_steps(Test *t, int32_t genes, int32_t size, int32_t rank) {
    const double sigma = 0.25, rate = 0.05, decay = 0.125;
    TestEsOptimizer *s =
        test_es_optimizer(t, t->queue, genes,
                          "type: OPENAI_ES, population_size: %d, rank: %d, sigma: %g, "
                          "learning_rate: %g, weight_decay: %g",
                          size, rank, sigma, rate, decay);
    CHECK_OK(s);
    optimizers_seed(s, test_random(t, genes, 1, 5));
    double *fitness = test_allocate(t, sizeof(double) * (size_t)size);
    double *ranks = test_allocate(t, sizeof(double) * (size_t)size);
    double *means = test_allocate(t, sizeof(double) * (size_t)genes);
    double *squares = test_allocate(t, sizeof(double) * (size_t)genes);
    HlRng rng = hl_rng(9, 0, 0, 0);
    for (int step = 1; step <= 3; step++) {
        const float *members = optimizers_ask(t, s), *centre = optimizers_policy(t, s);
        for (int32_t i = 0; i < size; i++) {
            fitness[i] = hl_rng_below(&rng, size);
            if (hl_rng_below(&rng, 10) == 0) fitness[i] = NAN;
        }
        for (int32_t i = 0; i < size; i++) ranks[i] = centred_rank(fitness, size, i);
        optimizers_tell(t, s, fitness, NULL);
        const float *moved = optimizers_policy(t, s), *own_means = saved(t, s, "adam.means");
        for (int32_t gene = 0; gene < genes; gene++) {
            double gradient = decay * centre[gene];
            for (int64_t i = 0; i < size; i++)
                gradient -= ranks[i] * ((double)members[i * genes + gene] - centre[gene]) /
                            (sigma * sigma * size);
            means[gene] = 0.9 * means[gene] + 0.1 * gradient;
            squares[gene] = 0.999 * squares[gene] + 0.001 * gradient * gradient;
            double spread = sqrt(squares[gene] / (1 - pow(0.999, step))) + 1e-8;
            double change = -rate * means[gene] / (1 - pow(0.9, step)) / spread;
            CHECK_NEAR(own_means[gene], means[gene], 1e-6);
            CHECK_NEAR(moved[gene], centre[gene] + change, 1e-6 + 1e-6 / spread);
        }
    }
}

TEST(steps_as_the_paper_does_with_full_noise) {
    check_steps(t, 1, 2, 0);
    check_steps(t, 1031, 70, 0);
    check_steps(t, 5, 4200, 0);
}

TEST(steps_as_the_paper_does_with_low_rank_noise) {
    check_steps(t, 1, 2, 1);
    check_steps(t, 1031, 600, 1);
    check_steps(t, 8200, 180, 3); // two tiles
    check_steps(t, 9, 280, 255);  // several batches in a slice
}

TEST(ties_share_their_mean_rank) {
    TestEsOptimizer *s = test_es_optimizer(t, t->queue, 3, "type: OPENAI_ES, population_size: 4");
    CHECK_OK(s);
    optimizers_tell(t, s, (double[]){1, 1, 2, 2}, NULL);
    const OpenAiEs *openai = s->optimizer.state;
    const int32_t *ranks = optimizers_fetch(t, s, openai->ranks, 4 * sizeof *ranks);
    for (int i = 0; i < 4; i++) CHECK_NEAR(ranks[i] / 6.0, i < 2 ? -1.0 / 3 : 1.0 / 3, 1e-15);
}

TEST(equal_scores_leave_the_policy_alone) {
    const float *policy = test_random(t, 50, 1, 6);
    for (int i = 0; i < 4; i++) {
        TestEsOptimizer *s = test_es_optimizer(
            t, t->queue, 50, "type: OPENAI_ES, population_size: 4, rank: %d", i / 2);
        CHECK_OK(s);
        optimizers_seed(s, policy);
        double score = i % 2 ? NAN : 7;
        optimizers_ask(t, s);
        optimizers_tell(t, s, (double[]){score, score, score, score}, NULL);
        CHECK_NEAR(test_distance(optimizers_policy(t, s), policy, 50), 0, 0);
    }
}

// With every kind of noise, genes are uncorrelated with variance 1, and so are generations.
TEST(noise_is_mirrored_and_white) {
    enum { GENES = 21, PAIRS = 2000, COUNT = 2 * PAIRS * GENES };
    for (int32_t rank = 0; rank < 3; rank++) {
        TestEsOptimizer *s = test_es_optimizer(
            t, t->queue, GENES,
            "type: OPENAI_ES, population_size: 4000, sigma: 1, learning_rate: 0, rank: %d", rank);
        CHECK_OK(s);
        float *first = test_allocate(t, sizeof(float) * COUNT);
        memcpy(first, optimizers_ask(t, s), sizeof(float) * COUNT);
        optimizers_run(t, s, 1, sphere_fitness);
        const float *second = optimizers_ask(t, s);
        double tolerance = 4.5 / sqrt(PAIRS), fourth = 0;
        for (int32_t i = 0; i < GENES; i++) {
            double mean = 0, lagged = 0, products[GENES] = {0};
            for (int32_t at = 0; at < COUNT; at += 2 * GENES) {
                double noise = first[at + i];
                CHECK(first[at + GENES + i] == -noise);
                mean += noise, lagged += noise * second[at + i], fourth += pow(noise, 4);
                for (int32_t j = 0; j < GENES; j++) products[j] += noise * first[at + j];
            }
            CHECK_NEAR(mean / PAIRS, 0, tolerance);
            CHECK_NEAR(lagged / PAIRS, 0, tolerance);
            for (int32_t j = 0; j < GENES; j++)
                CHECK_NEAR(products[j] / PAIRS, i == j, i == j ? sqrt(2) * tolerance : tolerance);
        }
        CHECK_NEAR(fourth / (PAIRS * GENES), rank ? 3 - 2.0 / rank : 3, 0.25);
        // At rank 1, every minor of the matrix vanishes.
        for (int32_t at = 0; rank == 1 && at < COUNT; at += GENES)
            CHECK(first[at] * first[at + TEST_COLUMNS + 1] ==
                  first[at + 1] * first[at + TEST_COLUMNS]);
    }
}
