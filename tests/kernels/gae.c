#include "kernels/rl/gae.h"
#include "tests/support/harness.h"

typedef struct {
    float reward, value;
    DoneKind end;
    float next_value; // NaN where it must not be read
    float advantage;  // expected
} Step;

static void check_advantages(Test *t, float gamma, float lambda, const Step *steps, int count) {
    Samples samples = samples_layout((ObsLayout){.inputs = 1, .words = 1}, 1);
    float records[8 * 8] = {0}, rewards[8], next_values[8];
    uint8_t dones[8];
    for (int64_t i = 0; i < count; i++) {
        record_estimates(&samples, records + i * samples.stride)->value = steps[i].value;
        rewards[i] = steps[i].reward;
        dones[i] = (uint8_t)steps[i].end;
        next_values[i] = steps[i].next_value;
    }
    size_t bytes = sizeof(float) * (size_t)count;
    samples.records = test_buffer(t, records, sizeof records);
    GaeArgs args = {samples,
                    test_buffer(t, rewards, bytes),
                    test_buffer(t, dones, (size_t)count),
                    test_buffer(t, next_values, bytes),
                    NULL,
                    test_buffer(t, NULL, bytes),
                    test_buffer(t, NULL, bytes),
                    1,
                    count,
                    gamma,
                    lambda,
                    0};
    gae_launch(t->queue, grid_items(1, 1), &args);
    const float *advantages = test_fetch(t, args.advantages, bytes),
                *returns = test_fetch(t, args.returns, bytes);
    samples.records = test_fetch(t, samples.records, sizeof records);
    for (int i = 0; i < count; i++) {
        CHECK_NEAR(advantages[i], steps[i].advantage, 1e-6);
        CHECK_NEAR(returns[i], steps[i].advantage + steps[i].value, 1e-6);
        CHECK(record_estimates(&samples, sample_record(&samples, i))->advantage == advantages[i]);
    }
}

TEST(a_time_out_keeps_the_future_and_termination_does_not) {
    check_advantages(t, 0.9f, 1, (Step[]){{1, 2, DONE_TRUNCATED, 10, 8}}, 1);
    check_advantages(t, 0.9f, 1, (Step[]){{1, 2, DONE_TERMINATED, 10, -1}}, 1);
}

TEST(nothing_flows_back_across_a_time_out) {
    Step steps[] = {{1, 0, DONE_NONE, NAN, 2.5f},
                    {1, 0, DONE_TRUNCATED, 4, 3},
                    {100, 0, DONE_TERMINATED, NAN, 100}};
    check_advantages(t, 0.5f, 1, steps, 3);
    steps[2].reward = steps[2].advantage = -7;
    check_advantages(t, 0.5f, 1, steps, 3);
}

TEST(the_last_step_of_a_rollout_has_its_advantage) {
    Step steps[] = {{0, 0, DONE_NONE, NAN, 0.25f},
                    {0, 0, DONE_NONE, NAN, 0.5f},
                    {0, 0, DONE_NONE, NAN, 1},
                    {1, 0, DONE_NONE, 2, 2}};
    check_advantages(t, 0.5f, 1, steps, 4);
}

// The errors are 1 + 0.5 * 4 - 2 = 1 and 3 + 0.5 * 8 - 4 = 3.
TEST(lambda_weighs_later_errors) {
    check_advantages(t, 0.5f, 0.5f,
                     (Step[]){{1, 2, DONE_NONE, NAN, 1.75f}, {3, 4, DONE_NONE, 8, 3}}, 2);
}
