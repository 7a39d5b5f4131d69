#include "train/run/scheduler.h"

#include <stdlib.h>

#include "tests/support/harness.h"
#include "train/config/settings.h"

enum { RUNS = 5 };

static void release_configs(void *jobs) {
    for (int i = 0; i < RUNS; i++) json_decref(((Job *)jobs)[i].config);
}

static bool train_alone(Test *t, const json_t *config, const char *folder) {
    Run *run = test_allocate(t, sizeof *run);
    bool ok = run_configure(run, config, folder, RUN_NEW, &t->error) &&
              run_plan(run, t->queue->device, &t->error) && run_start(run, &t->error) &&
              run_train(run, &(RunHooks){0}, &t->error);
    run_close(run);
    return ok;
}

static bool same_checkpoints(Test *t, const char *first, const char *second) {
    size_t sizes[2];
    char *a = file_read(path_join(first, FILE_CHECKPOINT).text, 1 << 20, &sizes[0], &t->error);
    char *b = file_read(path_join(second, FILE_CHECKPOINT).text, 1 << 20, &sizes[1], &t->error);
    bool same = a && b && sizes[0] == sizes[1] && memcmp(a, b, sizes[0]) == 0;
    free(a);
    free(b);
    return same;
}

// The first three have one shape, and leave their run group one by one.
TEST(runs_of_several_shapes_end_as_they_do_alone) {
    static const char *const own[RUNS][2] = {{"learning_rate=0.01", "n_timesteps=96"},
                                             {"gamma=0.5", "n_timesteps=32"},
                                             {"seed=7", "ent_coef=0.1"},
                                             {"n_epochs=1", "normalize=true"},
                                             {"path=general", "seed=2"}};
    static const char *const common[] = {"n_envs=4",   "n_steps=8",      "batch_size=16",
                                         "n_epochs=2", "n_timesteps=64", "verbose=0"};
    Job *jobs = test_allocate(t, sizeof(Job) * RUNS);
    test_defer(t, release_configs, jobs);
    for (int i = 0; i < RUNS; i++) {
        jobs[i].folder = path_join(t->folder.text, own[i][0]);
        jobs[i].config =
            settings_load("CartPole-v1", (Assignments){common, COUNT_OF(common)}, &t->error);
        CHECK_OK(jobs[i].config &&
                 settings_assign(jobs[i].config, (Assignments){own[i], 2}, &t->error));
    }
    CHECK_OK(scheduler_train(&(RunScheduler){t->queue->device, RUN_NEW, .deadline = INFINITY}, jobs,
                             RUNS, &t->error));
    bool fused = strcmp(jobs[0].path, "fused") == 0, gpu = t->queue->device->is_gpu;
    CHECK(jobs[1].group_size == (!fused ? 1 : gpu ? 3 : 4) && jobs[4].group_size == 1);
    for (int i = 0; i < RUNS; i++) {
        Path alone = path_join(jobs[i].folder.text, "alone");
        CHECK_OK(jobs[i].status.state == RUN_FINISHED &&
                 train_alone(t, jobs[i].config, alone.text));
        CHECK_THAT(same_checkpoints(t, jobs[i].folder.text, alone.text), "%s differs", own[i][0]);
    }
}
