// Every kind of action and environment can be learned.
#include "tests/support/trainers.h"

static void check_learns(Test *t, const char *settings, int iterations, double chance,
                         double goal) {
    TRAINER(trainer, t->queue,
            "%s, n_envs: 32, n_steps: 16, n_epochs: 2, n_minibatches: 2, learning_rate: 0.005",
            settings);
    Report report;
    for (int i = 0; i < iterations; i++) {
        ppo_iterate(trainer);
        CHECK_OK(trainer_read_report(trainer, &report, &t->error));
        if (i == 1)
            CHECK_THAT(report.mean_return < chance, "%s starts at %g", settings,
                       report.mean_return);
        if (i > 1 && report.mean_return >= goal) return;
    }
    CHECK_THAT(false, "%s reaches only %g", settings, report.mean_return);
}

// Episodes have 4 steps, each worth at most 1.
#define PROBE(options) "env: probe, gamma: 0, env_kwargs: {length: 4, " options "}"

TEST(choices) { check_learns(t, PROBE("choices: 4"), 30, 2, 3.5); }

TEST(several_masked_choices) {
    check_learns(t, PROBE("actions: multi_discrete, components: 2, masked: true"), 30, 2, 2.9);
}

TEST(buttons) { check_learns(t, PROBE("actions: multi_binary, components: 3"), 30, 2.7, 3.5); }

TEST(values) {
    check_learns(
        t, PROBE("actions: continuous, components: 2") ", policy_kwargs: {log_std_init: -1.5}", 30,
        2.9, 3.1);
}

TEST(values_with_gsde) {
    check_learns(t,
                 PROBE("actions: continuous") ", use_sde: true, policy_kwargs: {log_std_init: -3}",
                 30, 3.0, 3.3);
}

TEST(observations_far_from_zero_once_normalized) {
    check_learns(t, PROBE("offset: 1000") ", normalize: true", 30, 2, 3.5);
}

TEST(pixels) { check_learns(t, "env: pixels, policy_kwargs: {net_arch: [16]}", 40, -3, -2.2); }
