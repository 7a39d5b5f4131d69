// The classic tasks against mechanics. tests/peers compares them with Gymnasium itself.
#include "tests/support/vec_envs.h"

#define VEC_ENV(name, id, options)                                                                 \
    TestVecEnv *name = test_vec_env(t, t->queue, id, options, 1, 0);                               \
    CHECK_OK(name)

// With M = 1.1, m l = 0.05 and a pole of inertia (4/3) m l^2 about its hinge:
//   M x'' + m l (a'' cos a - a'^2 sin a) = F,   (4/3) l a'' + x'' cos a = g sin a
TEST(cartpole_obeys_its_equations_of_motion) {
    VEC_ENV(s, "CartPole-v1", "{state: [1, -2, 0.15, 1.5]}");
    CHECK_OK(test_vec_env_step(t, s, &(HlAction){0}));
    double push = (s->observations[1] + 2) / 0.02, turn = (s->observations[3] - 1.5) / 0.02;
    CHECK_NEAR(s->observations[0], 1 - 2 * 0.02, 1e-6);
    CHECK_NEAR(s->observations[2], 0.15 + 1.5 * 0.02, 1e-6);
    CHECK_NEAR(1.1 * push + 0.05 * (turn * cos(0.15) - 1.5 * 1.5 * sin(0.15)), -10, 1e-4);
    CHECK_NEAR(2.0 / 3 * turn + push * cos(0.15), 9.8 * sin(0.15), 1e-4);
    CHECK(s->outcomes[0].reward == 1 && s->outcomes[0].done == DONE_NONE);
    CHECK_OK(test_vec_env_step(t, s, &(HlAction){0}));
    CHECK(s->observations[2] > 0.2095 && s->outcomes[0].reward == 1 &&
          s->outcomes[0].done == DONE_TERMINATED);
}

// From the links' centres of mass and spins, with no use of the environment's own formulas.
static double acrobot_energy(const float *obs, double *elbow) {
    double upper = atan2((double)obs[1], obs[0]), spin = obs[4];
    double lower = upper + (*elbow = atan2((double)obs[3], obs[2])), lower_spin = spin + obs[5];
    double across = spin * cos(upper) + lower_spin * cos(lower) / 2;
    double up = spin * sin(upper) + lower_spin * sin(lower) / 2;
    return (spin * spin / 4 + spin * spin + across * across + up * up + lower_spin * lower_spin) /
               2 -
           9.8 * (1.5 * cos(upper) + 0.5 * cos(lower));
}

TEST(acrobot_gains_the_energy_that_its_motor_puts_in) {
    VEC_ENV(s, "Acrobot-v1", "{state: [0.7, -0.5, 0.3, 0.6]}");
    double elbow, total_work = 0, energy = acrobot_energy(s->observations, &elbow);
    for (int step = 0; step < 9; step++) {
        double before = elbow, torque = step % 3 - 1;
        CHECK_OK(test_vec_env_step(t, s, &(HlAction){step % 3}));
        double gain = acrobot_energy(s->observations, &elbow) - energy;
        CHECK_NEAR(gain, torque * (elbow - before), 0.01);
        CHECK(s->outcomes[0].reward == -1);
        energy += gain;
        total_work += fabs(gain);
    }
    CHECK(total_work > 0.5);
}

TEST(acrobot_ends_unpunished_above_the_line) {
    VEC_ENV(s, "Acrobot-v1", "{state: [3, 0, 0, 0]}");
    CHECK_OK(test_vec_env_step(t, s, &(HlAction){1}));
    CHECK(s->outcomes[0].reward == 0 && s->outcomes[0].done == DONE_TERMINATED);
}

// A rod of length 1 swings with omega^2 = 3 g / 2.
TEST(the_pendulum_has_a_rod_s_period) {
    VEC_ENV(s, "Pendulum-v1", "{state: [3.1, 0]}");
    int crossings = 0;
    for (int step = 0; step < 200; step++) {
        float before = s->observations[1];
        CHECK_OK(test_vec_env_step(t, s, &(HlAction){.value = 0}));
        crossings += (before > 0) != (s->observations[1] > 0);
    }
    CHECK_NEAR(crossings, 10 * sqrt(15) / M_PI, 0.6);
    CHECK(s->outcomes[0].done == DONE_TRUNCATED);
}

TEST(the_pendulum_pays_for_its_wrapped_angle_and_clipped_torque) {
    VEC_ENV(s, "Pendulum-v1", "{state: [7, 7.9]}");
    CHECK_OK(test_vec_env_step(t, s, &(HlAction){.value = 50}));
    CHECK_NEAR(s->outcomes[0].reward, -(pow(7 - 2 * M_PI, 2) + 0.1 * 7.9 * 7.9 + 0.004), 1e-5);
    CHECK(s->observations[2] == 8);
}

// Plays until the episode ends. A car that rocks pushes the way it is already going.
static bool drive(Test *t, TestVecEnv *s, bool rocks) {
    do {
        bool right = !rocks || s->observations[1] >= 0;
        HlAction action = {right ? 2 : 0};
        if (s->env_config.spec.actions.kind == HL_CONTINUOUS) action.value = right ? 1 : -1;
        if (!test_vec_env_step(t, s, &action)) return false;
    } while (s->outcomes[0].done == DONE_NONE);
    return true;
}

TEST(only_a_car_that_rocks_leaves_the_valley) {
    VEC_ENV(pushing, "MountainCar-v0", "{}");
    VEC_ENV(rocking, "MountainCar-v0", "{}");
    VEC_ENV(throttled, "MountainCarContinuous-v0", "{}");
    CHECK_OK(drive(t, pushing, false) && drive(t, rocking, true) && drive(t, throttled, true));
    CHECK(pushing->outcomes[0].done == DONE_TRUNCATED &&
          pushing->outcomes[0].episode.total_reward == -200);
    CHECK(rocking->outcomes[0].done == DONE_TERMINATED && rocking->observations[0] >= 0.5f);
    Episode episode = throttled->outcomes[0].episode;
    CHECK_NEAR(episode.total_reward, 100 - 0.1 * episode.length, 1e-3);
}

TEST(the_left_wall_stops_the_car) {
    VEC_ENV(s, "MountainCar-v0", "{state: [-1.19, -0.05]}");
    CHECK_OK(test_vec_env_step(t, s, &(HlAction){0}));
    CHECK(s->observations[0] == -1.2f && s->observations[1] == 0);
}
