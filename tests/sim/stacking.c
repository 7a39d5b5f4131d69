// Stacks of float observations, against a list of what the same environment shows without one.
#include <stdio.h>

#include "tests/support/vec_envs.h"

enum { ENVS = 5, DEPTH = 3, INPUTS = 6, STEPS = 12 };

typedef struct {
    TestVecEnv *plain, *stacked;
    float frames[ENVS][DEPTH + 2 * STEPS][INPUTS]; // of each one's episode, after zeros
    int32_t counts[ENVS], columns;
} Pair;

static void note_frame(Pair *p, int env, bool starts) {
    if (starts) p->counts[env] = DEPTH - 1;
    memcpy(p->frames[env][p->counts[env]++],
           obs_row(&p->plain->env_config.obs, p->plain->observations, env), sizeof(float) * INPUTS);
}

static void compare(Test *t, const Pair *p) {
    const ObsLayout *plain = &p->plain->env_config.obs, *stacked = &p->stacked->env_config.obs;
    for (int env = 0; env < ENVS; env++) {
        const float *obs = obs_row(stacked, p->stacked->observations, env), *next = obs;
        for (int row = 0; row < INPUTS; row += p->columns)
            for (int frame = p->counts[env] - DEPTH; frame < p->counts[env]; frame++)
                for (int i = row; i < row + p->columns; i++)
                    CHECK(*next++ == p->frames[env][frame][i]);
        CHECK(memcmp(obs_mask(stacked, obs),
                     obs_mask(plain, obs_row(plain, p->plain->observations, env)), 3) == 0);
    }
}

static void play(Test *t, const char *rows, int32_t columns) {
    char options[200];
    int used = snprintf(options, sizeof options,
                        "{inputs: 6, rows: %s, masked: true, length: 5, odd_length: 2}", rows);
    Pair *p = test_allocate(t, sizeof *p);
    p->columns = columns;
    CHECK_OK(p->plain = test_vec_env(t, t->queue, "probe", options, ENVS, 4));
    snprintf(options + used - 1, sizeof options - (size_t)used, ", preprocess: {frame_stack: 3}}");
    CHECK_OK(p->stacked = test_vec_env(t, t->queue, "probe", options, ENVS, 4));
    CHECK(p->stacked->env_config.spec.observation_shape[columns < INPUTS] == DEPTH * columns);
    const HlAction actions[ENVS] = {0};
    for (int step = 0; step < STEPS; step++) {
        for (int env = 0; env < ENVS; env++)
            if (step == 0 || p->plain->outcomes[env].done != DONE_NONE) note_frame(p, env, true);
        compare(t, p);
        CHECK_OK(test_vec_env_step(t, p->plain, actions) &&
                 test_vec_env_step(t, p->stacked, actions));
        for (int env = 0; env < ENVS; env++) note_frame(p, env, false);
        compare(t, p);
        CHECK_OK(test_vec_env_restart(t, p->plain) && test_vec_env_restart(t, p->stacked));
    }
}

TEST(frames_lie_along_the_last_axis_after_zeros) {
    play(t, "null", INPUTS);
    play(t, "2", INPUTS / 2);
}

TEST(each_frame_keeps_its_bounds) {
    TestVecEnv *s = test_vec_env(t, t->cpu, "Pendulum-v1", "{preprocess: {frame_stack: 2}}", 1, 0);
    CHECK_OK(s);
    const float highs[] = {1, 1, 8, 1, 1, 8};
    for (int i = 0; i < COUNT_OF(highs); i++)
        CHECK(s->env_config.spec.observation_high[i] == highs[i]);
}
