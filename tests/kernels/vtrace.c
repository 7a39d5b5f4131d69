// V-trace, IMPALA's unroll schedule and its optimiser.
#include "tests/support/harness.h"
#include "train/impala/kernels/control.h"

static const TraceStep *trace(Test *t, const TraceStep *steps, int32_t count, int32_t unrolls) {
    size_t bytes = sizeof *steps * (size_t)(count + 1) * (size_t)unrolls;
    VtraceArgs args = {.steps = count, .unrolls = unrolls, .trace = test_buffer(t, steps, bytes)};
    vtrace_trace_launch(t->queue, grid_items(unrolls, 1), &args);
    return test_fetch(t, args.trace, bytes);
}

TEST(a_worked_example) {
    const TraceStep steps[] = {
        {1, 0.9f, 1, 0.5f}, {0, 0, 0.5f, 1}, {-1, 0.9f, 0.8f, -0.5f}, {0, 0, 0, 2}};
    const double targets[] = {1.45, 0.5, 0.54}, advantages[] = {0.95, -0.5, 1.04};
    const TraceStep *found = trace(t, steps, 3, 1);
    for (int i = 0; i < 3; i++) {
        CHECK_NEAR(found[i].reward + found[i].value, targets[i], 1e-6);
        CHECK_NEAR(found[i].reward, advantages[i], 1e-6);
    }
}

enum { STEPS = 21, UNROLLS = 5 };

// Equation 1 of the paper, as a sum.
static double plain_target(const TraceStep *steps, int first) {
    double target = steps[first * UNROLLS].value, weight = 1;
    for (int i = first; i < STEPS; i++) {
        TraceStep s = steps[i * UNROLLS];
        target += weight * s.rho *
                  (s.reward + (double)s.discount * steps[(i + 1) * UNROLLS].value - s.value);
        weight *= (double)s.discount * s.rho;
    }
    return target;
}

TEST(targets_and_advantages_are_the_paper_s_sums) {
    TraceStep steps[(STEPS + 1) * UNROLLS];
    const float *random = test_random(t, 4 * COUNT_OF(steps), 1, 9);
    for (int i = 0; i < COUNT_OF(steps); i++, random += 4)
        steps[i] = (TraceStep){random[0], random[1] < -0.8f ? 0 : 0.97f, fminf(1.1f + random[2], 1),
                               3 * random[3]};
    const TraceStep *found = trace(t, steps, STEPS, UNROLLS);
    for (int i = 0; i < STEPS * UNROLLS; i++) {
        const TraceStep *unroll = steps + i % UNROLLS, s = steps[i];
        CHECK_NEAR(found[i].reward + s.value, plain_target(unroll, i / UNROLLS), 1e-5);
        CHECK_NEAR(found[i].reward,
                   s.rho *
                       (s.reward + s.discount * plain_target(unroll, i / UNROLLS + 1) - s.value),
                   1e-5);
    }
}

TEST(both_clippings) {
    CHECK(clip_reward(CLIP_ABS_ONE, 50) == 1 && clip_reward(CLIP_ABS_ONE, -0.5f) == -0.5f);
    CHECK_NEAR(clip_reward(CLIP_SOFT_ASYMMETRIC, 2), 5 * tanh(0.4), 1e-5);
    CHECK_NEAR(clip_reward(CLIP_SOFT_ASYMMETRIC, -10), -1.5 * tanh(2), 1e-5);
}

// Checks the schedule against a queue that is simulated unroll by unroll.
static void check_schedule(Test *t, UnrollSchedule schedule) {
    enum { ROUNDS = 30 };
    int64_t versions[ROUNDS], made = 0, taken = 0, updates = 0, most = 0;
    for (int round = 0; round < ROUNDS; round++) {
        versions[round] = updates;
        for (; made - taken >= schedule.batch; updates++)
            for (int i = 0; i < schedule.batch; i++, taken++) {
                int64_t lag = updates - versions[taken / schedule.actors];
                CHECK(unroll_lag(schedule, taken) == lag &&
                      lag <= 2 * DIVIDE_UP(schedule.actors, schedule.batch));
            }
        made += schedule.actors;
        most = MAX(most, made - taken);
        CHECK(updates == updates_after(schedule, round));
    }
    CHECK(most == unrolls_waiting(schedule));
}

TEST(the_schedule_bounds_the_lag_and_the_queue) {
    for (int actors = 1; actors <= 13; actors++)
        for (int batch = 1; batch <= 13; batch++)
            check_schedule(t, (UnrollSchedule){actors, batch});
    check_schedule(t, (UnrollSchedule){150, 32});
}

static void check_rmsprop(Test *t, float momentum) {
    enum { SIZE = 2 * GRADIENT_CHUNK };
    const float *start = test_random(t, SIZE, 1, 1);
    double weights[SIZE], squares[SIZE], velocities[SIZE] = {0};
    float ones[SIZE], zeros[SIZE] = {0};
    for (int i = 0; i < SIZE; i++) weights[i] = start[i], squares[i] = ones[i] = 1;
    RmsProp optimizer = {test_buffer(t, start, sizeof ones),
                         test_buffer(t, ones, sizeof ones),
                         momentum ? test_buffer(t, zeros, sizeof zeros) : NULL,
                         .size = SIZE,
                         .decay = 0.9f,
                         .momentum = momentum,
                         .epsilon = 0.1f};
    for (int round = 0; round < 5; round++) {
        const float *gradient = test_random(t, SIZE, 3, 2 + round);
        RmsPropStep step = {round != 2, 0.05f * (float)(round + 1)};
        optimizer.gradient = test_buffer(t, gradient, sizeof ones);
        optimizer.step = test_buffer(t, &step, sizeof step);
        rmsprop_apply_launch(t->queue, grid_teams(2, GRADIENT_CHUNK, 0, 1), &optimizer);
        for (int i = 0; step.apply && i < SIZE; i++) {
            squares[i] = 0.9 * squares[i] + 0.1 * gradient[i] * gradient[i];
            velocities[i] = momentum * velocities[i] +
                            step.learning_rate * gradient[i] / sqrt(squares[i] + 0.1);
            weights[i] -= velocities[i];
        }
    }
    const float *found = test_fetch(t, optimizer.parameters, sizeof ones);
    for (int i = 0; i < SIZE; i++) CHECK_NEAR(found[i], weights[i], 1e-5);
}

TEST(rmsprop_is_tensorflow_s) {
    check_rmsprop(t, 0);
    check_rmsprop(t, 0.8f);
}
