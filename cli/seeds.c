// `train --seeds N`.
#include "cli/cli.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/launcher.h"
#include "cli/progress.h"
#include "cli/signals.h"
#include "train/run/scheduler.h"

enum { MAX_SEEDS = 10000 };

typedef struct {
    json_t *configs; // of each seed
    RunMode mode;
    Trainer model; // the first seed's, only configured
    int64_t count;
    Path folder;
    Job *jobs;         // on rank 0, large enough for all ranks' jobs
    int32_t own, each; // this rank's jobs; array entries per rank
    Progress progress;
} Seeds;

static int64_t seed_of(const Seeds *s, int64_t index) {
    return scheduler_first_seed(json_array_get(s->configs, (size_t)index));
}

static Path folder_of(const Seeds *s, int64_t index) {
    return folder_of_seed(s->folder.text, seed_of(s, index));
}

typedef struct {
    Status status; // steps are a total, and the return a mean
    double std_return, spent;
    int32_t finished, failed;
} Totals;

static Totals add_up(const Job *jobs, int64_t count) {
    Totals t = {.status.state = RUN_RUNNING};
    double squares = 0, scored = 0;
    for (const Job *job = jobs; job < jobs + count; job++) {
        double score = job->status.mean_return, before = t.status.mean_return;
        t.status.steps += job->status.steps;
        t.status.seconds = fmax(t.status.seconds, job->status.seconds);
        t.spent += job->spent / (double)count;
        t.finished += job->status.state == RUN_FINISHED;
        t.failed += job->status.state == RUN_FAILED;
        if (isnan(score) || job->status.state == RUN_FAILED) continue;
        t.status.mean_return += (score - before) / ++scored;
        squares += (score - before) * (score - t.status.mean_return);
    }
    t.std_return = sqrt(squares / scored);
    if (scored == 0) t.status.mean_return = NAN;
    return t;
}

static void show(void *context) {
    Seeds *s = context;
    Totals t = add_up(s->jobs, s->own);
    t.status.seconds = clock_seconds();
    if (s->progress.first.seconds == 0) s->progress = progress_from(t.status, t.spent, NULL);
    progress_draw(&s->progress, &t.status, t.spent);
}

static void print_runs(const Seeds *s, const Totals *t, double seconds) {
    for (int64_t i = 0; i < s->count; i++) {
        const Status *status = &s->jobs[i].status;
        printf("seed %lld %s: %lld steps, mean return %.5g%s\n", (long long)seed_of(s, i),
               run_state_name(status->state), (long long)status->steps, status->mean_return,
               status->evaluated ? " in an evaluation" : "");
    }
    printf("%s: %lld steps in %.2f s (%s steps/s), mean return %.5g with a standard deviation of "
           "%.3g\n",
           run_state_name(t->status.state), (long long)t->status.steps, seconds,
           text_count((double)t->status.steps / seconds).text, t->status.mean_return,
           t->std_return);
    if (t->status.state == RUN_STOPPED && s->mode == RUN_RESUME)
        printf("to go on, resume the folder again\n");
    else if (t->status.state == RUN_STOPPED)
        printf("to go on, repeat the command with --continue and this folder as --out\n");
    printf("saved in %s\n", s->folder.text);
}

