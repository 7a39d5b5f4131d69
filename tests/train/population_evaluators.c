// Whole generations: the fp32 execution modes agree to the bit, and keep upstream's rules.
#include "tests/support/evolutions.h"

#define CHECK_FORM(trainer, expected) CHECK(es_of(trainer)->evaluator.plan.form == (expected))

static const char *const populations[] = {
    "type: MU_ES, mu: 2, lambda_: 3, initial_gene_range: 0.7",
    "type: OPENAI_ES, population_size: 4, fix_seed_for_generation: false",
    "type: OPENAI_ES, population_size: 4, rank: 3"};

static void check_replay(Test *t, Trainer *trainer, double tolerance) {
    const Episode *played = evolution_play(t, trainer), *expected = evolution_replay(t, trainer);
    for (int64_t i = 0; i < es_of(trainer)->evaluator.jobs.count; i++) {
        CHECK_NEAR(played[i].length, expected[i].length, 0);
        CHECK_NEAR(played[i].total_reward, expected[i].total_reward, tolerance);
    }
}

// `runner` is the inside of episode_runner.
static void check_forms(Test *t, const char *settings, const char *runner, PlayForm chosen) {
#define FORM                                                                                       \
    "%s, precision: fp32, optimizer: {%s}, path: %s, episode_runner: {%s, skip_repeated_frames: "  \
    "%s}"
    for (int i = 0; i < COUNT_OF(populations) && !t->failed; i++) {
        TRAINER(on_cpu, t->cpu, FORM, settings, populations[i], "general", runner, "true");
        TRAINER(lockstep, t->queue, FORM, settings, populations[i], "general", runner, "true");
        TRAINER(skipping, t->queue, FORM, settings, populations[i], "auto", runner, "true");
        TRAINER(thorough, t->queue, FORM, settings, populations[i], "auto", runner, "false");
        CHECK_FORM(lockstep, PLAY_LOCKSTEP);
        if (es_of(skipping)->evaluator.plan.form != PLAY_MIRRORED) CHECK_FORM(skipping, chosen);
        CHECK_OK(evolutions_agree(t, lockstep, on_cpu));
        CHECK_OK(evolutions_agree(t, skipping, on_cpu));
        CHECK_OK(evolutions_agree(t, thorough, on_cpu));
        check_replay(t, on_cpu, 1e-4);
    }
}

TEST(execution_modes_agree_on_a_light_environment) {
    check_forms(t, "env: CartPole-v1, brain: {type: LSTM}", "number_fitness_runs: 3", PLAY_TEAM);
    check_forms(t, "env: Pendulum-v1, brain: {parameter_perturbations: 0.1}",
                "max_steps_per_run: 10", PLAY_TEAM);
}

// The features keep every pixel, so that a missed change in the last one would show.
TEST(execution_modes_agree_on_images_that_repeat) {
    check_forms(t,
                "env: snow, env_kwargs: {height: 6, width: 7, time_limit: 9}, brain: {cnn_conf: "
                "{conv_size1: 2, maxp_size1: 1, maxp_stride1: 1, conv_size2: 2, maxp_size2: 1}}",
                "number_fitness_runs: 2", PLAY_TEAM);
}

TEST(an_environment_with_phases_plays_in_lockstep) {
    check_forms(t,
                "env: pixels, brain: {cnn_conf: {conv_size1: 2, maxp_size1: 2, maxp_stride1: 1, "
                "conv_size2: 2, maxp_size2: 1}, ctrnn_conf: {parameter_perturbations: 0.3}}",
                "number_fitness_runs: 2", PLAY_LOCKSTEP);
    CHECK_REFUSED(test_trainer(t, t->queue, "env: pixels, brain: {type: CTRNN}, path: fused"),
                  "phases");
}

TEST(every_kind_of_action_is_chosen_among_the_legal_ones) {
#define PROBE(kind)                                                                                \
    "env: probe, brain: {type: FeedForward, non_linearity: relu}, env_kwargs: {components: 3, "    \
    "odd_length: 5, " kind "}"
    // ReLU makes ties at 0, and values past the bound of 1. Illegal actions would give NaN.
    static const char *const kinds[] = {
        PROBE("actions: discrete"), PROBE("actions: discrete, masked: true"),
        PROBE("actions: multi_discrete, masked: true"),
        PROBE("actions: multi_binary, masked: true"), PROBE("actions: continuous, offset: 1")};
    for (int i = 0; i < COUNT_OF(kinds); i++)
        check_forms(t, kinds[i], "number_fitness_runs: 2, max_steps_per_run: 20", PLAY_TEAM);
}

