// The kernels that decide each RMSProp step, and write IMPALA's report.
#include "train/impala/kernels/control.h"

HL_FN double steps_in_batch(const ImpalaControl *c) {
    return (double)c->schedule.batch * rank_count(c->rank) * c->steps;
}

// The learning rate falls linearly with the frames that the learner has consumed.
HL_FN float learning_rate_of(const ImpalaControl *c, int64_t update) {
    double left = 1 - (double)update * steps_in_batch(c) * c->frames_per_step / (double)c->budget;
    return (float)(c->learning_rate * MAX(left, 0.0));
}

HL_FN double total_loss(const ImpalaControl *c, const double *terms) {
    return terms[VTRACE_POLICY_LOSS] + c->baseline_cost * terms[VTRACE_BASELINE_LOSS] -
           c->entropy_cost * terms[VTRACE_ENTROPY];
}

HL_FN void impala_decide(const ImpalaControl *c, int64_t index, HlTeam team) {
    const RmsProp *optimizer = &c->optimizer;
    int64_t update = c->counters[index].updates, first = update * c->schedule.batch;
    double squares = 0, lags = 0;
    HL_EACH (team, chunk, optimizer->size / GRADIENT_CHUNK) squares += c->squares[chunk];
    HL_EACH (team, i, c->schedule.batch) lags += (double)unroll_lag(c->schedule, first + i);
    squares = team_sum(team, squares);
    lags = team_sum(team, lags);
    if (team.lane != 0) return;

    ImpalaRound round = *c->round;
    for (int32_t i = 0; i < VTRACE_TERMS; i++)
        round.sums[i] += optimizer->gradient[optimizer->size + i];
    round.done++;
    round.lags += (int64_t)lags;
    round.most_lag = MAX(round.most_lag, unroll_lag(c->schedule, first));
    if (!round.fault && !hl_is_finite((float)total_loss(c, round.sums))) round.fault = FAULT_LOSS;
    if (!round.fault && !hl_is_finite((float)sqrt(squares))) round.fault = FAULT_GRADIENT;
    RmsPropStep step = {!round.fault, learning_rate_of(c, update)};
    *optimizer->step = step;
    *c->round = round;
    c->counters->updates = update + 1;
}
TEAM_KERNEL(impala_decide, ImpalaControl, IMPALA_CONTROL_LANES)

// The total is an update's sum, as upstream logs it. The rest are means over steps.
HL_FN void report_updates(const ImpalaControl *c, const ImpalaRound *round, double *metrics) {
    double done = (double)round->done, steps = done * steps_in_batch(c);
    metrics[IMPALA_LEARNING_RATE] = c->optimizer.step->learning_rate;
    metrics[IMPALA_TOTAL_LOSS] = total_loss(c, round->sums) / done;
    metrics[IMPALA_POLICY_LOSS] = round->sums[VTRACE_POLICY_LOSS] / steps;
    metrics[IMPALA_BASELINE_LOSS] = round->sums[VTRACE_BASELINE_LOSS] / steps;
    metrics[IMPALA_ENTROPY] = round->sums[VTRACE_ENTROPY] / steps;
    metrics[IMPALA_RHO] = round->sums[VTRACE_RHO] / steps;
    metrics[IMPALA_MEAN_LAG] = (double)round->lags / (done * c->schedule.batch);
    metrics[IMPALA_MOST_LAG] = (double)round->most_lag;
}

HL_FN void impala_report(const ImpalaReportArgs *a, int64_t index, HlTeam team) {
    const ImpalaControl *c = &a->control;
    const WindowMeans means = window_means(&a->window, team);
    if (team.lane != 0) return;

    Report *report = a->report + index;
    ImpalaRound round = *c->round, none = {0, 0, 0, {0, 0, 0, 0}, 0};
    int32_t ranks = rank_count(c->rank);
    int64_t actors = (int64_t)ranks * c->schedule.actors;
    for (int32_t i = 0; i < REPORT_METRICS; i++) report->metrics[i] = hl_bits_float(0x7fc00000u);
    if (round.done) report_updates(c, &round, report->metrics);
    none.fault = round.fault;
    *c->round = none;
    c->counters->rounds += a->after_round;
    report->iterations = c->counters->rounds;
    report->steps = report->iterations * actors * c->steps;
    report->fault = fault_unite(a->faults, ranks, c->schedule.actors);
    if (!report->fault && round.fault)
        report->fault = fault_encode(actors, c->steps, (FaultKind)round.fault, 0);
    report->settled = means.full;
    report->mean_return = report->metrics[IMPALA_EPISODE_RETURN] = means.total;
    report->metrics[IMPALA_EPISODE_FRAMES] = means.length * c->frames_per_length;
    report->metrics[IMPALA_UPDATES] = (double)c->counters->updates;
}
TEAM_KERNEL(impala_report, ImpalaReportArgs, IMPALA_CONTROL_LANES)
