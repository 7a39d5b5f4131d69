// PPO on a device against the CPU's plain loops.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "train/config/settings.h"
#include "train/ppo/ppo.h"

static bool open_trainer(Trainer *trainer, Device *device, const char *env, Assignments settings,
                         Error *error) {
    static const char *const small[] = {"n_envs=96", "n_steps=24", "n_minibatches=1", "n_epochs=1"};
    json_t *given = json_pack("{s:s}", "env", env);
    bool ok = settings_assign(given, (Assignments){small, COUNT_OF(small)}, error) &&
              settings_assign(given, settings, error) && trainer_configure(trainer, given, error) &&
              trainer_plan(trainer, device, (TrainerMode){.trains = true}, error) &&
              trainer_start(trainer, error);
    json_decref(given);
    return ok;
}

// The gradient on the reference's own rollout, which is copied over this trainer's.
static float *gradient_on(Trainer *trainer, Trainer *reference, Error *error) {
    Ppo *ppo = trainer->state;
    const Rollout *rollout = &((Ppo *)reference->state)->collector.rollout;
    Queue *queue = &trainer->queue;
    if (trainer == reference) collector_run(&ppo->collector, queue);
    else if (!collector_load(&ppo->collector, queue, rollout, error)) return NULL;
    ppo_prepare(ppo, queue);
    gradient_compute(&ppo->gradient, queue);
    return queue_fetch(queue, ppo->optimizer.gradient, sizeof(float) * (size_t)ppo->policy.net.size,
                       error);
}

static CheckResult compare_gradients(Trainer *trainer, Trainer *reference, Error *note) {
    blas_close(&reference->blas);
    float *expected = gradient_on(reference, reference, note);
    float *found = expected ? gradient_on(trainer, reference, note) : NULL;
    double difference = 0, size = 0;
    for (int64_t i = 0; found && i < ((Ppo *)trainer->state)->policy.net.size; i++) {
        difference += pow((double)found[i] - expected[i], 2);
        size += pow(expected[i], 2);
    }
    double distance = sqrt(difference / size), tolerance = trainer->bf16 ? 3e-2 : 1e-4;
    if (found)
        error_set(note, ERROR_NONE, "%s%s%s: within %.1e of the reference gradient (limit %.0e)",
                  trainer->convolutions ? trainer->convolutions : trainer->blas.name,
                  trainer->fused ? "" : ", ", trainer_precision(trainer), distance, tolerance);
    free(expected);
    free(found);
    return distance <= tolerance ? CHECK_PASSED : CHECK_FAILED;
}

static CheckResult check_path(Device *device, Device *cpu, const char *env, Assignments settings,
                              Error *note) {
    // The first setting is the path.
    const char *general[8] = {"path=general"};
    memcpy(general + 1, settings.items + 1, sizeof *general * (size_t)(settings.count - 1));
    Trainer trainer = {0}, reference = {0};
    CheckResult result = CHECK_FAILED;
    if (!open_trainer(&trainer, device, env, settings, note))
        result = note->kind == ERROR_INPUT ? CHECK_SKIPPED : CHECK_FAILED;
    else if (open_trainer(&reference, cpu, env, (Assignments){general, settings.count}, note))
        result = compare_gradients(&trainer, &reference, note);
    trainer_close(&trainer);
    trainer_close(&reference);
    return result;
}

static CheckResult check_fused(Device *device, Device *cpu, Error *note) {
    const char *const path = "path=fused";
    return check_path(device, cpu, env_registry[0].id, (Assignments){&path, 1}, note);
}

static CheckResult check_general(Device *device, Device *cpu, Error *note) {
    const char *const path = "path=general";
    return check_path(device, cpu, env_registry[0].id, (Assignments){&path, 1}, note);
}

static CheckResult check_convolutions(Device *device, Device *cpu, Error *note) {
    const char *const settings[] = {"path=general", "policy=CnnPolicy", "n_envs=4", "n_steps=4",
                                    "env_kwargs.preprocess={screen_size: 44, frame_stack: 2}"};
    return check_path(device, cpu, "heist", (Assignments){settings, COUNT_OF(settings)}, note);
}

// A pole that is pushed at random stays up for about 22 steps.
static CheckResult check_learning(Device *device, Device *cpu, Error *note) {
    (void)cpu;
    const char *const settings[] = {"n_envs=64", "n_minibatches=3", "n_epochs=3",
                                    "learning_rate=3e-3"};
    Trainer trainer = {0};
    Report report;
    bool ok = open_trainer(&trainer, device, "CartPole-v1",
                           (Assignments){settings, COUNT_OF(settings)}, note);
    CheckResult result = !ok && note->kind == ERROR_INPUT ? CHECK_SKIPPED : CHECK_FAILED;
    for (int i = 0; ok && i < 12; i++) trainer.algorithm->iterate(&trainer);
    if (ok && trainer_read_report(&trainer, &report, note))
        result = NOTE(note, report.mean_return >= 45 ? CHECK_PASSED : CHECK_FAILED,
                      "CartPole's return rose from about 22 to %.0f in %lld steps (at least 45)",
                      report.mean_return, (long long)report.steps);
    trainer_close(&trainer);
    return result;
}

const SelfCheck ppo_checks[] = {{"fused path", check_fused},
                                {"general path", check_general},
                                {"convolutions", check_convolutions},
                                {"learning", check_learning},
                                {0}};
