// Low-rank perturbations of one network, on tensor cores or in a CPU's vectors, against the
// double-precision brains.
#include "tests/support/evolutions.h"

#define NEEDS_SHARING SKIP_UNLESS(!t->queue->device->is_gpu || t->queue->device->capability >= 80)
#define BRAIN(layers, more) "brain: {type: FeedForward, hidden_layers: " layers ", " more "}"
#define VALUES(inputs, outputs)                                                                    \
    "env: probe, env_kwargs: {actions: continuous, length: 1, odd_length: 2, inputs: " #inputs     \
    ", components: " #outputs "}, "

// Gives the policy weights of the usual size, and biases too.
static bool set_policy(Test *t, Trainer *trainer) {
    const Es *es = es_of(trainer);
    float *genome = test_random(t, trainer->parameters, 0.1f, 3);
    for (int64_t i = 0; i < trainer->parameters; i++)
        genome[i] += es->genome_layout.initial_params[i];
    return queue_upload(&trainer->queue, es->policy, genome,
                        sizeof(float) * (size_t)trainer->parameters, &t->error);
}

// At most the share `strays` of the returns may be further off: rounding can change a choice.
static void compare(Test *t, const Episode *played, const Episode *expected, int64_t count,
                    double strays) {
    int64_t far = 0;
    double largest = 0, tolerance = t->queue->device->is_gpu ? 0.01 : 1e-5;
    for (int64_t i = 0; i < count; i++) {
        double gap = fabs((double)played[i].total_reward - expected[i].total_reward);
        CHECK(played[i].length == expected[i].length && !isnan(gap));
        far += gap > tolerance;
        largest = fmax(largest, gap);
    }
    CHECK_THAT((double)far <= strays * (double)count, "%lld of %lld returns are off, by up to %g",
               (long long)far, (long long)count, largest);
}

static void check_population(Test *t, const char *settings, int size, int runs, double strays) {
    TRAINER(trainer, t->queue,
            "%s, optimizer: {type: OPENAI_ES, rank: 1, sigma: 0.06, population_size: %d, "
            "fix_seed_for_generation: false}, episode_runner: {number_fitness_runs: %d, "
            "max_steps_per_run: 1, max_steps_penalty: 3}",
            settings, size, runs);
    CHECK(es_of(trainer)->evaluator.plan.form == PLAY_LOW_RANK &&
          trainer->bf16 == t->queue->device->is_gpu);
    es_iterate(trainer);
    CHECK_OK(set_policy(t, trainer));
    const Episode *played = evolution_play(t, trainer);
    compare(t, played, evolution_replay(t, trainer), (int64_t)size * runs, strays);
}

TEST(full_layers) {
    NEEDS_SHARING;
    check_population(t, VALUES(128, 16) BRAIN("[64, 64]", "non_linearity: tanh"), 64, 1, 0);
    check_population(t, VALUES(32, 16) BRAIN("[64, 64]", "non_linearity: relu"), 32, 2, 0);
}

TEST(narrow_layers_and_warps_that_are_not_full) {
    NEEDS_SHARING;
    check_population(t, VALUES(1, 1) BRAIN("[1, 1]", "non_linearity: tanh"), 2, 1, 0);
    check_population(t, VALUES(17, 9) BRAIN("[33, 7]", "non_linearity: tanh"), 50, 3, 0);
    check_population(t, VALUES(5, 3) BRAIN("[9, 47]", "non_linearity: relu"), 330, 2, 0);
}

TEST(any_width_and_depth) {
    NEEDS_SHARING;
    check_population(t, VALUES(6, 3) BRAIN("[128, 65]", "non_linearity: tanh"), 50, 1, 0);
    check_population(t, VALUES(131, 19) BRAIN("[70]", "non_linearity: relu"), 34, 2, 0);
    check_population(t, VALUES(5, 2) BRAIN("[9, 130, 20, 64]", "use_bias: false"), 6, 1, 0);
    check_population(t, VALUES(5, 17) BRAIN("[8, 8]", ""), 6, 1, 0);
}

TEST(without_biases) {
    NEEDS_SHARING;
    check_population(t, VALUES(7, 2) BRAIN("[16, 20]", "use_bias: false, non_linearity: relu"), 38,
                     1, 0);
    check_population(t, VALUES(99, 5) BRAIN("[63, 64]", "use_bias: false"), 38, 1, 0);
}

