// The Atari environment around the console: its actions, its steps, and cartridges that go wrong.
#include <stdio.h>

#include "sim/envs/atari/hardware.h"
#include "tests/support/vec_envs.h"

enum { BAT = 3 }; // in the RAM of catch.asm

static TestVecEnv *open_catch(Test *t, Queue *queue, const char *options, int64_t count) {
    char text[1024];
    snprintf(text, sizeof text, "{" CATCH ", %s}", options);
    return test_vec_env(t, queue, "atari", text, count, 2);
}

static bool same_observations(const TestVecEnv *a, const TestVecEnv *b) {
    size_t bytes =
        sizeof(float) * (size_t)(a->vec_env.batch.count * obs_stride(&a->env_config.obs));
    return memcmp((const char *)a->observations, b->observations, bytes) == 0;
}

TEST(consoles_per_warp_changes_no_result) {
    enum { ENVS = 35 };
    const char *options = "obs_type: ram, repeat_action_probability: 0.25, frameskip: [2, 5], "
                          "preprocess: {noop_max: 3, frame_skip: 2}";
    for (int per_warp = 1; per_warp <= 32; per_warp *= 32) {
        char text[256];
        snprintf(text, sizeof text, "%s, consoles_per_warp: %d", options, per_warp);
        TestVecEnv *found = open_catch(t, t->queue, text, ENVS);
        TestVecEnv *expected = open_catch(t, t->cpu, options, ENVS);
        CHECK_OK(found && expected);
        for (int step = 0; step < 8; step++) {
            HlAction actions[ENVS];
            for (int env = 0; env < ENVS; env++) actions[env].choice = (env * 7 + step) % 18;
            CHECK_OK(test_vec_env_step(t, found, actions) &&
                     test_vec_env_step(t, expected, actions));
            CHECK_OK(test_vec_env_restart(t, found) && test_vec_env_restart(t, expected));
            CHECK(same_observations(found, expected));
        }
    }
    CHECK_REFUSED(open_catch(t, t->cpu, "consoles_per_warp: 3", 1), "1, 2, 4, 8, 16 or 32");
}

TEST(a_step_of_several_frames_shows_its_last_even_where_the_game_ends_early) {
    TestVecEnv *found = open_catch(t, t->queue, "preprocess: false, frameskip: 17", 1);
    TestVecEnv *single = open_catch(t, t->cpu, "preprocess: false", 1);
    CHECK_OK(found && single);
    int frames;
    do {
        CHECK_OK(test_vec_env_step(t, found, &(HlAction){INPUT_LEFT}));
        for (frames = 0; frames < 17 && !single->outcomes[0].done; frames++)
            CHECK_OK(test_vec_env_step(t, single, &(HlAction){INPUT_LEFT}));
        CHECK(same_observations(found, single) &&
              found->outcomes[0].done == single->outcomes[0].done);
    } while (!found->outcomes[0].done);
    CHECK(frames < 17 && found->outcomes[0].done == DONE_TERMINATED);
}

TEST(the_limit_counts_frames) {
    TestVecEnv *s = open_catch(t, t->queue,
                               "preprocess: false, frameskip: 4, max_num_frames_per_episode: 9", 1);
    CHECK_OK(s);
    for (int step = 1; step <= 3; step++) {
        CHECK_OK(test_vec_env_step(t, s, &(HlAction){0}));
        CHECK(s->outcomes[0].done == (step == 3 ? DONE_TRUNCATED : DONE_NONE));
    }
}

TEST(buttons_move_the_stick_and_opposites_cancel) {
    TestVecEnv *s = open_catch(
        t, t->queue, "preprocess: false, obs_type: ram, buttons: true, frameskip: 2", 256);
    CHECK_OK(s && s->env_config.spec.actions.kind == HL_MULTI_BINARY &&
             s->env_config.spec.actions.count == 8);
    int before = ((const uint8_t *)s->observations)[BAT];
    HlAction actions[256 * 8];
    for (int i = 0; i < COUNT_OF(actions); i++) actions[i].choice = i / 8 >> i % 8 & 1;
    CHECK_OK(test_vec_env_step(t, s, actions));
    for (int held = 0; held < 256; held++) {
        int moved =
            ((const uint8_t *)obs_row(&s->env_config.obs, s->observations, held))[BAT] - before;
        CHECK((moved > 0) - (moved < 0) == (held >> 7) - (held >> 6 & 1));
    }
}

TEST(a_cartridge_that_jams_or_never_ends_a_frame_ends_its_episodes) {
    const char *const names[] = {"jam", "endless"};
    for (int i = 0; i < 2 * COUNT_OF(names); i++) {
        char text[1024];
        snprintf(text, sizeof text,
                 "{rom: '" CARTRIDGE_FOLDER "/%s.bin', score_addresses: 0x80, preprocess: %s}",
                 names[i / 2], i % 2 ? "{noop_max: 2}" : "false");
        TestVecEnv *s = test_vec_env(t, t->queue, "atari", text, 1, 0);
        CHECK_OK(s);
        for (int game = 0; game < 2; game++) {
            int steps = 0;
            do CHECK_OK(test_vec_env_step(t, s, &(HlAction){0}));
            while (!s->outcomes[0].done && ++steps < 300);
            CHECK(s->outcomes[0].done == DONE_TERMINATED);
            CHECK_OK(test_vec_env_restart(t, s));
        }
    }
}

TEST(preprocessing_takes_over_the_frame_skip_of_an_id) {
    const struct {
        const char *options;
        int frameskip;
    } cases[] = {{"{}", 4},
                 {"{\"preprocess\": true}", 1},
                 {"{\"preprocess\": {\"frame_skip\": 1, \"max_pool\": false}}", 4},
                 {"{\"preprocess\": true, \"frameskip\": 2}", 2}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        EnvConfig env_config = {.spaces_only = true};
        json_t *options = json_loads(cases[i].options, 0, NULL);
        bool ok = env_config_open(&env_config, "ALE/Pong-v5", options, "", &t->error);
        double frameskip = json_number_value(json_object_get(env_config.resolved, "frameskip"));
        json_decref(options);
        env_config_close(&env_config);
        CHECK_OK(ok);
        CHECK_NEAR(frameskip, cases[i].frameskip, 0);
    }
}
