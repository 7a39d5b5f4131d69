#include "tools/report/report_input.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "train/run/folder.h"

static bool is_new(ReportInput *r, const char *folder) {
    Path real;
    if (!r->seen) r->seen = json_object();
    if (!realpath(folder, real.text)) return true;
    if (json_object_get(r->seen, real.text)) return false;
    json_object_set_new_nocheck(r->seen, real.text, json_true());
    return true;
}

// A tool that rewrites JSON may turn 1 into 1.0.
static bool same_value(const json_t *a, const json_t *b) {
    return json_equal(a, b) ||
           (json_is_number(a) && json_is_number(b) && json_typeof(a) != json_typeof(b) &&
            json_number_value(a) == json_number_value(b));
}

static bool same_settings(const RunSummary *a, const RunSummary *b) {
    const char *key;
    json_t *value;
    json_object_foreach (a->settings, key, value)
        if (!same_value(value, json_object_get(b->settings, key))) return false;
    return json_object_size(a->settings) == json_object_size(b->settings);
}

// Takes ownership of the run, unless it fails.
static bool add_to_seed_group(ReportInput *r, RunSummary *run, Error *error) {
    int i = 0;
    while (i < r->seed_group_count && !same_settings(r->seed_groups[i].runs, run)) i++;
    if (i == REPORT_INPUT_MAX_GROUPS)
        return FAIL_INPUT(error, "a report compares up to %d different settings; name fewer runs",
                          REPORT_INPUT_MAX_GROUPS);
    RunSummary **end = &r->seed_groups[i].runs;
    while (*end && !same_value((*end)->seed, run->seed)) end = &(*end)->next;
    r->seed_group_count += i == r->seed_group_count;
    r->run_count++;
    if (!*end) return *end = run, r->seed_groups[i].count++, true;

    RunSummary *repeat = run;
    if (run->steps > (*end)->steps) {
        repeat = *end, *end = run;
        run->next = repeat->next, run->repeats = repeat->repeats;
        repeat->repeats = NULL;
    }
    repeat->next = (*end)->repeats, (*end)->repeats = repeat;
    r->seed_groups[i].repeat_count++;
    return true;
}

static bool add_runs(ReportInput *r, const char *folder, bool *found, Error *error) {
    RunSummary *runs = NULL;
    bool ok = run_summaries_read(&runs, folder, error);
    *found = runs != NULL;
    while (runs) {
        RunSummary *run = runs;
        runs = run->next, run->next = NULL;
        if (!ok || !is_new(r, run->folder.text) || !(ok = add_to_seed_group(r, run, error)))
            run_summaries_release(run);
    }
    return ok;
}

static bool add_sweep(ReportInput *r, const char *folder, Error *error) {
    if (!is_new(r, path_join(folder, FILE_JOURNAL).text)) return true;
    SweepSummary **end = &r->sweeps;
    while (*end) end = &(*end)->next;
    SweepSummary *t = *end = calloc(1, sizeof *t);
    if (!t) return FAIL_RUNTIME(error, "out of memory");
    bool found;
    return trials_read(t, folder, error) &&
           (t->best < 0 || add_runs(r, trials_folder(t, t->best).text, &found, error));
}

bool report_input_add(ReportInput *r, const char *given, Error *error) {
    Path folder = path_join("", given);
    for (size_t end = strlen(folder.text); end > 1 && folder.text[end - 1] == '/';)
        folder.text[--end] = '\0';
    if (!folder_exists(folder.text))
        return FAIL_INPUT(error, "%s %s; name the folder of a run, of --seeds or of a sweep", given,
                          file_exists(folder.text) ? "is a file" : "does not exist");
    bool is_sweep = file_exists(path_join(folder.text, FILE_JOURNAL).text), found;
    return (!is_sweep || add_sweep(r, folder.text, error)) &&
           add_runs(r, folder.text, &found, error) &&
           (is_sweep || found ||
            FAIL_INPUT(error,
                       "%s holds no run: it has no " FILE_CONFIG ", no seed-<n>/ with one, "
                       "and no " FILE_JOURNAL "; if runs lie inside it, name those",
                       given));
}

void report_input_release(ReportInput *r) {
    for (int i = 0; i < r->seed_group_count; i++) run_summaries_release(r->seed_groups[i].runs);
    while (r->sweeps) {
        SweepSummary *t = r->sweeps;
        r->sweeps = t->next;
        trials_release(t);
        free(t);
    }
    json_decref(r->seen);
}