TEST(normalized_inputs) {
    NEEDS_SHARING;
    check_population(
        t,
        "env: Pendulum-v1, " BRAIN("[64, 64]", "normalize_input: true, normalize_input_target: -2"),
        70, 2, 0);
}

TEST(masked_choices) {
    NEEDS_SHARING;
    check_population(t,
                     "env: probe, env_kwargs: {choices: 16, masked: true}, " BRAIN("[32, 32]", ""),
                     200, 2, 0.01);
    check_population(
        t,
        "env: probe, env_kwargs: {actions: multi_discrete, components: 3, masked: true}, " BRAIN(
            "[32, 32]", ""),
        200, 2, 0.03);
}

static void check_evaluation(Test *t, const char *activation) {
    enum { EPISODES = 150 };
    Episode episodes[2][EPISODES];
    for (int i = 0; i < 2; i++) {
        Trainer *trainer = test_trainer_for(
            t, i ? t->cpu : t->queue, (TrainerMode){.episodes = EPISODES},
            VALUES(20, 4)
                BRAIN("[40, 24]",
                      "non_linearity: %s") ", episode_runner: {max_steps_per_run: 5}, path: %s",
            activation, i ? "general" : "auto");
        CHECK_OK(trainer && set_policy(t, trainer));
        CHECK(es_of(trainer)->evaluation.plan.form == (i ? PLAY_LOCKSTEP : PLAY_LOW_RANK));
        CHECK_OK(es_algorithm.policy->evaluate(trainer, 9, episodes[i], NULL, &t->error));
    }
    compare(t, episodes[0], episodes[1], EPISODES, 0);
}

TEST(an_evaluation_plays_the_policy_without_noise) {
    NEEDS_SHARING;
    check_evaluation(t, "tanh");
    check_evaluation(t, "relu");
}

// Only odd instances live until the step at which nothing is legal.
TEST(jobs_that_fail_leave_their_neighbours_alone) {
    NEEDS_SHARING;
    TRAINER(trainer, t->queue,
            "env: probe, env_kwargs: {counter: true, masked: true, length: 2, odd_length: 9, "
            "no_choice_at: 2}, " BRAIN("[8, 8]",
                                       "") ", episode_runner: {max_steps_per_run: 9}, "
                                           "optimizer: {type: OPENAI_ES, rank: 1, population_size: "
                                           "300, fix_seed_for_generation: false}");
    CHECK(es_of(trainer)->evaluator.plan.form == PLAY_LOW_RANK);
    const Episode *episodes = evolution_play(t, trainer);
    for (int i = 0; i < 300; i++) {
        bool odd = evolution_origin(t, trainer, i).index % 2;
        CHECK(odd ? isnan(episodes[i].total_reward) : episodes[i].total_reward == 2);
        CHECK(episodes[i].length == 2 + odd);
    }
}

TEST(a_gpu_takes_no_low_rank_path_in_fp32) {
    SKIP_UNLESS(t->queue->device->is_gpu);
    TRAINER(trainer, t->queue,
            "env: CartPole-v1, precision: fp32, optimizer: {type: OPENAI_ES, rank: 1}, " BRAIN(
                "[64, 64]", ""));
    CHECK(es_of(trainer)->evaluator.plan.form == PLAY_TEAM);
}

TEST(other_brains_and_noise_take_no_low_rank_path) {
    static const char *const others[] = {
        BRAIN("[8, 8, 8, 8, 8]", "") ", optimizer: {type: OPENAI_ES, rank: 1}",
        BRAIN("[64, 64]", "") ", optimizer: {type: OPENAI_ES, rank: 2}",
        BRAIN("[64, 64]", "") ", optimizer: {type: OPENAI_ES, rank: 0}",
        "brain: {type: LSTM, lstm_num_layers: 3}, optimizer: {type: OPENAI_ES, rank: 1}",
        "brain: {type: ConcatenatedBrain_LSTM, feed_forward_front: {}}, optimizer: {type: "
        "OPENAI_ES, rank: 1}"};
    for (int i = 0; i < COUNT_OF(others); i++) {
        TRAINER(trainer, t->queue, "env: CartPole-v1, %s", others[i]);
        CHECK_THAT(es_of(trainer)->evaluator.plan.form <= PLAY_MIRRORED && !trainer->bf16, "%s",
                   others[i]);
        CHECK((strstr(trainer->form, "no shared weights") != NULL) ==
              !strstr(others[i], "rank: 0"));
    }
}
