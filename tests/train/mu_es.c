// The operators of MU_ES, recognised from the genomes that they make.
#include "kernels/evolve/mu_lambda_es.h"
#include "tests/support/es_optimizers.h"

static const float *member(const TestEsOptimizer *s, int64_t index) {
    return s->members + index * s->optimizer.population.length;
}

static bool same_genes(const float *a, const float *b, int32_t count) {
    while (count > 0 && a[count - 1] == b[count - 1]) count--;
    return count == 0;
}

// The first of `count` genomes that has this gene, or -1.
static int32_t source_of(const float *genomes, int32_t count, int32_t length, int32_t i,
                         float gene) {
    for (int32_t source = 0; source < count; source++)
        if (genomes[source * length + i] == gene) return source;
    return -1;
}

static void set_parents(Test *t, TestEsOptimizer *s, const float *genes) {
    const MuLambdaEs *b = s->optimizer.state;
    size_t bytes = sizeof *genes * (size_t)b->options.mu * (size_t)b->population.length;
    CHECK_OK(queue_upload(s->queue, b->parents, genes, bytes, &t->error));
}

// Within five standard deviations of the expected count.
#define CHECK_FREQUENCY(count, draws, chance)                                                      \
    CHECK_NEAR(count, (draws) * (chance), 5 * sqrt((draws) * (chance) * (1 - (chance))))

TEST(starts_uniform_or_from_the_policy) {
    enum { GENES = 4100, MU = 6, ALL = 2 * GENES * MU };
    TestEsOptimizer *s = test_es_optimizer(
        t, t->queue, GENES,
        "mu: 6, lambda_: 1, initial_gene_range: 3, strategy_parameter_per_gene: true");
    CHECK_OK(s);
    const float *genes = optimizers_ask(t, s);
    int32_t counts[6] = {0};
    for (int32_t i = 0; i < ALL; i++) {
        CHECK(fabsf(genes[i]) < 3);
        counts[(int)floorf(genes[i]) + 3]++;
    }
    for (int bin = 0; bin < 6; bin++) CHECK_FREQUENCY(counts[bin], ALL, 1.0 / 6);
    CHECK(same_genes(optimizers_policy(t, s), genes, GENES));

    const float *policy = test_random(t, GENES, 1, 2);
    optimizers_seed(s, policy);
    optimizers_ask(t, s);
    CHECK(same_genes(optimizers_policy(t, s), policy, GENES));
    for (int32_t i = 0; i < MU; i++) {
        CHECK(same_genes(member(s, i), policy, GENES));
        CHECK(member(s, i)[GENES] != member(s, (i + 1) % MU)[GENES]);
    }
}

TEST(a_child_is_a_mutation_or_a_crossover) {
    enum { LENGTH = 6, MU = 3, CHILDREN = 9000 };
    TestEsOptimizer *s = test_es_optimizer(
        t, t->queue, 3, "mu: 3, lambda_: 9000, mutpb: 0.3, strategy_parameter_per_gene: true");
    CHECK_OK(s);
    const float *parents = optimizers_ask(t, s);
    int32_t crossed = 0, segments[LENGTH][LENGTH + 1] = {{0}}, couples[MU][MU] = {{0}};
    for (int32_t child = MU; child < MU + CHILDREN; child++) {
        int32_t sources[LENGTH], inherited = 0, from = 1;
        for (int32_t i = 0; i < LENGTH; i++) {
            sources[i] = source_of(parents, MU, LENGTH, i, member(s, child)[i]);
            inherited += sources[i] >= 0;
        }
        if (inherited == 0) continue;
        CHECK(inherited == LENGTH);
        while (from < LENGTH && sources[from] == sources[0]) from++;
        CHECK(from < LENGTH);
        int32_t to = from;
        while (to < LENGTH && sources[to] == sources[from]) to++;
        for (int32_t i = to; i < LENGTH; i++) CHECK(sources[i] == sources[0]);
        crossed++, segments[from][to]++, couples[sources[0]][sources[from]]++;
    }
    CHECK_FREQUENCY(crossed, CHILDREN, 0.7);
    // Half are one of 5 tails, and half one of 15 segments.
    for (int32_t from = 1; from < LENGTH; from++)
        for (int32_t to = from + 1; to <= LENGTH; to++)
            CHECK_FREQUENCY(segments[from][to], crossed, 0.5 / 15 + (to == LENGTH ? 0.5 / 5 : 0));
    for (int32_t first = 0; first < MU; first++)
        for (int32_t second = 0; second < MU; second++)
            if (first != second) CHECK_FREQUENCY(couples[first][second], crossed, 1.0 / 6);
}

