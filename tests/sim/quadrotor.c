// The quadrotor against closed forms of mechanics.
#include "tests/support/vec_envs.h"

// Where each vector starts in an observation.
enum { TARGET = 0, VELOCITY = 3, UP = 6, SPIN = 9, FELT = 12, ROTORS = 15, X = 0, Y = 1, Z = 2 };

static const double gravity = 9.81, step_seconds = 0.02, mass = 0.5;
static const double inertia[3] = {0.003, 0.003, 0.005};
static const HlAction hover[4] = {{.value = 0}, {.value = 0}, {.value = 0}, {.value = 0}};
static const HlAction idle[4] = {{.value = -1}, {.value = -1}, {.value = -1}, {.value = -1}};

// The nominal airframe, starting at the target.
#define NOMINAL(name, options)                                                                     \
    TestVecEnv *name = test_vec_env(t, t->queue, "quadrotor",                                      \
                                    "{randomisation: 0, start_offset: 0, " options "}", 1, 3);     \
    CHECK_OK(name)
#define IN_A_VACUUM "drag: 0, start_upset: 0, "

static double velocity(const TestVecEnv *s, int axis) {
    return 2.0 * s->observations[VELOCITY + axis];
}
static double spin(const TestVecEnv *s, int axis) { return 4.0 * s->observations[SPIN + axis]; }

TEST(half_speed_holds_it_at_the_target_for_the_full_reward) {
    NOMINAL(s, "wind: 0, start_upset: 0");
    for (int step = 0; step < 250; step++) CHECK_OK(test_vec_env_step(t, s, hover));
    for (int axis = 0; axis < 3; axis++) CHECK_NEAR(s->observations[TARGET + axis], 0, 1e-4);
    CHECK(s->outcomes[0].done == DONE_TRUNCATED);
    CHECK_NEAR(s->outcomes[0].episode.total_reward, 250, 0.05);
}

// Euler's method runs ahead by half a substep of 0.01 s.
TEST(without_thrust_it_falls_freely_and_crashes) {
    NOMINAL(s, IN_A_VACUUM "lag: 0.001");
    double time = 0;
    do {
        CHECK_OK(test_vec_env_step(t, s, idle));
        time += step_seconds;
        CHECK_NEAR(velocity(s, Z), -gravity * time, 1e-4);
        CHECK_NEAR(s->observations[TARGET + Z], gravity * time * time / 2, gravity * time * 0.0051);
        CHECK_NEAR(s->observations[FELT + Z], 0, 1e-6);
    } while (s->outcomes[0].done == DONE_NONE);
    CHECK(s->outcomes[0].done == DONE_TERMINATED && s->outcomes[0].reward == 0);
    CHECK_NEAR(time, sqrt(2 * 2 / gravity), step_seconds);
}

TEST(rotors_lag_and_thrust_goes_with_their_speed_squared) {
    NOMINAL(s, IN_A_VACUUM "lag: 0.1");
    for (int step = 1; step <= 15; step++) {
        CHECK_OK(test_vec_env_step(t, s, idle));
        double left = exp(-step * step_seconds / 0.1);
        for (int i = 0; i < 4; i++) CHECK_NEAR(s->observations[ROTORS + i], left - 1, 1e-5);
        CHECK_NEAR(s->observations[FELT + Z], left * left, 1e-5);
    }
}

// m v' = drag (wind - v). At rest the accelerometer shows drag wind / m.
TEST(the_wind_carries_it_off) {
    NOMINAL(s, "drag: 0.4, wind: 2, start_upset: 0");
    double rate = 0.4 / mass;
    double wind[2] = {s->observations[FELT + X] * gravity / rate,
                      s->observations[FELT + Y] * gravity / rate};
    CHECK(hypot(wind[X], wind[Y]) > 0.5 && fabs(wind[X]) <= 2 && fabs(wind[Y]) <= 2);
    for (int step = 0; step < 50; step++) CHECK_OK(test_vec_env_step(t, s, hover));
    for (int axis = 0; axis < 2; axis++)
        CHECK_NEAR(velocity(s, axis), wind[axis] * (1 - exp(-rate)), 0.005);
}

