// A sweep's section: its best trials, their curves, and the score against each searched setting.
#include <math.h>
#include <stdlib.h>

#include "base/common.h"
#include "tools/report/chart.h"
#include "tools/report/page.h"

enum { LISTED_TRIALS = 10, LISTED_FAILURES = 5 };

typedef struct {
    FILE *out;
    const SweepSummary *trials;
    CurvePoint *points; // two entries per trial
} SweepContext;

static CurvePoint point_at(double x, double y) { return (CurvePoint){x, y, y, y, false}; }

static bool is_scored(const Trial *trial) {
    return trial->state == TRIAL_COMPLETE || trial->state == TRIAL_PRUNED;
}

static void draw_trial(const Chart *chart, const SweepSummary *t, Ranked of,
                       const CurvePoint *points, int count) {
    const char *state = trial_state_names[of.trial->state];
    char name[64], style[64];
    snprintf(name, sizeof name, "trial %d, %s", of.number, state);
    snprintf(style, sizeof style, "trial %s", of.number == t->best ? "best" : state);
    chart_curve(chart, points, count, style, name);
}

// The best are drawn last, on top.
static void draw_returns(const SweepContext *e) {
    const SweepSummary *t = e->trials;
    Chart chart = chart_of(e->out, SCALE_WHOLE, false);
    for (int i = 0; i < t->drawn_count; i++)
        chart_cover(&chart, t->drawn[i].points, t->drawn[i].count);
    if (chart.y.low > chart.y.high) return;
    scale_cover(&chart.x, 0);
    chart_begin(&chart, "Mean return in training", "by steps");
    for (int i = t->drawn_count - 1; i >= 0; i--)
        draw_trial(&chart, t, t->drawn[i].of, t->drawn[i].points, t->drawn[i].count);
    chart_end(&chart);
}

static int list_stages(const Study *s, const Trial *trial, CurvePoint *points) {
    int count = 0, stages = is_scored(trial) ? trial->stages : study_stages(s);
    for (int stage = 0; stage < stages; stage++)
        if (fabs(study_mean(s, trial, stage)) < SERIES_LIMIT)
            points[count++] = point_at(stage + 1, study_mean(s, trial, stage));
    return count;
}

static void draw_stages(const SweepContext *e) {
    const SweepSummary *t = e->trials;
    CurvePoint points[SWEEP_MAX_STAGES];
    Chart chart = chart_of(e->out, SCALE_WHOLE, false);
    for (int i = 0; i < t->drawn_count; i++)
        chart_cover(&chart, points, list_stages(&t->study, t->drawn[i].of.trial, points));
    if (chart.x.low >= chart.x.high) return;
    chart_begin(&chart, "Score", "by stage");
    for (int i = t->drawn_count - 1; i >= 0; i--)
        draw_trial(&chart, t, t->drawn[i].of, points,
                   list_stages(&t->study, t->drawn[i].of.trial, points));
    chart_end(&chart);
}

// Scores against a dimension, or with -1 the trial's number. Trials of one choice are spread out.
static int list_scores(const SweepContext *e, int dimension, TrialState state) {
    const Study *s = &e->trials->study;
    int count = 0;
    for (int32_t k = 0; k < e->trials->started; k++) {
        Ranked of = e->trials->ranking[k];
        if (of.trial->state != state || !(fabs(of.trial->score) < SERIES_LIMIT)) continue;
        double x = dimension < 0 ? of.number : of.trial->point[dimension];
        if (dimension >= 0 && s->plan->space.dimensions[dimension].choices)
            x += 0.5 * fmod(0.618034 * of.number, 1) - 0.25;
        if (!isnan(x)) e->points[count++] = point_at(x, of.trial->score);
    }
    return count;
}

// The best score so far, as a step curve over the complete trials.
static void draw_record(const SweepContext *e, const Chart *chart) {
    const Study *s = &e->trials->study;
    int count = 0;
    double best = -INFINITY;
    for (int32_t i = 0; i < s->count; i++) {
        if (s->trials[i].state != TRIAL_COMPLETE || s->trials[i].score <= best) continue;
        if (count) e->points[count++] = point_at(i, best);
        e->points[count++] = point_at(i, best = s->trials[i].score);
    }
    if (count) e->points[count++] = point_at(s->count - 1, best);
    chart_curve(chart, e->points, count, "trial record", "the best so far");
}