static void report(const Arguments *a, const Seeds *s, const Device *device, int32_t ranks,
                   double began) {
    Totals t = add_up(s->jobs, s->count);
    t.status.state = t.failed ? RUN_FAILED : t.finished == s->count ? RUN_FINISHED : RUN_STOPPED;
    double seconds = fmax(t.status.seconds, clock_seconds() - began);
    if (!flag_text(a, "--json")) {
        print_runs(s, &t, seconds);
        return;
    }
    json_t *runs = json_array();
    for (const Job *job = s->jobs; job < s->jobs + s->count; job++)
        json_array_append_new(runs, json_pack("{s:I, s:s, s:I, s:o, s:i, s:o}", "seed",
                                              (json_int_t)seed_of(s, job - s->jobs), "state",
                                              run_state_name(job->status.state), "steps",
                                              (json_int_t)job->status.steps, "mean_return",
                                              text_json_number(job->status.mean_return),
                                              "shared_with", MAX(job->group_size - 1, 0), "out",
                                              text_json_string(job->folder.text)));
    print_json(json_pack(
        "{s:s, s:s?, s:s?, s:i, s:I, s:s, s:I, s:f, s:f, s:f, s:o, s:o, s:o, s:o}", "device",
        device->id, "path", s->jobs->path, "precision", s->jobs->precision, "ranks", ranks,
        "parameters", (json_int_t)s->jobs->parameters, "state", run_state_name(t.status.state),
        "steps", (json_int_t)t.status.steps, "seconds", seconds, "startup_seconds",
        began - a->began, "steps_per_second", (double)t.status.steps / seconds, "mean_return",
        text_json_number(t.status.mean_return), "std_return", text_json_number(t.std_return),
        "runs", runs, "out", text_json_string(s->folder.text)));
}

// So that no run starts if another's folder would be refused.
static bool check_folders(const Arguments *a, Seeds *s, Error *error) {
    const char *folder = flag_text(a, s->mode == RUN_RESUME ? "--resume" : "--out");
    if (!folder)
        return folder_create_fresh(&s->folder, s->model.env_config.registration->id, error);
    s->folder = path_join("", folder);
    bool is_sweep = file_exists(path_join(folder, FILE_JOURNAL).text);
    if (folder_run_file(folder) || (is_sweep && !folder_holds_seeds(folder)))
        return FAIL_INPUT(error, "%s holds a %s; choose another --out", folder,
                          is_sweep ? "sweep" : "single run");
    bool ok = true;
    for (int64_t i = 0; ok && i < s->count; i++) {
        Run run = {0};
        ok = !folder_exists(folder_of(s, i).text) ||
             run_configure(&run, json_array_get(s->configs, (size_t)i), folder_of(s, i).text,
                           s->mode, error);
        run_close(&run);
    }
    return ok;
}

// Each rank takes a contiguous range of seeds, so that gathering leaves them in order.
static bool train_share(Seeds *s, const RunScheduler *scheduler, Ranks *ranks, Error *error) {
    Rank rank = ranks_place(ranks);
    s->each = (int32_t)DIVIDE_UP(s->count, rank_count(rank));
    int64_t from = (int64_t)rank.index * s->each;
    s->jobs = calloc((size_t)s->each * (size_t)rank_count(rank), sizeof *s->jobs);
    if (!s->jobs) return FAIL_RUNTIME(error, "out of memory");
    for (; s->own < s->each && from + s->own < s->count; s->own++)
        s->jobs[s->own] = (Job){json_array_get(s->configs, (size_t)(from + s->own)),
                                .folder = folder_of(s, from + s->own)};
    ranks_set_timeout(ranks, NO_TIMEOUT);
    bool ok = scheduler_train(scheduler, s->jobs, s->own, error);
    if (s->progress.drawn) fputc('\n', stderr);
    return ok && ranks_collect(ranks, s->jobs, sizeof(Job) * (size_t)s->each, "the end of the runs",
                               error);
}

