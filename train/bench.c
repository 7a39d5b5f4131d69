#include "train/bench.h"

#include <stdlib.h>

#include "base/clock.h"
#include "sim/roaming.h"

enum { RATE_SAMPLES = 5, MIN_SAMPLES = 3 };

typedef struct {
    void (*queue_round)(void *context);
    void *context;
    Queue *queue;
    int64_t round_steps;
} Workload;

static bool time_rounds(const Workload *w, int64_t rounds, double *seconds, Error *error) {
    double began = clock_seconds();
    for (int64_t i = 0; i < rounds; i++) w->queue_round(w->context);
    bool ok = queue_wait(w->queue, error);
    *seconds = clock_seconds() - began;
    return ok;
}

// The warm-up also finds how many rounds fill a sample's share of the time.
static bool measure_rate(const Workload *w, double seconds, Measurement *m, Error *error) {
    double share = seconds / (RATE_SAMPLES + 1), taken;
    int64_t rounds = 1;
    for (;; rounds *= 2) {
        if (!time_rounds(w, rounds, &taken, error)) return false;
        if (taken >= share / 3) break;
    }
    rounds = MAX(1, llrint((double)rounds * share / taken));
    while (m->count < (taken > seconds ? MIN_SAMPLES : RATE_SAMPLES)) {
        if (!time_rounds(w, rounds, &taken, error)) return false;
        m->samples[m->count++] = (double)(rounds * w->round_steps) / taken;
    }
    return true;
}

static void roam(void *roaming) { roaming_play(roaming); }

typedef struct {
    int32_t n_envs, n_steps;
} RoamOptions;

static const HlOption roam_options[] = {
    OPTION_TREE("env", "CartPole-v1", ""),
    HL_OPTION(RoamOptions, INT, n_envs, "1048576", 1, INT32_MAX, ""),
    HL_OPTION(RoamOptions, INT, n_steps, "16", 1, 4096, "Steps in a launch"),
    {0}};

static bool measure_simulation(Device *device, const json_t *given, double seconds, Measurement *m,
                               Error *error) {
    RoamOptions options = {0};
    m->config = options_resolve(&(OptionGroup){roam_options, &options}, 1, given, "", error);
    if (!m->config) return false;
    const char *env = json_string_value(json_object_get(m->config, "env"));
    Roaming r = {0};
    double began = clock_seconds();
    bool ok = roaming_open(&r, device, env ? env : "", options.n_envs, options.n_steps, error);
    m->startup_seconds = clock_seconds() - began;
    m->memory_bytes = device->allocated;
    ok = ok &&
         measure_rate(&(Workload){roam, &r, &r.queue, (int64_t)options.n_envs * options.n_steps},
                      seconds, m, error);
    roaming_close(&r);
    return ok;
}

static void iterate(void *context) {
    Trainer *trainer = context;
    trainer->algorithm->iterate(trainer);
}

static bool start_training(Trainer *trainer, Device *device, const json_t *given, Measurement *m,
                           Error *error) {
    double began = clock_seconds();
    if (!trainer_configure(trainer, given, error) ||
        !trainer_plan(trainer, device, (Purpose){.trains = true}, error) ||
        !trainer_start(trainer, error))
        return false;
    if (m->config) return true;
    m->startup_seconds = clock_seconds() - began;
    m->config = json_incref(trainer->config);
    m->memory_bytes = device->allocated;
    m->path = trainer_path(trainer);
    m->precision = trainer_precision(trainer);
    return true;
}

static bool finish_training(Trainer *trainer, bool ok, Measurement *m, Error *error) {
    Report report;
    ok = ok && trainer_read_report(trainer, &report, error);
    if (ok) m->steps = report.steps, m->mean_return = report.mean_return;
    trainer_close(trainer);
    return ok;
}

static bool measure_training(Device *device, const json_t *given, double seconds, Measurement *m,
                             Error *error) {
    Trainer trainer = {0};
    bool ok = start_training(&trainer, device, given, m, error) &&
              measure_rate(&(Workload){iterate, &trainer, &trainer.queue, trainer.iteration_steps},
                           seconds, m, error);
    return finish_training(&trainer, ok, m, error);
}

// Each sample is a new run through the whole budget. The first is the warm-up.
static bool measure_budget(Device *device, const json_t *given, double seconds, Measurement *m,
                           Error *error) {
    double deadline = clock_seconds() + seconds;
    for (int run = 0;
         m->count < MIN_SAMPLES || (m->count < BENCH_MAX_SAMPLES && clock_seconds() < deadline);
         run++) {
        Trainer trainer = {0};
        bool ok = start_training(&trainer, device, given, m, error) &&
                  time_rounds(&(Workload){iterate, &trainer, &trainer.queue, 0},
                              DIVIDE_UP(trainer.budget, trainer.iteration_steps),
                              &m->samples[m->count], error);
        if (!finish_training(&trainer, ok, m, error)) return false;
        m->count += run > 0;
    }
    return true;
}

const Benchmark benchmarks[] = {
    {"sim-cartpole", "steps/s", "1M CartPoles under random actions, every step's outputs stored",
     NULL, NULL, measure_simulation},
    {"ppo-cartpole", "steps/s", "PPO on 65,536 CartPoles (CPU: 1,024), updates included",
     "ppo-cartpole", "ppo-cartpole-cpu", measure_training},
    {"ppo-zoo", "seconds", "The whole budget of RL Zoo's settings for CartPole-v1", "ppo-zoo",
     "ppo-zoo", measure_budget},
    {0}};

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

bool bench_measure(const Benchmark *benchmark, Device *device, Assignments assignments,
                   double seconds, Measurement *m, Error *error) {
    *m = (Measurement){.mean_return = NAN};
    const char *sample = device->is_gpu ? benchmark->gpu_sample : benchmark->cpu_sample;
    json_t *given = sample ? settings_sample(sample, error) : json_object();
    bool ok = given && settings_assign(given, assignments, error) &&
              benchmark->measure(device, given, seconds, m, error);
    json_decref(given);
    if (!ok) return false;
    Measurement sorted = *m;
    qsort(sorted.samples, (size_t)m->count, sizeof(double), compare_doubles);
    m->value = (sorted.samples[(m->count - 1) / 2] + sorted.samples[m->count / 2]) / 2;
    return true;
}
