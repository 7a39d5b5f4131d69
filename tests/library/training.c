// What hl_train tells its callback, and what it does when that says stop.
#include <stdlib.h>

#include "tests/library/handles.h"
#include "train/run/folder.h"

#define TINY "env_kwargs.length=5", "n_envs=4", "n_steps=8", "n_epochs=1", "n_timesteps=320"

typedef struct {
    int calls, stop_at;
    double steps[16], fraction, updates, unknown;
} Notes;

static bool note(void *context, const HlProgress *progress) {
    Notes *n = context;
    n->steps[n->calls++ % 16] = hl_progress_value(progress, "steps");
    n->fraction = hl_progress_value(progress, "fraction");
    n->updates = hl_progress_value(progress, "train/n_updates");
    n->unknown = hl_progress_value(progress, "no such column");
    return n->calls != n->stop_at;
}

static HlTraining train(Test *t, const char *config, const char *const *settings, const char *name,
                        Notes *notes, HlError *error) {
    return hl_train(config, settings, path_join(t->folder.text, name).text, t->queue->device->id, 1,
                    notes ? note : NULL, notes, error);
}

static bool same_files(Test *t, const char *first, const char *second) {
    size_t sizes[2];
    char *one = file_read(path_join(t->folder.text, first).text, 1 << 24, &sizes[0], &t->error);
    char *other = file_read(path_join(t->folder.text, second).text, 1 << 24, &sizes[1], &t->error);
    bool same = one && other && sizes[0] == sizes[1] && memcmp(one, other, sizes[0]) == 0;
    free(one);
    free(other);
    return same;
}

TEST(a_stopped_run_is_saved_and_ends_as_an_unbroken_one) {
    HlError error = {0};
    Notes whole = {0}, part = {.stop_at = 3}, again = {0};
    CHECK_CALL(train(t, "probe", LIST(TINY), "whole", &whole, &error) == HL_TRAINING_FINISHED);
    CHECK(whole.calls >= 10 && whole.calls <= 11);
    for (int i = 1; i <= 10; i++) CHECK(whole.steps[whole.calls - i] == 32 * (11 - i));
    CHECK(whole.fraction == 1 && whole.updates == 10 && isnan(whole.unknown));

    CHECK_CALL(train(t, "probe", LIST(TINY), "part", &part, &error) == HL_TRAINING_STOPPED);
    Status saved = folder_read_status(path_join(t->folder.text, "part").text);
    CHECK(saved.state == RUN_STOPPED && saved.steps == part.steps[part.calls - 1]);
    CHECK(saved.steps <= part.steps[2] + 2 * 32 && part.fraction == saved.steps / 320.0);
    CHECK(!same_files(t, "part/" FILE_POLICY, "whole/" FILE_POLICY));

    CHECK_CALL(train(t, "probe", LIST(TINY), "part", NULL, &error) == HL_TRAINING_FINISHED);
    CHECK(same_files(t, "part/" FILE_POLICY, "whole/" FILE_POLICY));
    CHECK(same_files(t, "part/" FILE_CHECKPOINT, "whole/" FILE_CHECKPOINT));

    CHECK_CALL(train(t, "probe", LIST(TINY), "part", &again, &error) == HL_TRAINING_FINISHED);
    CHECK(again.calls == 1 && again.steps[0] == 320);
    CHECK_CALL(train(t, NULL, LIST("n_timesteps=384"), "part", &again, &error));
    CHECK(again.steps[again.calls - 1] == 384);
}

TEST(failures_are_returned) {
    HlError error = {0};
    CHECK_DENIED(train(t, "cartpoll", NULL, "run", NULL, &error), "did you mean 'cartpole'");
    CHECK_DENIED(train(t, "probe", LIST("gama=1"), "run", NULL, &error), "did you mean 'gamma'");
    CHECK_DENIED(train(t, NULL, NULL, "run", NULL, &error), "run");
    CHECK_DENIED(hl_train("probe", NULL, NULL, NULL, 1, NULL, NULL, &error), "folder is NULL");
    CHECK(!file_exists(path_join(t->folder.text, "run").text));

    CHECK(!train(t, "probe", LIST(TINY, "env_kwargs.bad_reward_at=20"), "run", NULL, &error));
    CHECK(error.kind == HL_ERROR_RUNTIME && strstr(error.message, "in the reward"));
    CHECK_DENIED(train(t, "probe", LIST(TINY), "run", NULL, &error), "has changed");
}

static bool note_score(void *score, const HlProgress *progress) {
    *(double *)score = hl_progress_value(progress, "eval/mean_reward");
    return true;
}

TEST(a_market_s_policy_earns_on_the_validation_split_what_its_evaluation_said) {
    HlError error = {0};
    double score = NAN, total = 0;
    const char *const *settings =
        LIST("env_kwargs.bars=200", "policy=MlpLstmPolicy", "policy_kwargs.lstm_hidden_size=4",
             "normalize=false", "precision=fp32", "n_envs=4", "n_steps=8", "n_timesteps=32",
             "learning_rate=0", "seed=1");
    CHECK_CALL(hl_train("market", settings, t->folder.text, t->queue->device->id, 1, note_score,
                        &score, &error) == HL_TRAINING_FINISHED);
    HlPolicy *policy = test_policy(t, path_join(t->folder.text, FILE_POLICY).text, 1, 0, &error);
    HlEnvs *envs = test_envs(t, "market",
                             LIST("bars=200", "reward_func=profit", "split=validation"), 1, &error);
    float seen[79], action, reward;
    bool starts = true, ruined = false, over = false;
    CHECK_CALL(policy && envs && hl_envs_reset(envs, 0, seen, NULL, &error));
    for (; !over && !ruined; starts = false) {
        CHECK_CALL(hl_policy_act(policy, seen, NULL, &starts, false, &action, &error) &&
                   hl_envs_step(envs, &action, seen, NULL, &reward, &ruined, &over, NULL, &error));
        total += reward;
    }
    CHECK(score != 0); // with this seed the first weights trade
    CHECK_NEAR(total, score, 1e-6);
}
