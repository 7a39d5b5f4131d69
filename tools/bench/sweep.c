// Times whole sweeps, with their journals and run folders, in a temporary folder.
#include <errno.h>
#include <stdlib.h>

#include "base/clock.h"
#include "tools/bench/bench.h"
#include "train/sweep/sweep.h"

static bool time_sweep(const SweepPlan *plan, Device *device, double *seconds, Measurement *m,
                       Error *error) {
    Path folder = path_join(getenv("TMPDIR") ? getenv("TMPDIR") : P_tmpdir, "hotloop-sweep-XXXXXX");
    if (!mkdtemp(folder.text)) return file_fail_writing(folder.text, errno, error);
    Sweep sweep = {plan, .device = device};
    const Study *study = &sweep.study;
    double began = clock_seconds();
    bool ok = sweep_open(&sweep, folder.text, false, error) && sweep_run(&sweep, error);
    *seconds = clock_seconds() - began;
    m->steps = 0;
    for (const Trial *trial = study->trials; ok && trial < study->trials + study->count; trial++) {
        m->steps += trial->steps;
        ok = trial->state == TRIAL_COMPLETE || trial->steps > 0 ||
             FAIL_INPUT(error, "a trial did not train: %s",
                        trial->failure ? trial->failure : "it was paused");
    }
    if (ok && study_best(study) >= 0) m->mean_return = study->trials[study_best(study)].score;
    m->path = sweep.path, m->precision = sweep.precision;
    sweep_close(&sweep);
    folder_remove(folder.text);
    return ok;
}

// If the trials differ only in their learning rates, each costs what the base settings do.
static void account(const SweepPlan *plan, Device *device, Measurement *m) {
    const json_t *search = json_object_get(m->config, "search");
    Measurement trial = {.work = "several kinds", .cost.unbounded = "the trials differ in cost"};
    Trainer trainer = {0};
    Error ignored;
    if (json_object_size(search) == 1 && json_object_get(search, "learning_rate") &&
        trainer_configure(&trainer, plan->base, &ignored) &&
        trainer_plan(&trainer, device, (TrainerMode){.trains = true}, &ignored))
        bench_account(&trainer, &trial);
    trainer_close(&trainer);
    m->cost = trial.cost;
    snprintf(m->work, sizeof m->work, "%d trials of %.200s", plan->options.trials, trial.work);
}

void bench_sweep_defaults(json_t *config, const Device *device) {
    json_object_update_missing_new(json_object_get(config, "sweep"),
                                   json_pack("{s:i}", "trials", device->is_gpu ? 1000 : 20));
}

// The warm-up is one trial.
bool bench_sweep(Device *device, const json_t *given, double seconds, Measurement *m,
                 Error *error) {
    SweepPlan *plan = calloc(1, sizeof *plan);
    if (!plan) return FAIL_RUNTIME(error, "out of memory");
    m->config = json_deep_copy(given);
    bench_sweep_defaults(m->config, device);
    double began = clock_seconds(), first;
    bool ok = sweep_plan(plan, m->config, error);
    m->startup_seconds = clock_seconds() - began;
    int32_t trials = plan->options.trials;
    plan->options.trials = 1;
    ok = ok && time_sweep(plan, device, &first, m, error);
    plan->options.trials = trials;
    while (ok && (m->count < MIN_SAMPLES ||
                  (m->count < BENCH_MAX_SAMPLES && clock_seconds() < began + seconds)))
        ok = time_sweep(plan, device, &m->samples[m->count++], m, error);
    if (ok) account(plan, device, m);
    sweep_plan_release(plan);
    free(plan);
    return ok;
}