// Each warp takes several pairs, and the two members of a pair end at different times.
TEST(a_warp_for_each_mirrored_pair_gives_the_results_of_teams) {
    SKIP_UNLESS(t->queue->device->is_gpu);
    static const char *const cases[] = {
        "env: CartPole-v1, brain: {type: FeedForward, hidden_layers: [36, 7], normalize_input: "
        "true}",
        "env: probe, env_kwargs: {inputs: 35, actions: continuous, components: 3}, brain: {type: "
        "FeedForward, hidden_layers: [64], non_linearity: relu, use_bias: false}",
        "env: probe, env_kwargs: {masked: true, odd_length: 9, no_choice_at: 4}, brain: {type: "
        "FeedForward}"};
#define PAIRS                                                                                      \
    "%s, optimizer: {type: OPENAI_ES, population_size: 18, sigma: 0.5, fix_seed_for_generation: "  \
    "false}, episode_runner: {number_fitness_runs: 3, max_steps_per_run: 15}"
    Device *device = test_allocate(t, sizeof *device);
    *device = *t->queue->device;
    device->processors = 2;
    for (int i = 0; i < COUNT_OF(cases); i++) {
        TRAINER(on_cpu, t->cpu, PAIRS, cases[i]);
        TRAINER(mirrored, &(Queue){.device = device}, PAIRS, cases[i]);
        CHECK_FORM(mirrored, PLAY_MIRRORED);
        CHECK_OK(evolutions_agree(t, mirrored, on_cpu));
    }
}

// The gem of this level is so near that random brains stumble on it.
#define SMALL_HEIST                                                                                \
    "env: heist, env_kwargs: {distribution_mode: easy, screen_size: 16, num_levels: 1, "           \
    "start_level: 120}, "                                                                          \
    "brain: {cnn_conf: {conv_size1: 3, maxp_size1: 2, maxp_stride1: 2, conv_size2: 3}, "           \
    "ctrnn_conf: {parameter_perturbations: 0.1, delta_t: 1, normalize_input: true, "               \
    "neuron_activation_inplace: true}}, optimizer: {mu: 4, lambda_: 4, "                           \
    "initial_gene_range: 1, fix_seed_for_generation: false}, path: %s, "                           \
    "episode_runner: {max_steps_per_run: 30, number_fitness_runs: 2, skip_repeated_frames: %s}"

TEST(execution_modes_agree_on_heist) {
    TRAINER(on_cpu, t->cpu, SMALL_HEIST, "general", "true");
    TRAINER(lockstep, t->queue, SMALL_HEIST, "general", "true");
    TRAINER(skipping, t->queue, SMALL_HEIST, "fused", "true");
    TRAINER(thorough, t->queue, SMALL_HEIST, "fused", "false");
    CHECK_OK(evolutions_agree(t, lockstep, on_cpu));
    CHECK_OK(evolutions_agree(t, skipping, on_cpu));
    CHECK_OK(evolutions_agree(t, thorough, on_cpu));
    check_replay(t, on_cpu, 0);
    const Episode *episodes = evolution_play(t, on_cpu);
    int won = 0;
    for (int i = 0; i < 16; i++) won += episodes[i].total_reward > 0 && episodes[i].length > 3;
    CHECK(won >= 2);
}

TEST(slots_take_further_jobs_as_they_fall_free) {
#define MANY                                                                                       \
    "env: CartPole-v1, brain: {type: LSTM}, path: %s, episode_runner: {number_fitness_runs: 3}, "  \
    "optimizer: {mu: 10, lambda_: %d, fix_seed_for_generation: false}"
    TRAINER(probe, t->queue, MANY, "general", 100000);
    int children = (int)es_of(probe)->evaluator.plan.grid.count / 2;
    TRAINER(lockstep, t->queue, MANY, "general", children);
    TRAINER(team_episodes, t->cpu, MANY, "fused", children);
    CHECK(es_of(lockstep)->evaluator.plan.grid.count < es_of(lockstep)->evaluator.jobs.count);
    CHECK_OK(evolutions_agree(t, lockstep, team_episodes));
}

static void close_device(void *device) { device_close(device); }

static void check_threads(Test *t, const char *settings) {
    Device *devices = test_allocate(t, 2 * sizeof *devices);
    Trainer *trainers[2];
    for (int i = 0; i < 2; i++) {
        CHECK_OK(device_open(&devices[i], "cpu", 1 + 2 * i, &t->error));
        test_defer(t, close_device, &devices[i]);
        trainers[i] = test_trainer(t, &(Queue){.device = &devices[i]},
                                   "env: Pendulum-v1, episode_runner: {max_steps_per_run: 30}, "
                                   "optimizer: {type: OPENAI_ES, "
                                   "rank: 1, population_size: 550}, %s",
                                   settings);
        CHECK_OK(trainers[i]);
        for (int generation = 0; generation < 2; generation++) es_iterate(trainers[i]);
    }
    CHECK_OK(trainers_equal(t, trainers[0], trainers[1]));
    CHECK_OK(evolutions_agree(t, trainers[0], trainers[1]));
}

TEST(thread_counts_do_not_change_an_evolution) {
    SKIP_UNLESS(!t->queue->device->is_gpu);
    check_threads(t, "path: fused");
    check_threads(t, "path: general");
    check_threads(t, "brain: {type: FeedForward, hidden_layers: [20, 20]}");
}

// With one, the multiprocessor would idle whenever a single lane steps the environment.
TEST(two_episodes_of_heist_share_a_multiprocessor_of_sm_90) {
    const Device *device = t->queue->device;
    SKIP_UNLESS(device->capability == 90);
    TRAINER(trainer, t->queue, UPSTREAM_HEIST("") ", brain: " UPSTREAM_CNN_CTRNN);
    CHECK_FORM(trainer, PLAY_TEAM);
    int32_t scratch = es_of(trainer)->evaluator.plan.grid.scratch;
    CHECK(2 * (scratch + TEAM_OVERHEAD_BYTES) <= device->scratch_per_processor);
}
