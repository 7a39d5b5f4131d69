// The features that depend on every earlier bar, each advanced in constant time.
// `b` is the latest bar, and b[-1] the one before.
#ifndef SIM_ENVS_MARKET_RUNNING_H
#define SIM_ENVS_MARKET_RUNNING_H

#include "base/common.h"
#include "sim/envs/market/row.h"

// Over a stretch of bars. With y the log returns, the last three are the sums of y[j] y[j-1],
// y[j-1]^2 and y[j]^2.
typedef struct {
    double accumulation, on_balance, price_trend;
    double quiet_growth; // of the price, over the bars whose volume fell
    double cross, earlier, later;
} RunningTotals;

HL_FN RunningTotals totals_of_nothing(void) {
    RunningTotals none = {0, 0, 0, 1, 0, 0, 0};
    return none;
}

// `index` is the bar's own.
HL_FN RunningTotals totals_of_bar(const Bar *b, int64_t index) {
    const Bar *before = index > 0 ? b - 1 : b;
    double growth = b->close / before->close;
    double now = index > 1 ? market_log_change(b->close, before->close) : 0;
    double last = index > 1 ? market_log_change(before->close, b[-2].close) : 0;
    RunningTotals totals = {market_money_flow(b),
                            b->close < before->close ? -b->volume : b->volume,
                            (growth - 1) * b->volume,
                            b->volume < before->volume ? growth : 1,
                            now * last,
                            last * last,
                            now * now};
    return totals;
}

HL_FN void totals_add(RunningTotals *totals, RunningTotals more) {
    totals->accumulation += more.accumulation;
    totals->on_balance += more.on_balance;
    totals->price_trend += more.price_trend;
    totals->quiet_growth *= more.quiet_growth;
    totals->cross += more.cross;
    totals->earlier += more.earlier;
    totals->later += more.later;
}

// The totals are of bars 0 to `index`, which is at least 2. The AR(1) model is their least-squares
// fit. A slope beyond 1 would make forecasts overflow.
HL_FN void totals_write(const RunningTotals *t, const Bar *b, int64_t index, MarketRow *row) {
    row->features[FEATURE_ACCUMULATION] = market_to_float(t->accumulation);
    row->features[FEATURE_ON_BALANCE] = market_to_float(t->on_balance);
    row->features[FEATURE_PRICE_TREND] = market_to_float(t->price_trend);
    row->features[FEATURE_NEGATIVE_VOLUME] = market_to_float(1000 * t->quiet_growth);
    double slope = market_ratio(t->cross, t->earlier, 0);
    row->slope = hl_clamp(market_to_float(slope), -1.0f, 1.0f);
    row->latest = (float)market_log_change(b->close, b[-1].close);
    row->scatter = (float)sqrt(MAX(t->later - slope * t->cross, 0.0) / (double)(index - 1));
}

// Exponential moving averages. Those in an array each smooth the one before, except for MACD's.
typedef struct {
    double gain, loss;
    double change[2], size[2]; // of the close
    double fast, slow, signal;
    double close[3], trix;
    double range[2];
    double force;
} RunningAverages;

// After this many bars, a bar's weight in the slowest average is below 1e-15.
enum { AVERAGES_MEMORY = 512 };

// An average starts as its first input, at age 0.
HL_FN double average_in(double *average, double x, int32_t span, int64_t age) {
    return *average = age > 0 ? *average + 2.0 / (span + 1) * (x - *average) : x;
}

// `age` counts the bars that they have seen. As in the package `ta`, an average of another starts
// once that one has seen its span.
HL_FN void averages_advance(RunningAverages *a, const Bar *b, int64_t age) {
    double change = age > 0 ? b->close - b[-1].close : 0;
    average_in(&a->gain, MAX(change, 0.0), 27, age); // Wilder's 14
    average_in(&a->loss, MAX(-change, 0.0), 27, age);
    average_in(&a->change[1], average_in(&a->change[0], change, 25, age - 1), 13, age - 25);
    average_in(&a->size[1], average_in(&a->size[0], fabs(change), 25, age - 1), 13, age - 25);
    average_in(&a->fast, b->close, 12, age);
    average_in(&a->slow, b->close, 26, age);
    average_in(&a->signal, a->fast - a->slow, 9, age - 25);
    double before = a->close[2];
    average_in(&a->close[1], average_in(&a->close[0], b->close, 15, age), 15, age - 14);
    average_in(&a->close[2], a->close[1], 15, age - 28);
    a->trix = market_ratio(a->close[2] - before, before, 0);
    average_in(&a->range[1], average_in(&a->range[0], b->high - b->low, 9, age), 9, age - 8);
    average_in(&a->force, change * b->volume, 2, age - 1);
}

HL_FN void averages_write(const RunningAverages *a, MarketRow *row) {
    float *out = row->features;
    out[FEATURE_RSI] = market_to_float(100 * market_ratio(a->gain, a->gain + a->loss, 0.5));
    out[FEATURE_TRUE_STRENGTH] = market_to_float(100 * market_ratio(a->change[1], a->size[1], 0));
    out[FEATURE_MACD] = market_to_float(a->fast - a->slow - a->signal);
    out[FEATURE_TRIX] = market_to_float(100 * a->trix);
    out[FEATURE_FORCE] = market_to_float(a->force);
    row->mass_term = market_to_float(market_ratio(a->range[0], a->range[1], 1));
}

#endif
