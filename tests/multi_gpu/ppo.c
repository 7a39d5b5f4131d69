// PPO on several ranks, held against one rank that has all their environments.
#include <stdio.h>

#include "tests/support/trainers.h"

enum { ENVS = 4, STEPS = 12 }; // of each rank

static Trainer *open_ppo(Test *t, Ranks *ranks, const char *path, const char *settings) {
    return test_trainer_for(t, t->queue, (TrainerMode){.trains = true, .ranks = ranks},
                            "env: probe, seed: 7, path: %s, n_envs: %d, n_steps: %d, "
                            "policy_kwargs: {net_arch: [8, 8]}, %s",
                            path, ENVS * rank_count(ranks_place(t->ranks)), STEPS, settings);
}

#define PPO(name, ranks_of_it, settings)                                                           \
    SKIP_UNLESS(t->ranks);                                                                         \
    Trainer *name = open_ppo(t, ranks_of_it, path, settings);                                      \
    SKIP_UNLESS(name || !test_lacks_fused_path(t));                                                \
    CHECK_OK(name)

static float *weights_of(Test *t, Trainer *trainer) {
    const Policy *policy = &ppo_of(trainer)->policy;
    return trainer_fetch(t, trainer, policy->parameters, sizeof(float) * (size_t)policy->net.size);
}

static bool equals_rank_0s(Test *t, const void *own, size_t bytes) {
    void *first = memcpy(test_allocate(t, bytes), own, bytes);
    return ranks_broadcast(t->ranks, first, bytes, "a comparison", &t->error) &&
           memcmp(first, own, bytes) == 0;
}

static void finish_iteration(Trainer *trainer) {
    Ppo *ppo = ppo_of(trainer);
    graph_run(&ppo->prepare, &trainer->queue);
    graph_run(&ppo->update, &trainer->queue);
    graph_run(&ppo->conclude, &trainer->queue);
}

ON_BOTH_PATHS(environments_keep_their_global_streams) {
    PPO(alone, NULL, "n_minibatches: 1");
    PPO(shared, t->ranks, "n_minibatches: 1");
    collector_run(&ppo_of(alone)->collector, &alone->queue);
    collector_run(&ppo_of(shared)->collector, &shared->queue);
    Samples all = trainer_rollout(t, alone).samples, own = trainer_rollout(t, shared).samples;
    int64_t envs = ENVS * (int64_t)rank_count(shared->rank);
    int64_t first = ENVS * (int64_t)shared->rank.index;
    size_t played = sizeof(float) * (size_t)(own.obs.words + own.components);
    for (int64_t i = 0; i < (int64_t)ENVS * STEPS; i++)
        CHECK(memcmp(sample_record(&own, i),
                     sample_record(&all, i / ENVS * envs + first + i % ENVS), played) == 0);
    for (int64_t env = 0; env < envs; env++)
        for (int64_t other = 0; other < env; other++)
            CHECK(*sample_record(&all, env) != *sample_record(&all, other));
}

ON_BOTH_PATHS(weights_agree_after_every_update) {
    PPO(shared, t->ranks, "n_minibatches: 3, n_epochs: 2");
    Ppo *ppo = ppo_of(shared);
    size_t bytes = sizeof(float) * (size_t)ppo->policy.net.size;
    collector_run(&ppo->collector, &shared->queue);
    ppo_prepare(ppo, &shared->queue);
    for (int update = 0; update < 6; update++) {
        const float *before = weights_of(t, shared);
        ppo_update(ppo, &shared->queue);
        const float *after = weights_of(t, shared);
        CHECK(memcmp(before, after, bytes) != 0 && equals_rank_0s(t, after, bytes));
    }
}

// With one minibatch an epoch, both take the same samples, and differ only in the order of sums.
ON_BOTH_PATHS(an_iteration_equals_one_ranks) {
    const char *settings = "n_minibatches: 1, n_epochs: 3, normalize: true, stats_window_size: 9, "
                           "max_grad_norm: 0.05, ent_coef: 0.01, env_kwargs: {actions: continuous, "
                           "length: 3, odd_length: 5, offset: 2}";
    PPO(alone, NULL, settings);
    PPO(shared, t->ranks, settings);
    const Ppo *one = ppo_of(alone), *many = ppo_of(shared);
    int64_t size = one->policy.net.size;
    const float *start = weights_of(t, alone);
    Report expected, found;
    ppo_iterate(alone);
    ppo_iterate(shared);
    CHECK_OK(trainer_read_report(alone, &expected, &t->error) &&
             trainer_read_report(shared, &found, &t->error));
    CHECK(found.steps == expected.steps && equals_rank_0s(t, found.metrics, sizeof found.metrics));
    double tolerance = shared->bf16 ? 2e-2 : 1e-4;
    for (int i = 0; i < PPO_METRICS; i++)
        if (shared->metrics[i])
            CHECK_NEAR(found.metrics[i], expected.metrics[i],
                       tolerance * (fabs(expected.metrics[i]) + 0.01));

    float *moved[] = {weights_of(t, shared), weights_of(t, alone)};
    for (int64_t i = 0; i < size; i++) moved[0][i] -= start[i], moved[1][i] -= start[i];
    CHECK_NEAR(test_distance(moved[0], moved[1], size), 0, 10 * tolerance);
    // Adam's steps would hide a wrong scale, and its moments do not.
    size_t bytes = sizeof(float) * (size_t)size;
    CHECK_NEAR(test_distance(trainer_fetch(t, shared, many->control.adam.means, bytes),
                             trainer_fetch(t, alone, one->control.adam.means, bytes), size),
               0, tolerance);

    const RunningMeanStd *ours[] = {many->policy.observations + 4, many->policy.returns};
    const RunningMeanStd *theirs[] = {one->policy.observations + 4, one->policy.returns};
    for (int i = 0; i < 2; i++) {
        const RunningMeanStd *a = trainer_fetch(t, shared, ours[i], sizeof *a);
        const RunningMeanStd *b = trainer_fetch(t, alone, theirs[i], sizeof *b);
        CHECK_NEAR(a->count, b->count, 1e-9);
        CHECK_NEAR(a->mean, b->mean, 1e-6);
        CHECK_NEAR(a->variance, b->variance, 1e-6);
    }
}

