// Recurrent networks as a whole, under PPO and IMPALA.
#include "tests/support/nets.h"
#include "tests/support/trainers.h"
#include "train/impala/impala.h"

#define PROBE                                                                                      \
    "env: probe, env_kwargs: {length: 5, odd_length: 3, max_episode_steps: 4, masked: true}, "
#define PIXELS "env: pixels, env_kwargs: {time_limit: 4, preprocess: {frame_stack: 2}}, "
#define LSTM                                                                                       \
    "precision: fp32, policy: MlpLstmPolicy, policy_kwargs: {lstm_hidden_size: 6, net_arch: [5]"
#define TRUNK ", features_extractor_class: ImpalaCNN, features_extractor_kwargs: {features_dim: 8}"

static const char *const networks[] = {
    PROBE LSTM "}",
    PROBE LSTM ", n_lstm_layers: 2, layer_norm: true}",
    PROBE LSTM ", enable_critic_lstm: false}",
    PROBE LSTM ", enable_critic_lstm: false, shared_lstm: true}",
    PIXELS LSTM TRUNK "}",
    PIXELS LSTM TRUNK ", enable_critic_lstm: false, share_features_extractor: false}"};

static float *fetch_floats(Test *t, Trainer *trainer, const float *values, int64_t count) {
    return trainer_fetch(t, trainer, values, sizeof(float) * (size_t)count);
}

// Sequences start from stored states, and episodes start inside them.
static void check_replay(Test *t, const char *network, int batch_size) {
    TRAINER(trainer, t->queue, "%s, n_envs: 3, n_steps: 6, batch_size: %d, n_epochs: 1", network,
            batch_size);
    Ppo *ppo = ppo_of(trainer);
    const Gradient *g = &ppo->gradient;
    CHECK_OK(trainer_disturb(t, trainer, 0.3f));
    for (int round = 0; round < 2; round++) collector_run(&ppo->collector, &trainer->queue);
    ppo_prepare(ppo, &trainer->queue);
    gradient_compute(g, &trainer->queue);
    const float *terms =
        fetch_floats(t, trainer, ppo->optimizer.gradient + ppo->policy.net.size, ALL_TERMS);
    pass_forward(&g->pass, &trainer->queue);
    const float *values =
        fetch_floats(t, trainer, pass_output(&g->pass, ppo->policy.outputs.value), batch_size);
    const int32_t *samples =
        trainer_fetch(t, trainer, g->gather.samples, sizeof(int32_t) * (size_t)batch_size);
    Rollout r = trainer_rollout(t, trainer);
    CHECK_NEAR(terms[TERM_KL], 0, 1e-7);
    for (int row = 0; row < batch_size; row++)
        CHECK_NEAR(values[row],
                   record_estimates(&r.samples, sample_record(&r.samples, samples[row]))->value,
                   1e-4);
}

TEST(training_sees_what_the_rollout_saw) {
    for (int i = 0; i < COUNT_OF(networks); i++) check_replay(t, networks[i], i % 2 ? 3 : 12);
}

TEST(an_epoch_takes_every_sample_once_in_whole_sequences) {
    const int64_t rollouts = 0;
    for (int32_t length = 2; length <= 6; length += 4) {
        MinibatchSampler sampler = {5,      &rollouts, 30, 12, 3, 1, .sequences = 30 / length,
                                    length, 5};
        int seen[30] = {0};
        for (int minibatch = 0; minibatch < 3; minibatch++) {
            MinibatchIndices indices = minibatch_indices(&sampler, minibatch);
            for (int32_t i = 0; i < indices.size; i++) {
                int64_t sample = sampler_index(&sampler, &indices, i);
                CHECK(i % length ? sample == sampler_index(&sampler, &indices, i - 1) + 5
                                 : sample / 5 % length == 0);
                seen[sample]++;
            }
        }
        for (int i = 0; i < 30; i++) CHECK(seen[i] == 1);
    }
}