static void draw_scores(const SweepContext *e, int dimension) {
    const SweepSummary *t = e->trials;
    const Dimension *d = dimension < 0 ? NULL : &t->plan.space.dimensions[dimension];
    ScaleKind kind = !d               ? SCALE_WHOLE
                     : d->choices     ? SCALE_CHOICES
                     : d->logarithmic ? SCALE_LOG
                     : d->whole       ? SCALE_WHOLE
                                      : SCALE_LINEAR;
    Chart chart = chart_of(e->out, kind, d != NULL);
    chart_cover(&chart, e->points, list_scores(e, dimension, TRIAL_PRUNED));
    chart_cover(&chart, e->points, list_scores(e, dimension, TRIAL_COMPLETE));
    if (chart.y.low > chart.y.high) return;
    if (d) chart.x.choices = d->choices;
    scale_cover(&chart.x, d ? d->low : 0);
    scale_cover(&chart.x, d ? d->high : t->study.count - 1);
    chart_begin(&chart, d ? d->name : "Score",
                !d                  ? "by trial"
                : kind == SCALE_LOG ? "log scale"
                                    : "");
    if (!d) draw_record(e, &chart);
    chart_dots(&chart, e->points, list_scores(e, dimension, TRIAL_PRUNED), "trial pruned",
               "pruned");
    int complete = list_scores(e, dimension, TRIAL_COMPLETE);
    chart_dots(&chart, e->points, complete, "trial complete", "complete");
    // The ranking starts with the best, unless this setting does not apply to it.
    if (complete && (!d || !isnan(t->study.trials[t->best].point[dimension])))
        chart_dots(&chart, e->points, 1, "trial best", "the best trial");
    chart_end(&chart);
}

static void write_ranking(FILE *out, const SweepSummary *t) {
    const Space *space = &t->plan.space;
    html(out, "<div class=\"card\"><table>\n<tr><th>Trial</th><th class=\"n\">Score</th>"
              "<th>State</th>");
    for (int32_t i = 0; i < space->count; i++) html(out, "<th>%s</th>", space->dimensions[i].name);
    html(out, "</tr>\n");
    for (int32_t k = 0; k < MIN(t->started, LISTED_TRIALS); k++) {
        Ranked of = t->ranking[k];
        const char *state = trial_state_names[of.trial->state];
        html(out,
             "<tr class=\"%s\"><th>%d</th><td class=\"n\">%s</td>"
             "<td><span class=\"state\" data-state=\"%s\">%s</span></td>",
             of.number == t->best ? "winner" : "", of.number,
             html_number(is_scored(of.trial) ? of.trial->score : NAN).text, state, state);
        json_t *values = space_describe(space, of.trial->point);
        for (int32_t i = 0; i < space->count; i++) {
            html(out, "<td>");
            html_value(out, json_object_get(values, space->dimensions[i].name));
            html(out, "</td>");
        }
        json_decref(values);
        html(out, "</tr>\n");
    }
    html(out, "</table></div>\n");
}

static void write_failures(FILE *out, const Study *s) {
    int count = 0;
    for (int32_t i = 0; i < s->count; i++)
        if (s->trials[i].failure && count++ < LISTED_FAILURES)
            html(out, "<p class=\"failure\"><b>Trial %d failed:</b> %s</p>\n", i,
                 s->trials[i].failure);
    if (count > LISTED_FAILURES)
        html(out, "<p class=\"failure\">%d more failed; see " FILE_TRIALS ".</p>\n",
             count - LISTED_FAILURES);
}

static void write_summary(FILE *out, const SweepSummary *t) {
    const Study *s = &t->study;
    if (t->best < 0) html(out, "<p>No trial is complete.</p>\n<p class=\"legend\">");
    else
        html(out,
             "<p>The best of %d is <b>trial %d</b>, with a score of <b>%s</b>.</p>\n"
             "<p class=\"legend\"><span class=\"key best\">best</span>",
             t->started, t->best, html_number(s->trials[t->best].score).text);
    for (TrialState state = TRIAL_RUNNING; state < TRIAL_STATES; state++)
        if (study_count(s, state))
            html(out, "<span class=\"key %s\">%d %s</span>", trial_state_names[state],
                 study_count(s, state), trial_state_names[state]);
    html(out, "</p>\n");
}

bool page_sweep(FILE *out, const SweepSummary *t, Error *error) {
    SweepContext e = {out, t, calloc(2 * (size_t)t->started + 1, sizeof *e.points)};
    if (!e.points) return FAIL_RUNTIME(error, "out of memory");
    html(out, "<section class=\"sweep\"><h2>Sweep <span>%s</span></h2>\n", t->study.folder.text);
    write_summary(out, t);
    html(out, "<div class=\"grid thirds\">");
    draw_returns(&e);
    draw_stages(&e);
    draw_scores(&e, -1);
    html(out, "</div>\n");
    if (t->drawn_count < t->started)
        html(out,
             "<p class=\"note\">The curves are %d of %d trials, taken evenly from best to "
             "worst.</p>\n",
             t->drawn_count, t->started);
    if (t->started && is_scored(t->ranking[0].trial)) {
        html(out, "<h3>Score by setting</h3>\n<div class=\"grid fine\">");
        for (int32_t i = 0; i < t->plan.space.count; i++) draw_scores(&e, i);
        html(out, "</div>\n");
    }
    if (t->started) {
        html(out, "<h3>Leading trials</h3>\n");
        write_ranking(out, t);
    }
    write_failures(out, &t->study);
    html(out, "</section>\n");
    free(e.points);
    return true;
}