// These genes of all children are `centre`, plus with `chance` normal noise of `deviation`.
static void check_mutations(Test *t, const TestEsOptimizer *s, int32_t begin, int32_t end,
                            float centre, double chance, double deviation) {
    double changed = 0, sum = 0, squares = 0, size = s->optimizer.population.size;
    for (int32_t child = 1; child < size; child++)
        for (int32_t i = begin; i < end; i++) {
            double noise = (member(s, child)[i] - centre) / deviation;
            changed += noise != 0, sum += noise, squares += noise * noise;
        }
    if (chance < 1) CHECK_FREQUENCY(changed, (size - 1) * (end - begin), chance);
    else CHECK(changed >= 0.999 * (size - 1) * (end - begin));
    CHECK_NEAR(sum, 0, 5 * sqrt(changed));
    CHECK_NEAR(squares, changed, 5 * sqrt(2 * changed));
}

// mutpb is 0, but a lone parent has nobody to cross with.
TEST(two_strategy_genes_set_rate_and_deviation) {
    const float cases[][4] = {{1, -2, 1, -2}, {9, 7, 3, 3}, {-8, -9, -5, -5}}; // given, clamped
    const int32_t shapes[][2] = {{1, 3000}, {4095, 20}};                       // genes, children
    for (int i = 0; i < 2 * COUNT_OF(cases); i++) {
        const float *c = cases[i / 2];
        int32_t genes = shapes[i % 2][0];
        TestEsOptimizer *s =
            test_es_optimizer(t, t->queue, genes, "mu: 1, lambda_: %d, mutpb: 0", shapes[i % 2][1]);
        CHECK_OK(s);
        float *parent = test_allocate(t, sizeof *parent * (size_t)(genes + 2));
        for (int32_t gene = 0; gene < genes + 2; gene++)
            parent[gene] = gene < genes ? 10 : c[gene - genes];
        set_parents(t, s, parent);
        CHECK(same_genes(optimizers_ask(t, s), parent, genes + 2));
        double chance = exp2(c[2] - 3), deviation = exp2(c[3]);
        check_mutations(t, s, 0, genes, 10, chance, deviation);
        check_mutations(t, s, genes, genes + 1, c[2], chance, deviation);
        check_mutations(t, s, genes + 1, genes + 2, c[3], chance, deviation);
    }
}

TEST(each_gene_can_have_its_own_deviation) {
    enum { PART = 1000, GENES = 3 * PART };
    const float given[] = {-9, -2, 4}, clamped[] = {-6, -2, 0};
    TestEsOptimizer *s = test_es_optimizer(
        t, t->queue, GENES, "mu: 1, lambda_: 20, mutpb: 1, strategy_parameter_per_gene: true");
    CHECK_OK(s);
    float *parent = test_allocate(t, sizeof *parent * 2 * GENES);
    for (int32_t i = 0; i < GENES; i++) parent[i] = 1, parent[GENES + i] = given[i / PART];
    set_parents(t, s, parent);
    optimizers_ask(t, s);
    for (int32_t part = 0; part < 3; part++) {
        int32_t begin = part * PART;
        double deviation = exp2(clamped[part]), product = 0;
        check_mutations(t, s, begin, begin + PART, 1, 1, deviation);
        check_mutations(t, s, GENES + begin, GENES + begin + PART, clamped[part], 1, deviation);
        for (int32_t i = begin; i < begin + PART; i++)
            product += (member(s, 1)[i] - 1) * (member(s, 1)[GENES + i] - clamped[part]);
        CHECK_NEAR(product / (deviation * deviation), 0, 5 * sqrt(PART));
    }
}

