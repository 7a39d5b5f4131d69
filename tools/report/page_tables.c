// The sections that are tables: runs, phases and settings.
#include <math.h>
#include <string.h>

#include "base/common.h"
#include "tools/report/page.h"
#include "train/run/folder.h"

enum { LISTED_SEEDS = 100, LISTED_FAILURES = 10, NAMED_GROUPS = 3 };

static void write_states(FILE *out, const RunSummary *runs, int count) {
    json_t *counts = json_object(), *times;
    for (int i = 0; i < count; i++, runs = runs->next) {
        const char *state = run_summary_state(runs);
        json_object_set_new(counts, state,
                            json_integer(json_integer_value(json_object_get(counts, state)) + 1));
    }
    const char *state;
    json_object_foreach (counts, state, times) {
        html(out, "<span class=\"state\" data-state=\"%s\">", state);
        if (count > 1) html(out, "%d ", (int)json_integer_value(times));
        html(out, "%s</span> ", state);
    }
    json_decref(counts);
}

#define RESULT_HEADINGS                                                                            \
    "<th class=\"n\">Training return</th><th>State</th><th class=\"n\">Steps</th>"                 \
    "<th class=\"n\">Time</th><th class=\"n\">Steps/s</th>"

// The cells after the return, as means over `count` runs.
static void write_results(FILE *out, const RunSummary *runs, int count) {
    html(out, "<td>");
    write_states(out, runs, count);
    double steps = 0, seconds = 0;
    for (int i = 0; i < count; i++, runs = runs->next)
        steps += runs->steps / count, seconds += runs->seconds / count;
    html(out, "</td><td class=\"n\">%s</td><td class=\"n\">%s</td><td class=\"n\">%s</td>",
         html_count(steps).text, html_seconds(seconds).text,
         html_count(seconds > 0 ? steps / seconds : NAN).text);
}

static void write_run(FILE *out, const RunSummary *d) {
    html(out, "<tr><th>%s</th><td class=\"n\">", d->folder.text);
    html_value(out, d->seed);
    html(out, "</td><td class=\"n\">%s</td>", html_number(run_summary_return(d)).text);
    write_results(out, d, 1);
    html(out, "</tr>\n");
}

static void write_seeds(FILE *out, const SeedGroup *c) {
    html(out, "<details><summary>The %s%d runs of %s</summary><div class=\"card\"><table>\n",
         c->count > LISTED_SEEDS ? "first " : "", MIN(c->count, LISTED_SEEDS),
         seed_group_name(c).text);
    html(out, "<tr><th>Run</th><th class=\"n\">Seed</th>" RESULT_HEADINGS "</tr>\n");
    const RunSummary *d = c->runs;
    for (int i = 0; d && i < LISTED_SEEDS; i++, d = d->next) write_run(out, d);
    html(out, "</table></div></details>\n");
}

static void write_repeats(FILE *out, const SeedGroup *c) {
    html(out,
         "<details><summary>%d more with the settings and a seed of %s: not counted, since "
         "only another seed is another sample</summary><div class=\"card\"><table>\n",
         c->repeat_count, seed_group_name(c).text);
    html(out, "<tr><th>Run</th><th class=\"n\">Seed</th>" RESULT_HEADINGS "</tr>\n");
    int listed = 0;
    for (const RunSummary *d = c->runs; d; d = d->next)
        for (const RunSummary *r = d->repeats; r && listed < LISTED_SEEDS; r = r->next, listed++)
            write_run(out, r);
    html(out, "</table></div></details>\n");
}

static void write_failure(FILE *out, const RunSummary *d, int *count) {
    if (run_summary_failure(d) && (*count)++ < LISTED_FAILURES)
        html(out, "<p class=\"failure\"><b>%s failed:</b> %s</p>\n", d->folder.text,
             run_summary_failure(d));
}

static void write_failures(FILE *out, const ReportInput *report_input) {
    int count = 0;
    for (int i = 0; i < report_input->seed_group_count; i++)
        for (const RunSummary *d = report_input->seed_groups[i].runs; d; d = d->next) {
            write_failure(out, d, &count);
            for (const RunSummary *r = d->repeats; r; r = r->next) write_failure(out, r, &count);
        }
    if (count > LISTED_FAILURES)
        html(out, "<p class=\"failure\">%d more failed.</p>\n", count - LISTED_FAILURES);
}

static bool only_best_trial(const ReportInput *r) {
    const SweepSummary *t = r->sweeps;
    return t && t->best >= 0 && r->seed_group_count == 1 &&
           strcmp(seed_group_name(r->seed_groups).text, trials_folder(t, t->best).text) == 0;
}

void page_runs(FILE *out, const ReportInput *r) {
    html(out,
         "<section id=\"runs\"><h2>%s</h2>\n<div "
         "class=\"card\"><table>\n<tr><th>Name</th>" RESULT_HEADINGS
         "<th>Algorithm</th><th>Environment</th></tr>\n",
         only_best_trial(r) ? "Best trial" : "Runs");
    for (int i = 0; i < r->seed_group_count; i++) {
        const SeedGroup *c = &r->seed_groups[i];
        SeedGroupReturn score = seed_group_return(c);
        html(out, "<tr><th>");
        page_key(out, r, i);
        html(out, "</th><td class=\"n\"><b>%s</b>", html_number(score.mean).text);
        if (c->count > 1 && !isnan(score.deviation))
            html(out, " ± %s", html_number(score.deviation).text);
        html(out, "</td>");
        write_results(out, c->runs, c->count);
        html(out, "<td>%s</td><td>%s</td></tr>\n", run_summary_setting(c->runs, "algo"),
             run_summary_setting(c->runs, "env"));
    }
    html(out, "</table></div>\n");
    write_failures(out, r);
    for (int i = 0; i < r->seed_group_count; i++) {
        if (r->seed_groups[i].count > 1) write_seeds(out, &r->seed_groups[i]);
        if (r->seed_groups[i].repeat_count) write_repeats(out, &r->seed_groups[i]);
    }
    html(out, "</section>\n");
}