// With `counter` every episode shows the same numbers, so only a state that lingers could tell them
// apart.
TEST(a_rollout_forgets_each_episode_and_values_a_time_out_with_its_state) {
#define COUNTER                                                                                    \
    "env: probe, env_kwargs: {counter: true, inputs: 1, length: 0, max_episode_steps: %d}, "       \
    "n_steps: 8, " LSTM "}"
    TRAINER(cut, t->queue, COUNTER, 4);
    TRAINER(whole, t->queue, COUNTER, 9);
    collector_run(&ppo_of(cut)->collector, &cut->queue);
    collector_run(&ppo_of(whole)->collector, &whole->queue);
    Rollout a = trainer_rollout(t, cut), b = trainer_rollout(t, whole);
    for (int i = 0; i < 8; i++)
        CHECK(record_estimates(&a.samples, sample_record(&a.samples, i))->value ==
              record_estimates(&b.samples, sample_record(&b.samples, i % 4))->value);
    CHECK(a.next_values[3] == record_estimates(&b.samples, sample_record(&b.samples, 4))->value);
}

// In the first, each environment is cut twice in a rollout, so those values cannot wait.
TEST(a_time_out_has_the_same_value_at_once_and_after_the_rollout) {
#define CUT                                                                                        \
    "env: probe, env_kwargs: {length: 0, max_episode_steps: 4}, n_envs: 3, batch_size: 3, "        \
    "n_steps: %d, " LSTM "}"
    TRAINER(eager, t->queue, CUT, 9);
    TRAINER(lazy, t->queue, CUT, 3);
    CHECK(ppo_of(eager)->collector.values_each_step && !ppo_of(lazy)->collector.values_each_step);
    collector_run(&ppo_of(eager)->collector, &eager->queue);
    const Rollout whole = trainer_rollout(t, eager);
    int compared = 0;
    for (int first = 0; first < 27; first += 9) {
        collector_run(&ppo_of(lazy)->collector, &lazy->queue);
        const Rollout part = trainer_rollout(t, lazy);
        for (int i = 0; i < 9; i++) {
            if (part.dones[i] != DONE_TRUNCATED) continue;
            CHECK(part.next_values[i] == whole.next_values[first + i] && part.next_values[i] != 0);
            compared++;
        }
    }
    CHECK(compared == 6);
}

// The layers have tests of their own; this is of how they are joined.
TEST(every_kind_of_network_matches_the_reference) {
    SKIP_UNLESS(!t->queue->device->is_gpu); // the host joins them, and the emulator is slow
    const NetCase c = {2, .steps = 4};
    for (int i = 0; i < COUNT_OF(networks); i++) {
        TRAINER(trainer, t->queue, "%s, n_envs: 3, n_steps: 6, batch_size: 12", networks[i]);
        net_check(t, &ppo_of(trainer)->policy.net, c);
    }
    for (int i = 0; i < 2; i++) {
        TRAINER(trainer, t->queue,
                "algo: impala, %s core_size: 8, unroll_length: 5, total_environment_frames: 1000",
                i ? "env: heist, env_kwargs: {screen_size: 24}, network: shallow," : PROBE);
        net_check(t, &((Impala *)trainer->state)->policy.net, c);
    }
}

// As in sb3-contrib, where the critic detaches a shared LSTM's output.
TEST(a_shared_lstm_learns_nothing_from_the_value) {
    TRAINER(trainer, t->queue, "%s, n_envs: 3, n_steps: 6, batch_size: 12, n_epochs: 1",
            networks[3]);
    ppo_iterate(trainer);
    const Policy *policy = &ppo_of(trainer)->policy;
    const NetPass *pass = &ppo_of(trainer)->gradient.pass;
    pass_forward(pass, &trainer->queue);
    queue_zero(&trainer->queue, pass_grad(pass, policy->outputs.logits),
               sizeof(float) * 12 * (size_t)policy->head.outputs);
    CHECK_OK(queue_upload(&trainer->queue, pass_grad(pass, policy->outputs.value),
                          test_random(t, 12, 1, 1), sizeof(float) * 12, &t->error));
    pass_backward(pass, &trainer->queue);
    const float *gradient = fetch_floats(t, trainer, pass->gradient, policy->net.size);
    const int64_t tower = tensor_offset(trainer, "mlp_extractor.value_net.0.weight");
    for (int64_t i = 0; i < tower; i++) CHECK(gradient[i] == 0);
    CHECK(gradient[tower] != 0);
}

