// Upstream's rules for a generation's episodes, and what is reported of them.
#include <stdio.h>

#include "tests/support/evolutions.h"
#include "tests/support/vec_envs.h"

static bool run_generation(Test *t, Trainer *trainer, Report *report) {
    es_iterate(trainer);
    return trainer_read_report(trainer, report, &t->error);
}

ON_BOTH_PATHS(an_episode_is_cut_and_penalised_one_step_after_the_limit) {
    static const struct {
        int natural, length;
        float total;
    } cases[] = {{0, 7, 6.75f}, {8, 7, 6.75f}, {7, 7, 6.75f}, {6, 6, 6}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        TRAINER(trainer, t->queue,
                "env: probe, env_kwargs: {counter: true, length: %d}, path: %s, optimizer: {mu: 1, "
                "lambda_: 1}, episode_runner: {max_steps_per_run: 6, max_steps_penalty: -0.25}",
                cases[i].natural, path);
        Episode episode = evolution_play(t, trainer)[1];
        CHECK(episode.length == cases[i].length && episode.total_reward == cases[i].total);
    }
}

// Its 55,550 frames are too many for the emulator.
TEST(upstreams_run_on_heist_counts_the_same_evaluations_and_steps) {
    SKIP_UNLESS(!test_is_emulated(t));
    TRAINER(
        trainer, t->queue,
        UPSTREAM_HEIST(
            "number_fitness_runs: 5, max_steps_per_run: 100") ", random_seed: 123, "
                                                              "optimizer: {mu: 10, lambda_: 100}, "
                                                              "brain: " UPSTREAM_CNN_CTRNN);
    Report report;
    CHECK_OK(run_generation(t, trainer, &report));
    CHECK(report.metrics[ES_GENERATION] == 0 && report.metrics[ES_EVALUATIONS] == 110);
    CHECK(report.metrics[ES_STEPS] == 55550 && report.steps == 55550);
}

TEST(run_k_plays_the_level_after_the_seed_and_k) {
    TRAINER(
        trainer, t->queue,
        UPSTREAM_HEIST("number_fitness_runs: 3") ", path: general, optimizer: {mu: 1, lambda_: 1}");
    const PopulationEvaluator *evaluator = &es_of(trainer)->evaluator;
    const EnvBatch *batch = &evaluator->vec_env.batch;
    es_begin(es_of(trainer), &trainer->queue);
    const EnvSlot *slots =
        trainer_fetch(t, trainer, evaluator->lockstep.slots, 6 * sizeof(EnvSlot));
    float *observations =
        trainer_fetch(t, trainer, batch->observations, sizeof(float) * 6 * obs_stride(&batch->obs));
    int64_t seed = evolution_origin(t, trainer, 0).index - 1;
    for (int slot = 0; slot < 6; slot++) {
        int64_t level = seed + slots[slot].job % 3 + 1;
        char options[100];
        snprintf(options, sizeof options,
                 "{distribution_mode: fork, num_levels: 1, start_level: %lld}", (long long)level);
        TestVecEnv *alone = test_vec_env(t, t->cpu, "heist", options, 1, 0);
        CHECK_OK(alone);
        CHECK(memcmp(alone->observations, obs_row(&batch->obs, observations, slot),
                     (size_t)batch->obs.inputs) == 0);
    }
}

TEST(seeds_run_from_1_to_9999_and_are_shared_as_asked) {
    enum { DRAWS = 200000 };
    int64_t generation = 0, least = INT64_MAX, most = 0, alike = 0;
    EpisodeJobs shared = {
        .population = {.generation = &generation}, .trains = true, .shares_seed = true};
    EpisodeJobs own = shared, mirrored;
    own.shares_seed = false;
    mirrored = own;
    mirrored.population.noise = NOISE_FULL;
    for (; generation < DRAWS; generation++) {
        RngKey first = job_rng_key(&shared, 0, 0), later = job_rng_key(&shared, 5, 2);
        CHECK(later.index == first.index + 2 && later.seed == first.seed);
        least = MIN(least, first.index - 1), most = MAX(most, first.index - 1);
        CHECK(job_rng_key(&mirrored, 2, 0).index == job_rng_key(&mirrored, 3, 0).index);
        alike += job_rng_key(&own, 2, 0).index == job_rng_key(&own, 3, 0).index;
        alike += job_rng_key(&mirrored, 1, 0).index == job_rng_key(&mirrored, 2, 0).index;
    }
    CHECK(least == 1 && most == 9999);
    CHECK_NEAR((double)alike, 2.0 * DRAWS / 9999, 30);
}