// Speeds of 0.55 and 0.45 give thrusts that differ by 0.1 m g.
TEST(uneven_thrust_turns_it_about_each_axis) {
    const float faster[3][4] = {{1, 1, -1, -1}, {-1, 1, 1, -1}, {1, -1, 1, -1}};
    const double lever[3] = {0.08, 0.08, 0.02}, time = 10 * step_seconds;
    for (int axis = 0; axis < 3; axis++) {
        NOMINAL(s, IN_A_VACUUM "lag: 0.001");
        HlAction action[4];
        for (int i = 0; i < 4; i++) action[i].value = 0.1f * faster[axis][i];
        for (int step = 0; step < 10; step++) CHECK_OK(test_vec_env_step(t, s, action));
        double gain = 2 * 0.1 * mass * gravity * lever[axis] / inertia[axis];
        for (int other = 0; other < 3; other++)
            CHECK_NEAR(spin(s, other), other == axis ? gain * time : 0, 1e-3);
        double tilt = sin(gain * time * (time + 0.01) / 2);
        CHECK_NEAR(s->observations[UP + Y], axis == X ? tilt : 0, 1e-3);
        CHECK_NEAR(s->observations[UP + X], axis == Y ? -tilt : 0, 1e-3);
    }
}

static double vertical_momentum(const TestVecEnv *s) {
    double sum = 0;
    for (int axis = 0; axis < 3; axis++)
        sum += inertia[axis] * spin(s, axis) * s->observations[UP + axis];
    return sum;
}

// Without torque, the spin of a symmetric top goes round its axis at (Iz / Ix - 1) wz.
TEST(a_tumbling_airframe_precesses_and_keeps_its_angular_momentum) {
    NOMINAL(s, "drag: 0, start_upset: 3");
    double x = spin(s, X), y = spin(s, Y), momentum = vertical_momentum(s);
    double angle = (inertia[Z] / inertia[X] - 1) * spin(s, Z) * 20 * step_seconds;
    CHECK(fabs(angle) > 0.2 && hypot(x, y) > 1);
    for (int step = 0; step < 20; step++) CHECK_OK(test_vec_env_step(t, s, hover));
    CHECK_NEAR(spin(s, X), x * cos(angle) - y * sin(angle), 0.03);
    CHECK_NEAR(spin(s, Y), x * sin(angle) + y * cos(angle), 0.03);
    CHECK_NEAR(vertical_momentum(s), momentum, 1e-4);
    CHECK_NEAR(
        hypotf(hypotf(s->observations[UP + X], s->observations[UP + Y]), s->observations[UP + Z]),
        1, 1e-5);
}

// At half speed the accelerometer shows strength over mass, each relative to the nominal one.
TEST(every_episode_has_its_own_airframe) {
    TestVecEnv *s = test_vec_env(t, t->queue, "quadrotor",
                                 "{" IN_A_VACUUM "randomisation: 0.2, max_episode_steps: 1}", 1, 3);
    CHECK_OK(s);
    double least = INFINITY, most = 0;
    for (int episode = 0; episode < 200; episode++) {
        double lift = s->observations[FELT + Z];
        CHECK(lift >= 0.8 / 1.2 && lift <= 1.2 / 0.8);
        least = fmin(least, lift), most = fmax(most, lift);
        CHECK_OK(test_vec_env_step(t, s, hover));
        CHECK_NEAR(velocity(s, Z), (lift - 1) * gravity * step_seconds, 1e-5);
        CHECK_OK(test_vec_env_restart(t, s));
    }
    // Either factor alone would stay between 0.8 and 1.25.
    CHECK(least < 0.77 && most > 1.3);
}