// With weights that stand still, all rollouts are equal, and so must the order of episodes be.
TEST(the_window_holds_the_latest_episodes_of_all_ranks) {
    const char *path = "auto";
    const int sizes[] = {1, 7, 1000};
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        char settings[200];
        snprintf(settings, sizeof settings,
                 "n_minibatches: 1, n_epochs: 1, learning_rate: 0, stats_window_size: %d, "
                 "env_kwargs: {length: 4, odd_length: 7}",
                 sizes[i]);
        PPO(alone, NULL, settings);
        PPO(shared, t->ranks, settings);
        size_t bytes = sizeof(Episode) * (size_t)sizes[i];
        for (int rollout = 0; rollout < 3; rollout++) {
            ppo_iterate(alone);
            ppo_iterate(shared);
            const Episode *ring = trainer_fetch(t, shared, ppo_of(shared)->window.ring, bytes);
            CHECK(ring[0].length > 0);
            CHECK(memcmp(ring, trainer_fetch(t, alone, ppo_of(alone)->window.ring, bytes), bytes) ==
                  0);
        }
    }
}

// Lowers the rollout's log-probabilities by the d at which exp(d) - 1 - d is this divergence.
static bool diverge(Test *t, Trainer *trainer, double divergence) {
    double d = 1;
    for (int i = 0; i < 50; i++) d -= (exp(d) - 1 - d - divergence) / (exp(d) - 1);
    Rollout rollout = trainer_rollout(t, trainer);
    for (int64_t i = 0; i < (int64_t)ENVS * STEPS; i++)
        record_estimates(&rollout.samples, sample_record(&rollout.samples, i))->log_prob -=
            (float)d;
    return queue_upload(&trainer->queue, ppo_of(trainer)->collector.rollout.samples.records,
                        rollout.samples.records,
                        sizeof(float) * ENVS * STEPS * (size_t)rollout.samples.stride, &t->error);
}

static void check_stop(Test *t, const char *path, const double local[2], int64_t steps_taken) {
    SKIP_UNLESS(t->ranks && ranks_place(t->ranks).peers == 1);
    ranks_time(t->ranks, true);
    PPO(shared, t->ranks, "n_minibatches: 2, n_epochs: 2, target_kl: 0.02, learning_rate: 1e-9");
    Ppo *ppo = ppo_of(shared);
    collector_run(&ppo->collector, &shared->queue);
    CHECK_OK(diverge(t, shared, local[shared->rank.index]));
    int64_t before = ranks_traffic(t->ranks).bytes;
    finish_iteration(shared);
    Report report;
    CHECK_OK(trainer_read_report(shared, &report, &t->error));
    CHECK_NEAR(report.metrics[PPO_APPROX_KL], (local[0] + local[1]) / 2, 1e-3);
    CHECK(*(int64_t *)trainer_fetch(t, shared, ppo->control.adam.count, 8) == steps_taken);
    int64_t sent = ranks_traffic(t->ranks).bytes - before;
    CHECK(sent / (ppo->optimizer.stride * (int64_t)sizeof(float)) >= 4);
    CHECK(equals_rank_0s(t, &sent, sizeof sent));
}

// The limit is 1.5 times the target. In each case one rank alone would decide otherwise.
ON_BOTH_PATHS(ranks_stop_on_their_mean_divergence) {
    check_stop(t, path, (double[]){0.001, 0.099}, 0);
    check_stop(t, path, (double[]){0.001, 0.049}, 4);
}

ON_BOTH_PATHS(one_ranks_fault_stops_all_before_any_update) {
    PPO(shared, t->ranks, "n_minibatches: 2");
    Ppo *ppo = ppo_of(shared);
    const float *before = weights_of(t, shared);
    collector_run(&ppo->collector, &shared->queue);
    uint64_t code = fault_encode(ENVS, 5, FAULT_REWARD, 2);
    if (shared->rank.index == shared->rank.peers)
        CHECK_OK(queue_upload(&shared->queue, ppo->control.fault, &code, sizeof code, &t->error));
    finish_iteration(shared);
    Report report;
    char expected[100];
    snprintf(expected, sizeof expected, "in the reward of environment %d, at step 5",
             ENVS * shared->rank.peers + 2);
    CHECK(!trainer_read_report(shared, &report, &t->error));
    CHECK_THAT(strstr(t->error.message, expected), "%s", t->error.message);
    CHECK(test_distance(weights_of(t, shared), before, ppo->policy.net.size) == 0);
}
