// Evolution on a device against the CPU's lockstep form.
#include <string.h>

#include "base/config.h"

#include "train/es/es.h"

enum { MEMBERS = 40, GENERATIONS = 2 };

typedef struct {
    const char *name, *settings;
    bool exact;
} Case;

#define PENDULUM "env: Pendulum-v1, episode_runner: {max_steps_per_run: 20}, "

static const Case cases[] = {
    {"a CTRNN under CMA_ES", "{" PENDULUM "optimizer: {type: CMA_ES, population_size: 40}}", true},
    {"an LSTM under OPENAI_ES",
     "{" PENDULUM "optimizer: {type: OPENAI_ES, population_size: 40}, brain: {type: LSTM}}", true},
    {"a CNN_CTRNN under MU_ES",
     "{env: heist, env_kwargs: {distribution_mode: fork, screen_size: 16}, episode_runner: "
     "{max_steps_per_run: 15, number_fitness_runs: 3}, optimizer: {mu: 8, lambda_: 32, "
     "fix_seed_for_generation: false}, "
     "brain: {cnn_conf: {conv_size1: 3, maxp_size1: 2, maxp_stride1: 2, conv_size2: 3}}}",
     true},
    {"a shared network",
     "{" PENDULUM "optimizer: {type: OPENAI_ES, population_size: 40, rank: 1, learning_rate: 0}, "
     "brain: {type: FeedForward, hidden_layers: [64, 64]}}",
     false}};

// Gives the last generation's fitness, less its mean.
static bool evolve(Device *device, const Case *c, const char *path, double *fitness, Error *error) {
    json_t *given = config_parse(c->settings, strlen(c->settings), c->name, error);
    json_object_set_new(given, "algo", json_string("es"));
    json_object_set_new(given, "path", json_string(path));
    Trainer trainer = {0};
    Report report;
    bool ok = given && trainer_configure(&trainer, given, error) &&
              trainer_plan(&trainer, device, (TrainerMode){.trains = true}, error) &&
              trainer_start(&trainer, error);
    for (int i = 0; ok && i < GENERATIONS; i++) es_iterate(&trainer);
    ok = ok && trainer_read_report(&trainer, &report, error) &&
         queue_download(&trainer.queue, fitness, ((Es *)trainer.state)->optimizer.ranking.fitness,
                        sizeof *fitness * MEMBERS, error);
    for (int i = 0; ok && i < MEMBERS; i++) fitness[i] -= report.mean_return;
    trainer_close(&trainer);
    json_decref(given);
    return ok;
}

static CheckResult check_evolution(Device *device, Device *cpu, Error *note) {
    double distance = 0;
    for (const Case *c = cases; c < cases + COUNT_OF(cases); c++) {
        double found[MEMBERS], expected[MEMBERS], difference = 0, size = 0;
        if (!evolve(device, c, "auto", found, note) || !evolve(cpu, c, "general", expected, note))
            return CHECK_FAILED;
        for (int i = 0; i < MEMBERS; i++) {
            difference += pow(found[i] - expected[i], 2);
            size += pow(expected[i], 2);
        }
        distance = sqrt(difference / size);
        if (!(distance <= (c->exact ? 0 : 5e-2)))
            return NOTE(note, CHECK_FAILED, "the fitness of %s is %.1e from the reference's",
                        c->name, distance);
    }
    return NOTE(
        note, CHECK_PASSED,
        "three optimisers give the reference's bits; a shared network is within %.1e (limit 5e-02)",
        distance);
}

const SelfCheck es_checks[] = {{"evolution", check_evolution}, {0}};
