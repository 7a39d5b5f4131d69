#include "tools/report/trials.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/common.h"
#include "tools/report/run_summary.h"

static bool keep_first_config(void *context, const json_t *entry, Error *error) {
    SweepPlan *plan = context;
    if (!plan->identity) plan->identity = json_incref(json_object_get(entry, "config"));
    return json_is_object(plan->identity) ||
           FAIL_INPUT(error, "it is not the heading of a sweep's journal; put that line back");
}

// The journal's first line has all the configuration that is needed to read the others.
static bool read_plan(SweepPlan *plan, Error *error) {
    json_t *search = json_object_get(plan->identity, "search");
    json_t *options = options_resolve(&(OptionGroup){sweep_options, &plan->options}, 1,
                                      json_object_get(plan->identity, "sweep"), "sweep.", error);
    bool ok = options != NULL;
    json_decref(options);
    return ok && (json_is_object(search) ? space_read(&plan->space, search, error)
                                         : space_read_design(&plan->space, plan->identity, error));
}

static bool read_study(SweepSummary *t, const char *folder, Error *error) {
    Path path = path_join(folder, FILE_JOURNAL);
    Study *s = &t->study;
    *s = (Study){&t->plan, path_join("", folder), .journal = {path, fopen(path.text, "re")}};
    if (!s->journal.file)
        return FAIL_INPUT(error, "cannot read %s: %s", path.text, strerror(errno));
    Journal ahead = s->journal;
    if (!journal_read(&ahead, keep_first_config, &t->plan, error)) return false;
    if (!t->plan.identity)
        return FAIL_INPUT(error, "%s is empty; wait until the sweep has started", path.text);
    if (!read_plan(&t->plan, error)) return FAIL_WITHIN(error, "%s, line 1", path.text);
    s->trials = calloc(SWEEP_MAX_TRIALS, sizeof *s->trials);
    return s->trials ? study_refresh(s, error) : FAIL_RUNTIME(error, "out of memory");
}

static int by_merit(const void *first, const void *second) {
    static const int order[TRIAL_STATES] = {
        [TRIAL_PRUNED] = 1, [TRIAL_RUNNING] = 2, [TRIAL_FAILED] = 3};
    const Ranked *a = first, *b = second;
    if (a->trial->state != b->trial->state) return order[a->trial->state] - order[b->trial->state];
    if (a->trial->state != TRIAL_FAILED && a->trial->score != b->trial->score)
        return a->trial->score > b->trial->score ? -1 : 1;
    return a->number - b->number;
}

// A trial's folder may have been removed, to save disk space.
static bool read_curve(const SweepSummary *t, DrawnTrial *drawn, Error *error) {
    RunSummary *runs = NULL;
    const Series *series[SWEEP_MAX_SEEDS];
    int count = 0;
    bool ok = run_summaries_read(&runs, trials_folder(t, drawn->of.number).text, error);
    for (const RunSummary *d = runs; ok && d && count < SWEEP_MAX_SEEDS; d = d->next)
        count += (series[count] = run_summary_column(d, COLUMN_RETURN)) != NULL;
    drawn->count = curve_fit(drawn->points, TRIAL_POINTS, series, count, AGAINST_STEPS);
    for (CurvePoint *p = drawn->points; p < drawn->points + drawn->count; p++)
        *p = (CurvePoint){p->x, p->y, p->y, p->y, false}; // bands would hide each other
    run_summaries_release(runs);
    return ok;
}

bool trials_read(SweepSummary *t, const char *folder, Error *error) {
    if (!read_study(t, folder, error)) return false;
    const Study *s = &t->study;
    if (!(t->ranking = calloc((size_t)s->count + 1, sizeof *t->ranking)))
        return FAIL_RUNTIME(error, "out of memory");
    for (int32_t i = 0; i < s->count; i++)
        if (s->trials[i].state != TRIAL_WAITING)
            t->ranking[t->started++] = (Ranked){&s->trials[i], i};
    qsort(t->ranking, (size_t)t->started, sizeof *t->ranking, by_merit);
    t->best = study_best(s);
    t->drawn_count = MIN(t->started, TRIALS_DRAWN);
    for (int i = 0; i < t->drawn_count; i++) {
        t->drawn[i].of = t->ranking[i * t->started / t->drawn_count];
        if (!read_curve(t, &t->drawn[i], error)) return false;
    }
    return true;
}

void trials_release(SweepSummary *t) {
    free(t->ranking);
    study_close(&t->study);
    sweep_plan_release(&t->plan);
}

Path trials_folder(const SweepSummary *t, int32_t number) {
    Path run = study_run_folder(&t->study, number, 0);
    return t->plan.options.seeds > 1 ? path_folder(run.text) : run;
}