static float *copy_members(Test *t, const TestEsOptimizer *s) {
    size_t bytes =
        sizeof(float) * (size_t)s->optimizer.population.size * (size_t)s->optimizer.hall.length;
    return memcpy(test_allocate(t, bytes), s->members, bytes);
}

TEST(ties_favour_parents_and_then_earlier_children) {
    enum { GENES = 5000, LENGTH = GENES + 2 };
    TestEsOptimizer *s =
        test_es_optimizer(t, t->queue, GENES, "mu: 3, lambda_: 4, efficiency_weight: 0.1");
    CHECK_OK(s);
    optimizers_ask(t, s);
    const float *before = copy_members(t, s);
    optimizers_tell(t, s, (double[]){NAN, 0, 1, 1, 1, 2, 2}, (int64_t[]){1, 1, 5, 5, 5, 9, 8});
    optimizers_ask(t, s);
    const int32_t kept[] = {6, 5, 2};
    for (int32_t i = 0; i < 3; i++)
        CHECK(same_genes(member(s, i), before + kept[i] * LENGTH, LENGTH));
    CHECK(same_genes(optimizers_policy(t, s), before + 6 * LENGTH, GENES));
}

// With a quarter at each of four levels, the best of three is at most level k with chance (k/4)^3.
TEST(tournaments_draw_with_replacement) {
    enum { MU = 2000, SIZE = 2 * MU };
    TestEsOptimizer *s = test_es_optimizer(t, t->queue, 1,
                                           "mu: 2000, lambda_: 2000, tournsize: 3, mutpb: 1, "
                                           "strategy_parameter_per_gene: true");
    CHECK_OK(s);
    optimizers_ask(t, s);
    const float *before = copy_members(t, s);
    double *fitness = test_allocate(t, sizeof *fitness * SIZE);
    for (int32_t i = 0; i < SIZE; i++) fitness[i] = i % 4 ? (double)(i % 4) : NAN;
    optimizers_tell(t, s, fitness, NULL);
    optimizers_ask(t, s);
    int32_t levels[4] = {0}, children = 0;
    for (int32_t i = 0; i < MU; i++) {
        int32_t source = 0;
        while (source < SIZE && !same_genes(member(s, i), before + 2 * source, 2)) source++;
        CHECK(source < SIZE);
        levels[source % 4]++, children += source >= MU;
    }
    for (int k = 0; k < 4; k++) CHECK_FREQUENCY(levels[k], MU, (pow(k + 1, 3) - pow(k, 3)) / 64);
    CHECK_FREQUENCY(children, MU, 0.5);
}

// The first four parents fill the hall, and are then replaced by zeros.
TEST(extra_mates_come_from_the_hall) {
    enum { MU = 4, SIZE = 104, LENGTH = 5, GENERATIONS = 100 };
    TestEsOptimizer *s = test_es_optimizer(
        t, t->queue, 3, "mu: 4, lambda_: 100, mutpb: 0, hof_size: 4, extra_from_hof: 2");
    CHECK_OK(s);
    optimizers_ask(t, s);
    const float *famous = copy_members(t, s), zeros[MU * LENGTH] = {0};
    optimizers_tell(t, s, (double[SIZE]){1, 1, 1, 1}, NULL);
    int32_t invitations[MU] = {0}, foreign = 0;
    for (int generation = 0; generation < GENERATIONS; generation++) {
        set_parents(t, s, zeros);
        optimizers_ask(t, s);
        bool seen[MU] = {false};
        for (int32_t child = MU; child < SIZE; child++) {
            if (member(s, child)[0] == 0) continue;
            int32_t source = source_of(famous, MU, LENGTH, 0, member(s, child)[0]);
            CHECK(source >= 0);
            seen[source] = true, foreign++;
        }
        CHECK(seen[0] + seen[1] + seen[2] + seen[3] == 2);
        for (int32_t i = 0; i < MU; i++) invitations[i] += seen[i];
        optimizers_tell(t, s, (double[SIZE]){0}, NULL);
    }
    for (int32_t i = 0; i < MU; i++) CHECK_FREQUENCY(invitations[i], GENERATIONS, 0.5);
    CHECK_FREQUENCY(foreign, GENERATIONS * (SIZE - MU), 2.0 / 6);
}
