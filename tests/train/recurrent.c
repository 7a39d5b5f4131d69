// Recurrent networks as a whole, under PPO and IMPALA.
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
    double *unused;
    CHECK_OK(trainer_disturb(t, trainer, 0.3f, &unused));
    for (int round = 0; round < 2; round++) collector_run(&ppo->collector, &trainer->queue);
    ppo_prepare(ppo, &trainer->queue);
    gradient_compute(g, &trainer->queue);
    const float *terms = fetch_floats(t, trainer, g->sum + g->network->size, ALL_TERMS);
    actor_critic_forward(&g->pass, &trainer->queue);
    const float *values =
        fetch_floats(t, trainer, mlp_outputs(&g->pass.towers[VALUE_TOWER]), batch_size);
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

TEST(an_epoch_deals_every_sample_once_in_whole_sequences) {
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

// Of the sum of the outputs times fixed gradients.
static double weighted_outputs(Test *t, Trainer *trainer, const ActorCriticPass *pass, bool values,
                               bool backward) {
    double sum = 0;
    actor_critic_load(pass, &trainer->queue);
    actor_critic_forward(pass, &trainer->queue);
    for (int tower = 0; tower < TOWERS; tower++) {
        float *outputs = mlp_outputs(&pass->towers[tower]);
        int64_t count = (int64_t)pass->towers[0].rows * (tower ? 1 : pass->network->head.outputs);
        const float *found = fetch_floats(t, trainer, outputs, count);
        const float *grads = test_random(t, count, tower == POLICY_TOWER || values, 20 + tower);
        for (int64_t i = 0; i < count; i++) sum += (double)found[i] * grads[i];
        queue_upload(&trainer->queue, outputs, grads, sizeof(float) * (size_t)count, &t->error);
    }
    if (backward) actor_critic_backward(pass, &trainer->queue);
    return sum;
}

// The layers have tests of their own; this is of how they are joined. The step is along the
// gradient of a stretch of parameters, whose gradient is then that gradient's length.
static void check_joints(Test *t, Trainer *trainer, const ActorCriticPass *pass) {
    enum { STRETCHES = 6 };
    const ActorCritic *network = pass->network;
    bool values = network->critic != CRITIC_BORROWED_CORE;
    size_t bytes = sizeof(float) * (size_t)network->size;
    const float *start = fetch_floats(t, trainer, network->parameters, network->size);
    weighted_outputs(t, trainer, pass, values, true);
    const float *gradient = fetch_floats(t, trainer, pass->data.gradient, network->size);
    float *moved = test_allocate(t, bytes);
    for (int stretch = 0; stretch < STRETCHES; stretch++) {
        int64_t first = network->size * stretch / STRETCHES,
                end = network->size * (stretch + 1) / STRETCHES;
        double length = 0, sums[2] = {0};
        for (int64_t i = first; i < end; i++) length = hypot(length, gradient[i]);
        for (int side = 0; length > 0 && side < 2; side++) {
            memcpy(moved, start, bytes);
            for (int64_t i = first; i < end; i++)
                moved[i] += (float)((side ? 1e-3 : -1e-3) * gradient[i] / length);
            CHECK_OK(queue_upload(&trainer->queue, network->parameters, moved, bytes, &t->error));
            sums[side] = weighted_outputs(t, trainer, pass, values, false);
        }
        if (length > 0) CHECK_NEAR((sums[1] - sums[0]) / 2e-3, length, 0.03 * length + 2e-3);
        CHECK(length > 0 || stretch == STRETCHES - 1);
    }
}

TEST(gradients_pass_through_every_joint) {
    SKIP_UNLESS(!t->queue->device->is_gpu); // the joints are the host's, and the emulator is slow
    for (int i = 0; i < COUNT_OF(networks); i++) {
        TRAINER(trainer, t->queue, "%s, n_envs: 3, n_steps: 6, batch_size: 12, n_epochs: 1",
                networks[i]);
        ppo_iterate(trainer);
        check_joints(t, trainer, &ppo_of(trainer)->gradient.pass);
    }
    for (int i = 0; i < 2; i++) {
        TRAINER(trainer, t->queue,
                "algo: impala, %s core_size: 8, unroll_length: 5, total_environment_frames: 1000",
                i ? "env: heist, env_kwargs: {screen_size: 24}, network: shallow," : PROBE);
        for (int round = 0; round < 2; round++) impala_iterate(trainer);
        check_joints(t, trainer, &((Impala *)trainer->state)->learner.pass);
    }
}

TEST(a_borrowed_core_learns_nothing_from_the_value) {
    TRAINER(trainer, t->queue, "%s, n_envs: 3, n_steps: 6, batch_size: 12, n_epochs: 1",
            networks[3]);
    ppo_iterate(trainer);
    const ActorCriticPass *pass = &ppo_of(trainer)->gradient.pass;
    const float *gradients[2];
    for (int values = 0; values < 2; values++) {
        weighted_outputs(t, trainer, pass, values, true);
        gradients[values] = fetch_floats(t, trainer, pass->data.gradient, pass->network->size);
    }
    int64_t core = pass->network->cores[0][0].input.weights,
            tower = pass->network->towers[VALUE_TOWER].layers[0].weights;
    CHECK(gradients[0][core] == gradients[1][core] && gradients[0][core] != 0);
    CHECK(gradients[0][tower] == 0 && gradients[1][tower] != 0);
}

// With a learning rate of 0 the learner must find the behaviour that it was sent, in every unroll.
static void check_queue(Test *t, const char *settings, int actors, int batch) {
    TRAINER(trainer, t->queue,
            "algo: impala, precision: fp32, %s core_size: 8, unroll_length: 3, num_actors: %d, "
            "batch_size: %d, "
            "learning_rate: 0, total_environment_frames: 1000",
            settings, actors, batch);
    const ImpalaLearner *learner = &((Impala *)trainer->state)->learner;
    const ActorCritic *network = learner->pass.network;
    CHECK_OK(queue_upload(&trainer->queue, network->parameters,
                          test_random(t, network->size, network->trunk_count ? 0.15f : 0.8f, 3),
                          sizeof(float) * (size_t)network->size, &t->error));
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
