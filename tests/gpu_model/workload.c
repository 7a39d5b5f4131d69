// The benchmarks' own code sets the work up. The linker then sends its call of
// workload_measure_rate here (--wrap).
#include "tests/gpu_model/workload.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "kernels/device/convoy.h"
#include "kernels/fused/resident.h"
#include "train/alphazero/alphazero.h"
#include "train/bench_timing.h"
#include "train/es/es.h"
#include "train/impala/impala.h"
#include "train/sweep/sweep.h"

enum { MAX_ROUNDS = 16, MAX_MINIBATCHES = 32 };

static struct {
    void (*enter)(Stage);
    Work *work;
    bool is_training; // and so the workload's context is a Trainer
} current;

static bool record(const Workload *w, int64_t warm_up, int64_t rounds, Error *error) {
    if (!queue_wait(w->queue, error)) return false;
    for (Stage stage = STAGE_WARM_UP; stage <= STAGE_MEASURED; stage++) {
        current.enter(stage);
        for (int64_t left = stage == STAGE_WARM_UP ? warm_up : rounds; left > 0; left--)
            w->queue_round(w->context);
        if (!queue_wait(w->queue, error)) return false;
    }
    current.enter(STAGE_DONE);
    current.work->iterations = rounds;
    current.work->amount = (double)(rounds * w->round_steps);
    return true;
}

// The learner starts once it has a batch, and takes more updates in some rounds than in others.
static bool record_impala(const Workload *w, Error *error) {
    const Trainer *trainer = w->context;
    const Timetable t = ((const Impala *)trainer->state)->learner.control.timetable;
    const int64_t warm_up = DIVIDE_UP(t.batch, t.actors) + 1;
    int64_t rounds = 1;
    while (rounds * t.actors % t.batch && rounds < MAX(MAX_ROUNDS, warm_up)) rounds++;
    return record(w, warm_up, rounds, error);
}

static void step_seats(void *trainer) {
    const Es *es = ((Trainer *)trainer)->state;
    graph_run(&es->player.steps, &((Trainer *)trainer)->queue);
}

// The host would wait for ever for episodes that are not played.
static bool record_lockstep(Trainer *trainer, Error *error) {
    const Es *es = trainer->state;
    current.work->note = "the first steps of a generation, in which every seat plays";
    graph_run(&es->begin, &trainer->queue);
    return record(&(Workload){step_seats, trainer, &trainer->queue,
                              es->player.grid.count * es->player.steps.repeats, NULL},
                  1, 1, error);
}

// Only a sample of the episodes is played, and the others keep a length of zero.
static bool record_generation(const Workload *w, Error *error) {
    const Trials *trials = &((const Es *)((Trainer *)w->context)->state)->player.trials;
    Episode *episodes = calloc((size_t)trials->count, sizeof *episodes);
    bool ok = (episodes || FAIL_RUNTIME(error, "out of memory")) && record(w, 0, 1, error) &&
              queue_download(w->queue, episodes, trials->episodes,
                             sizeof *episodes * (size_t)trials->count, error);
    double steps = 0, played = 0;
    for (int64_t i = 0; ok && i < trials->count; i++)
        steps += episodes[i].length, played += episodes[i].length > 0;
    current.work->amount = steps / played * (double)trials->count;
    free(episodes);
    return ok;
}

static bool record_training(const Workload *w, Error *error) {
    Trainer *trainer = w->context;
    if (trainer->algorithm == &impala_algorithm) return record_impala(w, error);
    if (trainer->algorithm == &es_algorithm)
        return ((const Es *)trainer->state)->player.form == PLAY_LOCKSTEP
                   ? record_lockstep(trainer, error)
                   : record_generation(w, error);
    const int64_t iterations = DIVIDE_UP(trainer->budget, trainer->iteration_steps);
    current.work->repeats = (double)iterations;
    return record(w, 1, 1, error);
}

bool __wrap_workload_measure_rate(const Workload *w, double seconds, Measurement *m, Error *error);
bool __wrap_workload_measure_rate(const Workload *w, double seconds, Measurement *m, Error *error) {
    (void)seconds;
    if (!(current.is_training ? record_training(w, error) : record(w, 1, 1, error))) return false;
    m->samples[m->count++] = current.work->amount; // for the benchmark to turn into its unit
    return true;
}

