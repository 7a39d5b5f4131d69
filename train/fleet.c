#include "train/fleet.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "train/crew.h"

// The rest is left for libraries, graphs and the host's copies.
#define USABLE_MEMORY 0.8

// The run comes first, so that a crew's run is its member.
typedef struct {
    Run run;
    Job *job;
    const Fleet *fleet;
} Member;

// The runs that are on the device together.
typedef struct {
    const Fleet *fleet;
    Crew crews[FLEET_MAX_RUNS];
    int32_t crew_count, aboard;
    double room, shown;
} Voyage;

int32_t fleet_width(const Device *device) {
    return MIN((device->is_gpu ? 2 : 8) * device->processors, FLEET_MAX_RUNS);
}

int64_t fleet_first_seed(const json_t *config) {
    const json_t *seed = json_object_get(config, "seed");
    if (!json_is_integer(seed)) seed = json_object_get(config, "random_seed");
    return MAX(json_integer_value(seed), 0);
}

bool fleet_must_stop(const Fleet *fleet) {
    return (fleet->interrupted && *fleet->interrupted) || clock_seconds() >= fleet->deadline;
}

static bool pass_score(void *context, int32_t stage, double score, Error *error) {
    Member *m = context;
    return m->fleet->scored(m->fleet->context, m->job, stage, score, error);
}

static void pass_notice(void *context, const Error *notice) {
    const Fleet *fleet = ((Member *)context)->fleet;
    if (fleet->notify) fleet->notify(notice);
}

static void discard(Member *m) {
    run_close(&m->run);
    free(m);
}

// `failure` is NULL, or the run's own.
static bool dismiss(Member *m, const Error *failure, Error *error) {
    Job *job = m->job;
    const Fleet *fleet = m->fleet;
    job->status = m->run.status;
    if (failure) job->failure = *failure, job->status.state = RUN_FAILED;
    if (job->status.state == RUN_FINISHED) job->spent = 1;
    discard(m);
    return !fleet->ended || fleet->ended(fleet->context, job, error);
}

static bool join_crew(Voyage *v, Member *m, Error *error) {
    Tape *tape;
    if (!crew_tape(&m->run, &tape, error)) return free(tape), false;
    Crew *crew = v->crews;
    while (crew < v->crews + v->crew_count && !crew_accepts(crew, &m->run, tape)) crew++;
    v->crew_count += crew == v->crews + v->crew_count;
    if (!crew_add(crew, &m->run, tape, error)) return false;
    v->aboard++;
    return true;
}

// Leaves *fits false, and the job as it was, if it must wait for a later voyage.
static bool board(Voyage *v, Job *job, bool may_restart, bool *fits, Error *error) {
    const Fleet *fleet = v->fleet;
    Member *m = calloc(1, sizeof *m);
    if (!m) return FAIL_RUNTIME(error, "out of memory");
    m->job = job, m->fleet = fleet;
    Run *run = &m->run;
    run->in_company = true, run->is_trial = fleet->trials, run->stages = fleet->stages;
    run->status.mean_return = NAN;
    Error failure = {0};
    bool ok = run_configure(run, job->config, job->folder.text, fleet->mode, &failure) &&
              run_plan(run, fleet->device, &failure);
    double bytes = memory_total(&run->trainer.memory);
    *fits = !ok || !v->aboard || bytes <= v->room;
    if (!*fits) return discard(m), true;

    RunHooks hooks = {fleet->interrupted,           .context = m,
                      .scored = pass_score,         .last_stage = &job->last_stage,
                      .deadline = &fleet->deadline, .notify = pass_notice};
    ok = ok && run_start(run, &failure);
    bool useless = ok ? run_stages_done(run) > job->scored : failure.kind == ERROR_INPUT;
    if (useless && run->resumes && may_restart) {
        discard(m);
        folder_remove(job->folder.text);
        return board(v, job, false, fits, error);
    }
    ok = ok && run_begin(run, &hooks, &failure);
    if (!ok && (failure.kind == ERROR_INPUT || failure.diverged))
        return dismiss(m, &failure, error);
    if (!ok) return *error = failure, discard(m), false;
    job->path = trainer_path(&run->trainer), job->precision = trainer_precision(&run->trainer);
    job->parameters = run->trainer.parameters;
    if (run->status.state != RUN_RUNNING) return dismiss(m, NULL, error);
    v->room -= bytes;
    if (join_crew(v, m, error)) return true;
    return discard(m), false;
}

static bool receive(Voyage *v, Crew *crew, Error *error) {
    if (!crew_land(crew, error)) return false;
    bool stopping = fleet_must_stop(v->fleet);
    int32_t company = crew->count;
    for (int32_t i = crew->count - 1; i >= 0; i--) {
        Run *run = crew->runs[i];
        Member *m = (Member *)run;
        Job *job = m->job;
        bool ok = run_receive(run, run->mailboxes[0].host, stopping, error);
        if (!ok && !error->diverged) return false;
        job->status = run->status;
        job->spent = trainer_spent(&run->trainer, &run->report);
        job->company = MAX(job->company, company);
        if (run->status.state == RUN_RUNNING) continue;
        Error failure = *error;
        crew_remove(crew, i);
        v->aboard--;
        if (!dismiss(m, ok ? NULL : &failure, error)) return false;
    }
    return true;
}

// Each crew takes off again as soon as it has landed, so a slow one holds up no other.
static bool sail(Voyage *v, Error *error) {
    while (v->aboard) {
        bool moved = false;
        for (Crew *crew = v->crews; crew < v->crews + v->crew_count; crew++) {
            if (crew->flying && crew->count < v->aboard && !crew_has_landed(crew)) continue;
            moved |= crew->flying;
            if ((crew->flying && !receive(v, crew, error)) ||
                (crew->count && !crew_fly(crew, error)))
                return false;
        }
        if (!moved) sched_yield();
        if (!v->fleet->show || clock_seconds() - v->shown < SECONDS_BETWEEN_SHOWS) continue;
        v->shown = clock_seconds();
        v->fleet->show(v->fleet->context);
    }
    return true;
}

static void end_voyage(Voyage *v) {
    for (Crew *crew = v->crews; crew < v->crews + v->crew_count; crew++) {
        while (crew->count) {
            Member *m = (Member *)crew->runs[0];
            crew_remove(crew, 0);
            discard(m);
        }
        crew_close(crew);
    }
    v->crew_count = 0;
}

// A run holds its lock, its two logs and perhaps a user's code open.
static int32_t count_berths(const Device *device) {
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = MAX(files.rlim_cur, MIN(files.rlim_max, 8 * FLEET_MAX_RUNS));
    setrlimit(RLIMIT_NOFILE, &files);
    return (int32_t)MIN((rlim_t)fleet_width(device), files.rlim_cur / 8);
}

bool fleet_train(const Fleet *fleet, Job *jobs, int32_t count, Error *error) {
    for (int32_t i = 0; i < count; i++) jobs[i].status = (Status){RUN_STOPPED, .mean_return = NAN};
    Voyage v = {.fleet = fleet};
    int32_t berths = count_berths(fleet->device), next = 0;
    bool ok = true;
    while (ok && next < count && !fleet_must_stop(fleet)) {
        v.room = USABLE_MEMORY * (double)device_free_bytes(fleet->device);
        for (bool fits = true; ok && fits && next < count && v.aboard < berths; next += fits)
            ok = fleet_must_stop(fleet) || board(&v, &jobs[next], fleet->trials, &fits, error);
        ok = ok && sail(&v, error);
        end_voyage(&v);
    }
    return ok;
}