ON_BOTH_PATHS(a_brain_that_cannot_act_ends_its_episode_with_nan) {
    static const char *const faults[] = {"masked: true, no_choice_at: 3", "offset: 1e9"};
    // Inputs of 1e9 times weights of 1e30 are infinities, of both signs in the next layer's sums.
    static const char *const brains[] = {"1", "1e30"};
    for (int i = 0; i < COUNT_OF(faults); i++) {
        TRAINER(trainer, t->queue,
                "env: probe, env_kwargs: {%s}, path: %s, episode_runner: {max_steps_per_run: 9}, "
                "brain: {type: FeedForward, hidden_layers: [40], non_linearity: relu}, "
                "optimizer: {mu: 2, lambda_: 1, initial_gene_range: %s}",
                faults[i], path, brains[i]);
        const Episode *episodes = evolution_play(t, trainer);
        for (int j = 0; j < 3; j++)
            CHECK(isnan(episodes[j].total_reward) && episodes[j].length == (i ? 1 : 4));
        Report report;
        CHECK(!run_generation(t, trainer, &report) && strstr(t->error.message, "every candidate"));
    }
}

// Only odd instances live until the step that pays NaN.
ON_BOTH_PATHS(the_report_leaves_out_members_with_nan_which_rank_last) {
    enum { SIZE = 1100 }; // more than a team
    TRAINER(trainer, t->queue,
            "env: probe, env_kwargs: {actions: continuous, length: 2, odd_length: 4, "
            "bad_reward_at: 3}, "
            "path: %s, brain: {number_neurons: 2}, episode_runner: {max_steps_per_run: 9}, "
            "optimizer: {mu: 100, lambda_: %d, fix_seed_for_generation: false}",
            path, SIZE - 100);
    const Es *es = es_of(trainer);
    int64_t all_steps = 0;
    for (int generation = 0; generation < 2; generation++) {
        Report report;
        CHECK_OK(run_generation(t, trainer, &report));
        const Episode *episodes =
            trainer_fetch(t, trainer, es->evaluator.jobs.episodes, SIZE * sizeof(Episode));
        const Ranked *order =
            trainer_fetch(t, trainer, es->optimizer.ranking.by_score, SIZE * sizeof(Ranked));
        double least = INFINITY, most = -INFINITY, sum = 0, squares = 0;
        int sound = 0, steps = 0;
        for (int i = 0; i < SIZE; i++) {
            double total = episodes[i].total_reward;
            steps += episodes[i].length;
            if (isnan(total)) continue;
            sound++, sum += total, squares += total * total;
            least = fmin(least, total), most = fmax(most, total);
        }
        all_steps += steps;
        CHECK_NEAR(sound, SIZE / 2.0, SIZE / 10.0);
        for (int i = 0; i < SIZE; i++)
            CHECK(!isnan(episodes[order[i].member].total_reward) == (i < sound));
        const double *m = report.metrics;
        CHECK(m[ES_GENERATION] == generation && m[ES_EVALUATIONS] == SIZE &&
              m[ES_NANS] == SIZE - sound);
        CHECK(m[ES_STEPS] == steps && report.steps == all_steps);
        CHECK(m[ES_MIN] == least && m[ES_MAX] == most);
        CHECK_NEAR(m[ES_MEAN], sum / sound, 1e-12);
        CHECK_NEAR(m[ES_STD], sqrt(squares / sound - pow(sum / sound, 2)), 1e-12);
    }
}

TEST(fitness_is_the_mean_return_of_a_members_runs) {
    TRAINER(trainer, t->queue,
            "env: CartPole-v1, episode_runner: {number_fitness_runs: 3}, optimizer: {mu: 2, "
            "lambda_: 3}");
    const Es *es = es_of(trainer);
    es_iterate(trainer);
    const Episode *runs =
        trainer_fetch(t, trainer, es->evaluator.jobs.episodes, 15 * sizeof(Episode));
    const double *fitness =
        trainer_fetch(t, trainer, es->optimizer.ranking.fitness, 5 * sizeof(double));
    for (int member = 0; member < 5; member++, runs += 3)
        CHECK_NEAR(fitness[member],
                   (runs[0].total_reward + runs[1].total_reward + runs[2].total_reward) / 3.0,
                   1e-12);
}
