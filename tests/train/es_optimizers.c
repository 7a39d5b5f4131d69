// What all optimisers share: settings, the hall of fame, and repeatability.
#include "tests/support/es_optimizers.h"
#include "hotloop/random.h"

static const char *const settings[] = {
    "mu: 10, lambda_: 40, extra_from_hof: 2",
    "mu: 10, lambda_: 40, tournsize: 3, strategy_parameter_per_gene: true, efficiency_weight: 0.2",
    "type: OPENAI_ES, population_size: 50, weight_decay: 0.01",
    "type: OPENAI_ES, population_size: 50, rank: 1",
    "type: OPENAI_ES, population_size: 200, rank: 3, efficiency_weight: 1"};

TEST(resolves_to_a_fixed_point) {
    TestEsOptimizer *s = test_es_optimizer(t, t->queue, 3, "type: openai_es, hof_size: 2");
    CHECK_OK(s && s->optimizer.method == &openai_es_method);
    CHECK(!strcmp(json_string_value(json_object_get(s->resolved, "type")), "OPENAI_ES"));
    EsOptimizer again = {0};
    json_t *resolved = es_optimizer_configure(&again, s->resolved, 1, &t->error);
    bool same = json_equal(resolved, s->resolved) && again.options.hof_size == 2;
    json_decref(resolved);
    resolved = es_optimizer_configure(&again, NULL, 1, &t->error);
    bool defaults = again.method == &mu_es_method && again.options.hof_size == 5 &&
                    again.options.fix_seed_for_generation;
    json_decref(resolved);
    es_optimizer_close(&again);
    CHECK(same && defaults);
}

TEST(refuses_impossible_settings) {
    const char *const cases[][2] = {
        {"type: SGD", "OPENAI_ES"},
        {"learning_rate: 1", "optimizer.learning_rate belongs to OPENAI_ES, not to MU_ES"},
        {"type: OPENAI_ES, mutpb: 1", "optimizer.mutpb belongs to MU_ES"},
        {"lambda: 5", "did you mean 'lambda_'"},
        {"mu: 0", "optimizer.mu must be"},
        {"hof_size: 0", "optimizer.hof_size must be"},
        {"extra_from_hof: 6", "raise optimizer.hof_size"},
        {"type: OPENAI_ES, population_size: 7", "such as 8"},
        {"type: OPENAI_ES, sigma: 0", "optimizer.sigma must be"},
        {"type: OPENAI_ES, rank: 513", "at most 512"},
        {"mu: 1000000000, lambda_: 1000000000", "not enough memory"}};
    for (int i = 0; i < COUNT_OF(cases); i++)
        CHECK_REFUSED(test_es_optimizer(t, t->queue, 1000, "%s", cases[i][0]), cases[i][1]);
    CHECK_OK(test_es_optimizer(t, t->queue, 1000, "type: OPENAI_ES, rank: 512"));
}

static void check_hall(Test *t, const TestEsOptimizer *s, const HallEntry *expected,
                       const float **genomes, int32_t count) {
    const HallOfFame *hall = &s->optimizer.hall;
    size_t rows = (size_t)hall_rows(hall), bytes = sizeof(float) * (size_t)hall->length;
    const HallEntry *members = optimizers_fetch(t, s, hall->members, sizeof *members * rows);
    const char *stored = optimizers_fetch(t, s, hall->genomes, bytes * rows);
    CHECK_NEAR(*(int64_t *)optimizers_fetch(t, s, hall->count, sizeof(int64_t)), count, 0);
    for (int32_t i = 0; i < count; i++) {
        CHECK_NEAR(members[i].fitness, expected[i].fitness, 0);
        CHECK_NEAR(members[i].generation, expected[i].generation, 0);
        CHECK(!memcmp(stored + (size_t)members[i].row * bytes, genomes[i], bytes));
    }
}

static const float *keep(Test *t, const float *genes, int64_t count) {
    size_t bytes = sizeof *genes * (size_t)count;
    return memcpy(test_allocate(t, bytes), genes, bytes);
}

TEST(records_the_best_raw_fitness) {
    TestEsOptimizer *s =
        test_es_optimizer(t, t->queue, 9, "type: OPENAI_ES, population_size: 4, hof_size: 1");
    CHECK_OK(s);
    const float *best = keep(t, optimizers_ask(t, s) + 3 * 9, 9);
    optimizers_tell(t, s, (double[]){1, 2, 3, 4}, NULL);
    check_hall(t, s, &(HallEntry){.fitness = 4, .generation = 0}, &best, 1);
    best = keep(t, optimizers_ask(t, s) + 9, 9);
    optimizers_tell(t, s, (double[]){5, 9, 6, 7}, NULL);
    check_hall(t, s, &(HallEntry){.fitness = 9, .generation = 1}, &best, 1);
    optimizers_ask(t, s);
    optimizers_tell(t, s, (double[]){0, 1, 2, 3}, NULL);
    check_hall(t, s, &(HallEntry){.fitness = 9, .generation = 1}, &best, 1);
}