static int seeds_as_rank(const Arguments *a, Ranks *ranks, void *context, Error *error) {
    Seeds *s = context;
    const Trainer *model = &s->model;
    bool leads = ranks_lead(ranks);
    Device device = {0};
    RunScheduler scheduler = {&device,
                              s->mode,
                              .interrupted = &interruption,
                              .show = leads && model->options.verbose ? show : NULL,
                              .context = s,
                              .notify = cli_warn_once};
    catch_signals(a, ranks, "each run's iteration");
    if (leads) cli_warn_of_env(&model->env_config);
    bool ok =
        cli_open_rank_device(&device, a, ranks,
                             json_string_value(json_object_get(model->config, "device")), error) &&
        (!leads || check_folders(a, s, error)) &&
        ranks_broadcast(ranks, &s->folder, sizeof s->folder, "the choice of the folder", error);
    double began = clock_seconds();
    scheduler.deadline = began + model->options.max_seconds;
    ok = ok && train_share(s, &scheduler, ranks, error);
    int status = ok ? 0 : (int)error->kind;
    for (int64_t i = ok && leads ? s->count : 0; i-- > 0;) {
        const Job *job = &s->jobs[i];
        if (job->status.state == RUN_STOPPED && interruption && !status)
            status = 128 + interruption;
        if (job->status.state != RUN_FAILED) continue;
        *error = job->failure;
        error_prefix(error, "seed %lld", (long long)seed_of(s, i));
        status = (int)error->kind;
    }
    if (ok && leads && status != ERROR_INPUT)
        report(a, s, &device, rank_count(ranks_place(ranks)), began);
    free(s->jobs);
    device_close(&device);
    return status;
}

// It releases the configurations, which are NULL after a failure.
static int train_all(const Arguments *a, json_t *configs, RunMode mode, Error *error) {
    static const char *const others[] = {"--dry-run", "--profile"};
    static Seeds s;
    s = (Seeds){configs, mode, .count = (int64_t)json_array_size(configs)};
    bool ok = configs != NULL;
    for (int i = 0; ok && i < COUNT_OF(others); i++)
        if (flag_text(a, others[i]))
            ok = FAIL_INPUT(error, "--seeds cannot be combined with %s, which is for one run",
                            others[i]);
    const json_t *first = json_array_get(configs, 0);
    int status =
        ok && trainer_configure(&s.model, first, error)
            ? launcher_run(a, (Launcher){seeds_as_rank, &s, trainer_timeout(first), 0}, error)
            : (int)error->kind;
    trainer_close(&s.model);
    json_decref(configs);
    return status;
}

int train_seeds(const Arguments *a, const json_t *given, Error *error) {
    int64_t first = scheduler_first_seed(given), count = 0;
    bool ok = flag_integer(a, "--seeds", 1, MAX_SEEDS, &count, error) &&
              (!flag_text(a, "--resume") ||
               FAIL_INPUT(error, "--seeds cannot be combined with --resume of one run")) &&
              (first <= INT64_MAX - count || FAIL_INPUT(error, "the seeds must stay below 2^63"));
    json_t *configs = ok ? json_array() : NULL;
    for (int64_t i = 0; ok && i < count; i++) {
        json_t *config = json_copy((json_t *)given);
        json_object_set_new(config, "seed", json_integer(first + i));
        json_array_append_new(configs, config);
    }
    return train_all(a, configs, flag_text(a, "--continue") ? RUN_CONTINUE : RUN_NEW, error);
}

int resume_seeds(const Arguments *a, const char *folder, Error *error) {
    json_t *seeds = folder_list_seeds(folder), *configs = json_array(), *seed;
    int64_t count = (int64_t)json_array_size(seeds);
    bool ok = (!flag_text(a, "--seed") ||
               FAIL_INPUT(error, "each run keeps its seed; leave out --seed")) &&
              flag_integer(a, "--seeds", (double)count, (double)count, &count, error);
    for (size_t i = 0; ok && (seed = json_array_get(seeds, i)); i++) {
        Path run = folder_of_seed(folder, json_integer_value(seed));
        json_t *config = folder_read_config(run.text, error);
        json_array_append_new(configs, config);
        ok = config && settings_assign(config, a->assignments, error) &&
             (json_equal(seed, json_object_get(config, "seed")) ||
              FAIL_INPUT(error, "%s would have another seed than its name says", run.text));
    }
    json_decref(seeds);
    if (!ok) json_decref(configs);
    return train_all(a, ok ? configs : NULL, RUN_RESUME, error);
}