static void write_profile(FILE *out, const ReportInput *r, int seed_group, const RunSummary *d) {
    const char *phase, *bottleneck = "", *advice = "";
    json_t *share;
    json_unpack(d->profile, "{s?s, s?s}", "bottleneck", &bottleneck, "advice", &advice);
    html(out, "<figure class=\"phases %s\"><figcaption>", page_style(seed_group).text);
    page_key(out, r, seed_group);
    html(out, " <span>%s%s%s</span></figcaption><table>\n",
         r->seed_groups[seed_group].count > 1 ? path_name(d->folder.text) : "",
         r->seed_groups[seed_group].count > 1 ? ", " : "",
         html_seconds(json_number_value(json_object_get(d->profile, "seconds"))).text);
    json_object_foreach (json_object_get(d->profile, "shares"), phase, share) {
        int permille = (int)lround(1000 * fmin(fmax(json_number_value(share), 0), 1));
        if (json_number_value(share) > 0)
            html(out,
                 "<tr class=\"%s\"><th>%s</th><td><i style=\"width:%d.%d%%\"></i></td>"
                 "<td class=\"n\">%d.%d%%</td></tr>\n",
                 strcmp(phase, bottleneck) == 0 ? "bottleneck" : "", phase, permille / 10,
                 permille % 10, permille / 10, permille % 10);
    }
    html(out, "</table><p>Bottleneck: <b>%s</b>%s%s</p></figure>\n", bottleneck,
         advice[0] ? "; " : "", advice);
}

// The group's first run that has a profile, repeats included.
static const RunSummary *find_profiled(const RunSummary *d) {
    for (; d; d = d->next) {
        const RunSummary *found = d->profile ? d : find_profiled(d->repeats);
        if (found) return found;
    }
    return NULL;
}

void page_phases(FILE *out, const ReportInput *r) {
    const SeedGroup *lacking[REPORT_INPUT_MAX_GROUPS];
    int missing = 0;
    html(out, "<section id=\"phases\"><h2>Where the time goes</h2>\n<div class=\"grid\">");
    for (int i = 0; i < r->seed_group_count; i++) {
        const RunSummary *d = find_profiled(r->seed_groups[i].runs);
        if (d) write_profile(out, r, i, d);
        else lacking[missing++] = &r->seed_groups[i];
    }
    html(out, "</div>\n");
    if (missing) {
        html(out, "<p class=\"note\">There is no " FILE_PROFILE " for ");
        for (int i = 0; i < MIN(missing, NAMED_GROUPS); i++)
            html(out, "%s%s", i ? ", " : "", seed_group_name(lacking[i]).text);
        if (missing > NAMED_GROUPS) html(out, " and %d more", missing - NAMED_GROUPS);
        html(out, ". A run that is trained with <code>--profile</code> gets one:</p>\n"
                  "<pre>hotloop train ");
        html_shell_word(out, path_join(lacking[0]->runs->folder.text, FILE_CONFIG).text);
        html(out, " max_seconds=10 --profile</pre>\n");
    }
    html(out, "</section>\n");
}

// With a column for each of the first groups.
static void write_settings(FILE *out, const ReportInput *r, const json_t *keys, int columns) {
    html(out, "<div class=\"card\"><table class=\"settings\">\n<tr><th>Setting</th>");
    for (int i = 0; i < columns; i++) {
        html(out, "<th>");
        if (columns > 1) page_key(out, r, i);
        html(out, "%s</th>", columns > 1 ? "" : "Value");
    }
    html(out, "</tr>\n");
    for (size_t k = 0; k < json_array_size(keys); k++) {
        const char *key = json_string_value(json_array_get(keys, k));
        html(out, "<tr><th>%s</th>", key);
        for (int i = 0; i < columns; i++) {
            html(out, "<td>");
            html_value(out, json_object_get(r->seed_groups[i].runs->settings, key));
            html(out, "</td>");
        }
        html(out, "</tr>\n");
    }
    html(out, "</table></div>\n");
}

void page_settings(FILE *out, const ReportInput *r) {
    json_t *differing = report_input_keys(r, true), *shared = report_input_keys(r, false);
    bool several = r->seed_group_count > 1;
    html(out, "<section id=\"settings\"><h2>Settings%s</h2>\n", several ? " that differ" : "");
    if (several) write_settings(out, r, differing, r->seed_group_count);
    else if (r->seed_groups->count > 1) html(out, "<p class=\"note\">Only the seeds differ.</p>\n");
    html(out, "<details><summary>%s %d settings%s</summary>", several ? "The" : "All",
         (int)json_array_size(shared), several ? " that all share" : "");
    write_settings(out, r, shared, 1);
    html(out, "</details></section>\n");
    json_decref(differing);
    json_decref(shared);
}
