// The sections that draw progress.csv. They know by name only the columns that all algorithms have.
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/common.h"
#include "tools/report/chart.h"
#include "tools/report/page.h"

#define COLUMN_EVALUATION "eval/mean_reward"

// A chart's groups share one budget of points, so that many groups do not make the page large.
enum { LARGE_CHART_POINTS = 4096, SMALL_CHART_POINTS = 1024, FEWEST_POINTS = 12 };

typedef struct {
    FILE *out;
    const ReportInput *report_input;
    const Series **series;               // one entry per run
    CurvePoint (*points)[SERIES_SLICES]; // one row per seed group
    const char **columns;                // by name, each once
    int column_count;
} CurveContext;

typedef struct {
    const char *title;
    const char *column; // NULL for the steps a second
    const char *env;    // NULL for all
    Against against;
    bool small;
} Subject;

static int gather(const CurveContext *e, const SeedGroup *seed_group, const Subject *subject) {
    int count = 0;
    if (subject->env && strcmp(subject->env, run_summary_setting(seed_group->runs, "env")) != 0)
        return 0;
    for (const RunSummary *d = seed_group->runs; d; d = d->next) {
        const Series *series = subject->column ? run_summary_column(d, subject->column) : &d->rate;
        if (series && series->count) e->series[count++] = series;
    }
    return count;
}

static int count_seed_groups(const CurveContext *e, const Subject *subject) {
    int count = 0;
    for (int i = 0; i < e->report_input->seed_group_count; i++)
        count += gather(e, &e->report_input->seed_groups[i], subject) > 0;
    return count;
}

static void draw(const CurveContext *e, Subject subject) {
    const ReportInput *s = e->report_input;
    int seed_groups = count_seed_groups(e, &subject), counts[REPORT_INPUT_MAX_GROUPS];
    if (!seed_groups) return;
    int share = (subject.small ? SMALL_CHART_POINTS : LARGE_CHART_POINTS) / seed_groups;
    int most = MAX(FEWEST_POINTS, MIN(share, SERIES_SLICES / (subject.small ? 2 : 1)));
    bool timed = subject.against == AGAINST_SECONDS;
    Chart chart = chart_of(e->out, timed ? SCALE_SECONDS : SCALE_WHOLE, subject.small);
    scale_cover(&chart.x, 0);
    if (!subject.column) scale_cover(&chart.y, 0);
    for (int i = 0; i < s->seed_group_count; i++) {
        int runs = gather(e, &s->seed_groups[i], &subject);
        counts[i] = curve_fit(e->points[i], most, e->series, runs, subject.against);
        chart_cover(&chart, e->points[i], counts[i]);
    }
    char against[256];
    snprintf(against, sizeof against, "%s%.200s%sby %s", subject.env ? "on " : "",
             subject.env ? subject.env : "", subject.env ? ", " : "",
             timed ? "wall time" : "steps");
    chart_begin(&chart, subject.title, against);
    for (int i = 0; i < s->seed_group_count; i++)
        chart_curve(&chart, e->points[i], counts[i], page_style(i).text,
                    seed_group_name(&s->seed_groups[i]).text);
    chart_end(&chart);
}

// Returns in different environments have no common scale, so each gets its own charts.
static void draw_by_env(const CurveContext *e, const char *title, const char *column) {
    const ReportInput *s = e->report_input;
    for (int i = 0; i < s->seed_group_count; i++) {
        const char *env = run_summary_setting(s->seed_groups[i].runs, "env");
        int first = 0;
        while (strcmp(env, run_summary_setting(s->seed_groups[first].runs, "env")) != 0) first++;
        for (Against against = 0; first == i && against < AGAINST_COUNT; against++)
            draw(e, (Subject){title, column, env, against, false});
    }
}

static int by_name(const void *first, const void *second) {
    const char *a = *(const char *const *)first, *b = *(const char *const *)second;
    return column_compare(a, b) ? column_compare(a, b) : strcmp(a, b);
}

static bool list_columns(CurveContext *e) {
    const ReportInput *s = e->report_input;
    size_t count = 0, room = 1;
    for (int i = 0; i < s->seed_group_count; i++)
        for (const RunSummary *d = s->seed_groups[i].runs; d; d = d->next)
            room += json_array_size(d->names);
    if (!(e->columns = calloc(room, sizeof *e->columns))) return false;
    for (int i = 0; i < s->seed_group_count; i++)
        for (const RunSummary *d = s->seed_groups[i].runs; d; d = d->next)
            for (size_t k = 0; k < json_array_size(d->names); k++)
                if (d->columns[k].count)
                    e->columns[count++] = json_string_value(json_array_get(d->names, k));
    qsort(e->columns, count, sizeof *e->columns, by_name);
    for (size_t i = 0; i < count; i++)
        if (!i || column_compare(e->columns[i], e->columns[e->column_count - 1]) != 0)
            e->columns[e->column_count++] = e->columns[i];
    return true;
}

typedef enum { ROLE_SHOWN_ALREADY, ROLE_REPEAT, ROLE_CONSTANT, ROLE_METRIC } Role;