// With a learning rate of 0 the learner must find the behaviour that it was sent, in every unroll.
static void check_queue(Test *t, const char *settings, int actors, int batch) {
    TRAINER(trainer, t->queue,
            "algo: impala, precision: fp32, %s core_size: 8, unroll_length: 3, num_actors: %d, "
            "batch_size: %d, "
            "learning_rate: 0, total_environment_frames: 1000",
            settings, actors, batch);
    const Policy *policy = &((Impala *)trainer->state)->policy;
    CHECK_OK(
        queue_upload(&trainer->queue, policy->parameters,
                     test_random(t, policy->net.size, policy_has_trunk(policy) ? 0.15f : 0.8f, 3),
                     sizeof(float) * (size_t)policy->net.size, &t->error));
    Report report = {0};
    for (int round = 0; round < 5; round++) {
        impala_iterate(trainer);
        CHECK_OK(trainer_read_report(trainer, &report, &t->error));
        int updates = round * actors / batch;
        CHECK(report.metrics[IMPALA_UPDATES] == updates);
        if (!isnan(report.metrics[IMPALA_RHO])) CHECK_NEAR(report.metrics[IMPALA_RHO], 1, 2e-5);
    }
    CHECK(report.steps == 5 * 3 * actors && report.metrics[IMPALA_ENTROPY] > 0);
}

TEST(the_learner_gets_each_unroll_as_it_was_played) {
    check_queue(t, PROBE, 5, 2);
    check_queue(t, "env: probe, env_kwargs: {actions: multi_discrete, components: 2},", 3, 4);
    check_queue(t,
                "env: probe, env_kwargs: {actions: multi_binary, components: 3}, layer_norm: true,",
                1, 4);
    check_queue(t,
                "env: heist, env_kwargs: {max_episode_steps: 4, preprocess: {screen_size: 20, "
                "frame_stack: 3}}, network: shallow,",
                3, 2);
}

// The value of an unroll's last observation is that of the first observation of the same actor's
// next unroll.
TEST(unrolls_overlap_by_one_obs) {
    TRAINER(trainer, t->queue,
            "algo: impala, precision: fp32, env: heist, env_kwargs: {use_backgrounds: true, "
            "max_episode_steps: 2, "
            "preprocess: {screen_size: 8, frame_stack: 2}}, core_size: 8, unroll_length: 3, "
            "num_actors: 2, "
            "learning_rate: 0, total_environment_frames: 1000");
    const ImpalaLearner *learner = &((Impala *)trainer->state)->learner;
    const TraceStep *earlier = NULL;
    impala_iterate(trainer);
    for (int round = 1; round < 4; round++) {
        impala_iterate(trainer);
        const TraceStep *trace =
            trainer_fetch(t, trainer, learner->loss.trace, sizeof *trace * 4 * 2);
        for (int i = 0; earlier && i < 2; i++) {
            CHECK_NEAR(trace[i].value, earlier[3 * 2 + i].value, 1e-6);
            CHECK(fabsf(trace[i].value - trace[2 + i].value) > 1e-5f);
        }
        // A time-out is terminal.
        for (int step = 0; step < 3; step++)
            CHECK((trace[2 * step].discount == 0) == ((3 * round + step) % 2 == 0));
        earlier = trace;
    }
}

TEST(a_plan_holds_any_number_of_buffers) {
    SKIP_UNLESS(!t->queue->device->is_gpu);
    TRAINER(trainer, t->queue,
            "env: heist, env_kwargs: {screen_size: 16}, policy: CnnLstmPolicy, n_envs: 2, "
            "n_steps: 2, batch_size: 4, n_epochs: 1, eval_freq: 1000, policy_kwargs: "
            "{lstm_hidden_size: 6, n_lstm_layers: 4, layer_norm: true, "
            "share_features_extractor: false" TRUNK "}");
    CHECK(trainer->memory.count > 300);
    ppo_iterate(trainer);
    Report report;
    CHECK_OK(trainer_read_report(trainer, &report, &t->error));
    CHECK(report.steps == 4);
}
