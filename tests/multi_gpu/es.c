// An evolution is the same on any number of ranks, which here have uneven shares, or none.
#include "train/es/es.h"
#include "tests/support/trainers.h"

static void check_evolution(Test *t, const char *settings) {
    SKIP_UNLESS(t->ranks);
    const char *format = "algo: es, env: probe, env_kwargs: {actions: continuous, length: 3, "
                         "odd_length: 5}, episode_runner: {number_fitness_runs: 3, "
                         "max_steps_per_run: 9}, %s";
    TRAINER(alone, t->queue, format, settings);
    ranks_time(t->ranks, true);
    Trainer *shared = test_trainer_for(
        t, t->queue, (TrainerMode){.trains = true, .ranks = t->ranks}, format, settings);
    CHECK_OK(shared);
    const Es *es = shared->state;
    Traffic before = ranks_traffic(t->ranks);
    Report report;
    for (int generation = 0; generation < 3; generation++) {
        es_iterate(alone);
        es_iterate(shared);
    }
    CHECK_OK(trainer_read_report(shared, &report, &t->error) && trainers_equal(t, alone, shared));
    CHECK(report.iterations == 3 && report.metrics[ES_MAX] > report.metrics[ES_MIN]);

    // A fitness and a count of steps for each member of a share, and nothing else.
    CHECK(ranks_traffic(t->ranks).bytes - before.bytes == es->share * 3 * 16);
    int64_t fair = DIVIDE_UP(es->optimizer.population.size, rank_count(shared->rank));
    CHECK(es->evaluator.jobs.count <
          3 * (fair + (es->evaluator.plan.form == PLAY_LOW_RANK ? 32 : 1)));
}

TEST(mu_es) {
    check_evolution(t, "brain: {number_neurons: 3, parameter_perturbations: 0.1}, optimizer: "
                       "{type: MU_ES, mu: 3, lambda_: 8, efficiency_weight: 0.5}");
}

TEST(cma_es_in_lockstep) {
    check_evolution(t, "path: general, brain: {number_neurons: 2}, optimizer: {type: CMA_ES, "
                       "population_size: 7, fix_seed_for_generation: false}");
}

TEST(mirrored_pairs_that_straddle_ranks) {
    check_evolution(t, "brain: {type: LSTM}, optimizer: {type: OPENAI_ES, population_size: 14, "
                       "fix_seed_for_generation: false}");
}

TEST(openai_es_with_low_rank_noise) {
    check_evolution(t, "brain: {type: FeedForward, hidden_layers: [8, 8]}, optimizer: {type: "
                       "OPENAI_ES, population_size: 74, rank: 1}");
}