static bool same_means(const Series *a, const Series *b) {
    bool same = b && a->count == b->count;
    for (int i = 0; same && i < a->count; i++) same = a->slices[i].mean == b->slices[i].mean;
    return same;
}

// For a constant column, *value gets the constant.
static Role role_of(const ReportInput *s, const char *column, double *value) {
    if (strncasecmp(column, "time/", 5) == 0 || column_compare(column, COLUMN_RETURN) == 0 ||
        column_compare(column, COLUMN_EVALUATION) == 0)
        return ROLE_SHOWN_ALREADY;
    bool repeats_return = true;
    Scale range = scale_of(SCALE_LINEAR);
    for (int i = 0; i < s->seed_group_count; i++)
        for (const RunSummary *d = s->seed_groups[i].runs; d; d = d->next) {
            const Series *series = run_summary_column(d, column);
            if (!series) continue;
            repeats_return &= same_means(series, run_summary_column(d, COLUMN_RETURN));
            for (int k = 0; k < series->count; k++) {
                scale_cover(&range, series->slices[k].low);
                scale_cover(&range, series->slices[k].high);
            }
        }
    *value = range.low;
    return range.low == range.high ? ROLE_CONSTANT : repeats_return ? ROLE_REPEAT : ROLE_METRIC;
}

static void begin_section(const CurveContext *e, const char *id, const char *title) {
    html(e->out, "<section id=\"%s\"><h2>%s</h2>\n", id, title);
    if (e->report_input->seed_group_count == 1) return;
    html(e->out, "<p class=\"legend\">");
    for (int i = 0; i < e->report_input->seed_group_count; i++)
        page_key(e->out, e->report_input, i);
    html(e->out, "</p>\n");
}

static bool has_several_seeds(const ReportInput *s) {
    for (int i = 0; i < s->seed_group_count; i++)
        if (s->seed_groups[i].count > 1) return true;
    return false;
}

static void write_learning(const CurveContext *e) {
    begin_section(e, "learning", "Learning");
    html(e->out, "<div class=\"grid\">");
    draw_by_env(e, "Mean return", COLUMN_RETURN);
    html(e->out, "</div>\n<p class=\"note\">%s</p></section>\n",
         !count_seed_groups(e, &(Subject){.column = COLUMN_RETURN})
             ? "No row of progress.csv has a " COLUMN_RETURN " yet."
         : has_several_seeds(e->report_input)
             ? "A line is the mean over seeds, and is dotted where some have no value. Its band "
               "spans the lowest and the highest."
             : "Where a point stands for several rows, a band spans the lowest and the highest.");
}

static void write_evaluation(const CurveContext *e) {
    if (!count_seed_groups(e, &(Subject){.column = COLUMN_EVALUATION})) return;
    begin_section(e, "evaluation", "Evaluation");
    html(e->out, "<div class=\"grid\">");
    draw_by_env(e, "Mean return in evaluation", COLUMN_EVALUATION);
    html(e->out, "</div></section>\n");
}

static void list_undrawn(const CurveContext *e, Role role, const char *reason) {
    int count = 0;
    for (int i = 0; i < e->column_count; i++) {
        double value;
        if (role_of(e->report_input, e->columns[i], &value) != role) continue;
        if (!count) html(e->out, "<p class=\"note\">%s: ", reason);
        html(e->out, "%s<code>%s</code>", count++ ? ", " : "", e->columns[i]);
        if (role == ROLE_CONSTANT) html(e->out, " at %s", html_number(value).text);
    }
    if (count) html(e->out, "</p>\n");
}

static void write_metrics(const CurveContext *e) {
    if (!e->column_count) return;
    double value;
    begin_section(e, "metrics", "Metrics");
    html(e->out, "<div class=\"grid fine\">");
    for (int i = 0; i < e->column_count; i++)
        if (role_of(e->report_input, e->columns[i], &value) == ROLE_METRIC)
            draw(e, (Subject){e->columns[i], e->columns[i], NULL, AGAINST_STEPS, true});
    html(e->out, "</div>\n");
    list_undrawn(e, ROLE_CONSTANT, "Constant");
    list_undrawn(e, ROLE_REPEAT, "Equal to the mean return");
    html(e->out, "</section>\n");
}

static void write_throughput(const CurveContext *e) {
    if (!count_seed_groups(e, &(Subject){0})) return;
    begin_section(e, "throughput", "Throughput");
    html(e->out, "<div class=\"grid\">");
    for (Against against = 0; against < AGAINST_COUNT; against++)
        draw(e, (Subject){"Steps a second of one run", NULL, NULL, against, false});
    html(e->out, "</div></section>\n");
}

bool page_curves(FILE *out, const ReportInput *s, Error *error) {
    CurveContext e = {out,
                      s,
                      calloc((size_t)s->run_count, sizeof(const Series *)),
                      calloc((size_t)s->seed_group_count, sizeof *e.points),
                      NULL,
                      0};
    bool ok = e.series && e.points && list_columns(&e);
    if (ok) {
        write_learning(&e);
        write_evaluation(&e);
        write_metrics(&e);
        write_throughput(&e);
    }
    free(e.series);
    free(e.points);
    free(e.columns);
    return ok || FAIL_RUNTIME(error, "out of memory");
}