// The hall's rules for one candidate, comparing whole genomes. The arrays have a spare place.
static int32_t offer(HallEntry *hall, const float **genomes, int32_t count, const HallOfFame *shape,
                     HallEntry entry, const float *genome) {
    int32_t at = 0;
    size_t bytes = sizeof *genome * (size_t)shape->length;
    while (at < count && memcmp((const void *)genomes[at], genome, bytes) != 0) at++;
    if (at < count && entry.fitness <= hall[at].fitness) return count;
    count += at == count;
    for (; at > 0 && hall[at - 1].fitness < entry.fitness; at--) {
        hall[at] = hall[at - 1];
        genomes[at] = genomes[at - 1];
    }
    hall[at] = entry;
    genomes[at] = genome;
    return MIN(count, shape->capacity);
}

// Fitness is a few noisy levels, mostly fixed by the genome, so that copies and ties abound.
static void check_hall_rules(Test *t, int32_t genes, const char *options) {
    TestEsOptimizer *s = test_es_optimizer(t, t->queue, genes, "%s", options);
    CHECK_OK(s);
    const HallOfFame *shape = &s->optimizer.hall;
    int32_t size = s->optimizer.population.size, length = shape->length, count = 0;
    HallEntry *hall = test_allocate(t, sizeof *hall * (size_t)hall_rows(shape));
    const float **genomes = test_allocate(t, sizeof *genomes * (size_t)hall_rows(shape));
    double *fitness = test_allocate(t, sizeof *fitness * (size_t)size);
    HlRng rng = hl_rng(3, 0, 0, 0);
    for (int generation = 0; generation < 12 && !t->failed; generation++) {
        const float *members = keep(t, optimizers_ask(t, s), (int64_t)size * length);
        for (int64_t i = 0; i < size; i++) {
            int32_t luck = generation == 0 ? 0 : hl_rng_below(&rng, 40);
            fitness[i] = rint(20 * tanh(members[i * length])) + (luck == 2 ? generation : 0);
            if (luck < 2) fitness[i] = luck ? INFINITY : NAN;
        }
        optimizers_tell(t, s, fitness, NULL);
        for (int level = 40; level >= -20; level--)
            for (int64_t i = 0; i < size; i++)
                if (fitness[i] == level)
                    count = offer(hall, genomes, count, shape, (HallEntry){level, generation, 0, 0},
                                  members + i * length);
        check_hall(t, s, hall, genomes, count);
    }
    CHECK(count > 1);
}

TEST(hall_keeps_the_best_distinct_genomes) {
    check_hall_rules(t, 3, "mu: 100, lambda_: 60, tournsize: 30, mutpb: 0.02, hof_size: 20");
    check_hall_rules(t, 300, "mu: 5, lambda_: 20, hof_size: 3, efficiency_weight: 2");
    check_hall_rules(t, 2, "mu: 5, lambda_: 20, hof_size: 1000");
    check_hall_rules(t, 3, "type: OPENAI_ES, population_size: 60, rank: 1, learning_rate: 0");
    check_hall_rules(t, 700, "type: OPENAI_ES, population_size: 30, hof_size: 40");
}

TEST(every_optimizer_descends_a_sphere) {
    for (int i = 0; i < COUNT_OF(settings); i++) {
        TestEsOptimizer *s = test_es_optimizer(t, t->queue, 10, "%s", settings[i]);
        CHECK_OK(s);
        optimizers_run(t, s, 150, sphere_fitness);
        double distance = -sphere_fitness(optimizers_policy(t, s), 10);
        CHECK_THAT(distance <= 0.1, "%s ends at %g", settings[i], distance);
    }
}

static void close_device(void *device) { device_close(device); }

TEST(devices_and_thread_counts_agree) {
    Device *device = test_allocate(t, sizeof *device);
    Queue *threaded = test_allocate(t, sizeof *threaded);
    test_defer(t, close_device, device);
    CHECK_OK(device_open(device, "cpu", 5, &t->error) && queue_open(threaded, device, &t->error));
    for (int i = 0; i < COUNT_OF(settings); i++) {
        TestEsOptimizer *own = test_es_optimizer(t, t->queue, 8301, "%s", settings[i]);
        TestEsOptimizer *other = test_es_optimizer(t, threaded, 8301, "%s", settings[i]);
        CHECK_OK(own && other);
        optimizers_run(t, own, 3, sphere_fitness);
        optimizers_run(t, other, 3, sphere_fitness);
        CHECK_THAT(optimizers_equal(t, own, other), "%s", settings[i]);
    }
}

TEST(continues_from_its_saved_buffers_and_starts_anew) {
    const float *initial_params = test_random(t, 20, 1, 1);
    for (int i = 0; i < COUNT_OF(settings); i++) {
        TestEsOptimizer *whole = test_es_optimizer(t, t->queue, 20, "%s", settings[i]);
        TestEsOptimizer *resumed = test_es_optimizer(t, t->queue, 20, "%s", settings[i]);
        TestEsOptimizer *fresh = test_es_optimizer(t, t->queue, 20, "%s", settings[i]);
        CHECK_OK(whole && resumed && fresh);
        optimizers_run(t, whole, 3, sphere_fitness);
        CHECK(!optimizers_equal(t, whole, resumed));
        optimizers_copy(t, resumed, whole);
        optimizers_run(t, whole, 3, sphere_fitness);
        optimizers_run(t, resumed, 3, sphere_fitness);
        CHECK_THAT(optimizers_equal(t, whole, resumed), "%s", settings[i]);

        optimizers_seed(whole, initial_params);
        optimizers_seed(fresh, initial_params);
        CHECK_THAT(optimizers_equal(t, whole, fresh), "%s", settings[i]);
    }
}