static bool start_trial(Trainer *trainer, Tape *tape, const json_t *config, Device *device,
                        Error *error) {
    if (!trainer_configure(trainer, config, error) ||
        !trainer_plan(trainer, device, (Purpose){.trains = true, .in_company = true}, error) ||
        !trainer_start(trainer, error))
        return false;
    if (!trainer->shares) return FAIL_INPUT(error, "only trials that share launches are modelled");
    trainer->queue.tape = tape;
    trainer->algorithm->iterate(trainer);
    tape_end_passage(&trainer->queue, 1);
    trainer->queue.tape = NULL;
    return queue_wait(&trainer->queue, error);
}

static void iterate_together(void *convoy) { convoy_run(convoy); }

// As many trials as run at once, all with the sweep's shared settings.
static bool record_sweep(Device *device, json_t *given, Error *error) {
    static SweepPlan plan;
    static Convoy convoy;
    static Trainer trainers[FLEET_MAX_RUNS];
    static Tape tapes[COUNT_OF(trainers)];
    const Tape *shared[COUNT_OF(trainers)];
    bench_sweep_defaults(given, device);
    if (!sweep_plan(&plan, given, error)) return false;
    const int32_t count = MIN(plan.options.trials, fleet_width(device));
    for (int32_t i = 0; i < count; i++) {
        if (!start_trial(&trainers[i], &tapes[i], plan.base, device, error)) return false;
        shared[i] = &tapes[i];
    }
    const int64_t iterations = DIVIDE_UP(plan.options.trials, count) *
                               DIVIDE_UP(trainers->budget, trainers->iteration_steps);
    *current.work = (Work){trainer_path(trainers), "seconds", .repeats = (double)iterations,
                           .note = "without the host's start of each trial, and the scores"};
    return convoy_open(&convoy, device, true, shared, count, error) &&
           record(&(Workload){iterate_together, &convoy, &convoy.queue, 0, NULL}, 1, 1, error);
}

static bool record_measure(Measure *measure, Device *device, json_t *given, Error *error) {
    // These two run the same iterations, for a whole budget.
    const bool takes_seconds = measure == bench_budget;
    if (takes_seconds || measure == bench_evolution) measure = bench_training;
    current.is_training = measure == bench_training || measure == bench_frames;
    Error none;
    if (measure == bench_training && algorithm_of(given, &none) == &alphazero_algorithm) {
        json_object_update_new(given,
                               json_pack("{s:i, s:i}", "updateThreshold", 0, "rating_interval", 0));
        current.work->note = "self-play and learning, without the matches";
    }
    Measurement m = {0};
    bool ok = measure(device, given, 0, &m, error);
    current.work->path = m.path ? m.path : "none";
    current.work->amount = takes_seconds ? 0 : m.samples[0];
    json_decref(m.config);
    return ok;
}

bool workload_run(const char *config, Assignments assignments, void (*enter)(Stage), Work *work,
                  Error *error) {
    static Device device;
    if (!device_open(&device, "cuda", 1, error)) return false;
    current.enter = enter, current.work = work;
    const Benchmark *benchmark = benchmarks;
    while (benchmark->name && (!config || strcasecmp(benchmark->name, config) != 0)) benchmark++;
    *work = (Work){.unit = benchmark->name ? benchmark->unit : "steps/s"};
    json_t *given = benchmark->name ? bench_settings(benchmark, &device, assignments, error)
                                    : settings_load(config, assignments, error);
    Measure *measure = benchmark->name ? benchmark->measure : bench_training;
    bool ok = given && (measure == bench_sweep ? record_sweep(&device, given, error)
                                               : record_measure(measure, &device, given, error));
    json_decref(given);
    return ok;
}

void workload_print_benchmarks(void) {
    for (const Benchmark *each = benchmarks; each->name; each++) puts(each->name);
}

double workload_shorten(const char *kernel, const void **args) {
    static FusedResident copy;
    if (!strstr(kernel, "fused_resident_") || strstr(kernel, "_shared")) return 1;
    const FusedResident *whole = *args;
    *args = memcpy(&copy, whole, sizeof copy);
    Deal *deal = &copy.control.deal;
    deal->minibatches = MIN(deal->minibatches, MAX_MINIBATCHES);
    deal->epochs = MIN(deal->epochs, MAX_MINIBATCHES / deal->minibatches);
    return (double)ppo_minibatches(&whole->control) / (double)ppo_minibatches(&copy.control);
}