json_t *report_input_keys(const ReportInput *r, bool differing) {
    json_t *all = json_object(), *keys = json_array(), *value;
    for (int i = 0; i < r->seed_group_count; i++)
        json_object_update_missing(all, r->seed_groups[i].runs->settings);
    const char *key;
    json_object_foreach (all, key, value) {
        bool differs = false;
        for (int i = 0; i < r->seed_group_count; i++)
            differs |= !same_value(value, json_object_get(r->seed_groups[i].runs->settings, key));
        if (differs == differing) json_array_append_new(keys, json_string(key));
    }
    json_decref(all);
    return keys;
}

Path seed_group_name(const SeedGroup *s) {
    Path name = s->runs->folder, parent = path_folder(name.text);
    if (s->count == 1) return name;
    bool seeds = parent.text[0] != '\0';
    for (const RunSummary *d = s->runs; d; d = d->next)
        seeds &= strncmp(path_name(d->folder.text), "seed-", 5) == 0 &&
                 strcmp(path_folder(d->folder.text).text, parent.text) == 0;
    size_t length = strlen(name.text);
    snprintf(name.text + length, sizeof name.text - length, " and %d more", s->count - 1);
    return seeds ? parent : name;
}

SeedGroupReturn seed_group_return(const SeedGroup *s) {
    double mean = 0, squares = 0, count = 0;
    for (const RunSummary *d = s->runs; d; d = d->next) {
        double value = run_summary_return(d), change = value - mean;
        if (isnan(value)) continue;
        mean += change / ++count;
        squares += change * (value - mean);
    }
    bool log_std_count = count > 1 || s->count + s->repeat_count == 1;
    return count > 0 ? (SeedGroupReturn){mean, log_std_count ? sqrt(squares / count) : NAN}
                     : (SeedGroupReturn){NAN, NAN};
}

// `counted` is the run that it repeats, or NULL.
static json_t *describe_run(const RunSummary *d, const RunSummary *counted) {
    return json_pack(
        "{s:o, s:O?, s:s, s:I, s:I, s:o, s:o, s:s?, s:o}", "out", text_json_string(d->folder.text),
        "seed", d->seed, "state", run_summary_state(d), "rows", (json_int_t)d->rows, "steps",
        (json_int_t)fmax(0, fmin(d->steps, 9e18)), "seconds", text_json_number(d->seconds),
        "mean_return", text_json_number(run_summary_return(d)), "error", run_summary_failure(d),
        "repeat_of", counted ? text_json_string(counted->folder.text) : json_null());
}

static json_t *describe_seed_group(const SeedGroup *s) {
    json_t *name = text_json_string(seed_group_name(s).text), *runs = json_array();
    for (const RunSummary *d = s->runs; d; d = d->next) {
        json_array_append_new(runs, describe_run(d, NULL));
        for (const RunSummary *repeat = d->repeats; repeat; repeat = repeat->next)
            json_array_append_new(runs, describe_run(repeat, d));
    }
    SeedGroupReturn score = seed_group_return(s);
    return json_pack("{s:o, s:o, s:o, s:o}", "name", name, "mean_return",
                     text_json_number(score.mean), "std_return", text_json_number(score.deviation),
                     "runs", runs);
}

static json_t *describe_sweep(const SweepSummary *t) {
    const Study *s = &t->study;
    json_t *result =
        json_pack("{s:o, s:i}", "out", text_json_string(s->folder.text), "trials", t->started);
    for (int state = TRIAL_RUNNING; state < TRIAL_STATES; state++)
        json_object_set_new(result, trial_state_names[state],
                            json_integer(study_count(s, (TrialState)state)));
    json_object_set_new(result, "best", study_describe_best(s));
    return result;
}

json_t *report_input_describe(const ReportInput *r) {
    json_t *groups = json_array(), *sweeps = json_array();
    for (int i = 0; i < r->seed_group_count; i++)
        json_array_append_new(groups, describe_seed_group(&r->seed_groups[i]));
    for (const SweepSummary *t = r->sweeps; t; t = t->next)
        json_array_append_new(sweeps, describe_sweep(t));
    return json_pack("{s:i, s:o, s:o, s:o}", "runs", r->run_count, "groups", groups, "differing",
                     report_input_keys(r, true), "sweeps", sweeps);
}
