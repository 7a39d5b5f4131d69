// One asset, long only, modelled on RLTrader's environment of June 2019. See docs/market.md.
//
// An agent sees a bar's close, its order fills at the next bar's open, and that bar's close values
// the result. features.c has worked out all that it sees of the prices beforehand.
#include "hotloop/env.h"

#include "sim/envs/market/chart.h"
#if !HL_GPU
#include "base/options.h"
#endif

#define HL_INFO
#define HL_KEEPS_STATE
#define HL_MAX_OBSERVATION 3049
#define HL_STATISTICS "return", "trades"
#define SIM_OBSERVERS 32

// An episode ends once net worth is below this fraction of the initial balance.
#define RUIN 0.1

typedef MarketOptions Options;
typedef Trader State;

HL_OPTIONS(
    OPTION_TREE("csv", "null", "A file of prices; null trades a synthetic series"),
    OPTION_TREE("columns", "null", "The names of the file's columns, where it leaves them open"),
    OPTION_TREE("date_format", "null", "How the file writes dates, where it leaves that open"),
    OPTION_TREE("decimal", "null", "point or comma, where the file's numbers could have either"),
    OPTION_TREE("splits", "null",
                "Where the price jumps by a stock split's ratio: adjust takes that for a split, "
                "marked for a real move, and raw also ignores adjusted closes and split columns"),
    OPTION_TREE("symbol", "null", "The asset to trade, where the file holds several"),
    HL_CHOICE(Options, split, "train", "train|validation|test|all",
              "The first 64% of the bars, the next 16%, the last 20%, or all. Evaluations play "
              "validation, unless `eval` or `play` is given another"),
    HL_OPTION(Options, DOUBLE, initial_balance, "10000", 1e-6, 1e15, "Cash at the start"),
    HL_OPTION(Options, DOUBLE, commission, "0.0025", 0, 0.5,
              "The fraction of a trade that is paid"),
    HL_OPTION(Options, DOUBLE, slippage, "0", 0, 0.5,
              "A price moves against an order by a random fraction up to this"),
    HL_OPTION(Options, INT, forecast_len, "10", 0, 1000, "Bars ahead that the forecast covers"),
    HL_OPTION(Options, DOUBLE, confidence_interval, "0.95", 0.01, 0.9999,
              "The probability between the forecast's bounds"),
    HL_CHOICE(Options, reward_func, "sortino", "profit|sortino|omega|calmar",
              "The step's fractional return, or a ratio over the latest returns"),
    HL_OPTION(Options, INT, reward_window, "10", 1, MARKET_LONGEST_WINDOW, "Returns in that ratio"),
    HL_OPTION(Options, FLOAT, risk_floor, "0.001", 1e-9, 1, "The least that the ratio divides by"),
    HL_CHOICE(Options, series, "null", "pattern|walk",
              "Without csv: a random walk with a cycle planted in it, as for null, or a pure one"),
    HL_OPTION(Options, INT, bars, "null", 1, 1e8, "Of that series; null is 10,000"),
    HL_OPTION(Options, LONG, series_seed, "null", 0, 0x1p63,
              "Of that series, which the run's seed does not change; null is 0"))

HL_FN int32_t observed_account(const Options *o) { return OBSERVED_FORECAST + 3 * o->forecast_len; }

HL_FN void describe(const Options *o, HlSpec *spec) {
    spec->observation_shape[0] = observed_account(o) + OBSERVED_ACCOUNT_VALUES;
    for (int32_t i = 0; i < OBSERVED_FORECAST; i++) hl_bound(spec, i, 0.0f, 1.0f);
    hl_add_choice(spec, MARKET_ACTIONS);
    spec->time_limit = 256;
    spec->picture_width = CHART_WIDTH;
    spec->picture_height = CHART_HEIGHT;
    spec->frames_per_second = 50;
}

HL_FN void reset(const Options *o, State *s, HlRng *rng) {
    s->account.cash = s->worth = o->initial_balance;
    s->account.units = 0;
    s->bar = s->start = o->span.first + hl_rng_below(rng, o->starts);
    s->trades = 0;
    s->episodes = MIN(s->episodes + 1, 2);
    s->acquired = s->paid = 0.0f;
    UNROLL
    for (int32_t i = 0; i < MARKET_LONGEST_WINDOW; i++) s->returns[i] = 0.0f;
}

HL_FN HlStep step(const Options *o, State *s, const HlAction *action, HlRng *rng) {
    // A caller may step on after the end, while it waits for other environments.
    HlStep result = {0.0f, false, true};
    if (s->bar == o->span.last) return result;
    const Bar *bar = &o->history[++s->bar];
    double before = s->worth, cash = s->account.cash;
    double slip = o->slippage > 0 ? o->slippage * hl_rng_unit(rng) : 0;
    Trade trade = account_trade(&s->account, action->choice, bar->open, slip, o->commission);
    s->worth = account_worth(s->account, bar->close);
    s->trades += trade.units != 0;
    s->acquired = market_to_float(trade.units * bar->close / s->worth);
    s->paid = market_to_float((cash - s->account.cash) / s->worth);
    if (o->ledger && s->episodes == 1) {
        LedgerEntry entry = {trade, s->account, s->worth};
        o->ledger[s->bar - s->start] = entry;
    }
    result.reward =
        market_to_float(trader_reward(o, s, market_to_float((s->worth - before) / before)));
    result.terminated = s->worth < RUIN * o->initial_balance;
    result.truncated = s->bar == o->span.last;
    return result;
}

// The mean of the log return h bars ahead is phi^h y, and its variance is
// sigma^2 (1 + phi^2 + ... + phi^(2h-2)). Both are built from h's bits, so no lane waits for
// another.
HL_FN void forecast(const Options *o, const MarketRow *row, int32_t h, float *out) {
    float power = 1.0f, sum = 0.0f, stride_power = row->slope, stride_sum = 1.0f;
    NO_UNROLL
    for (int32_t bits = h; bits; bits >>= 1) {
        if (bits & 1) sum += power * power * stride_sum, power *= stride_power;
        stride_sum += stride_power * stride_power * stride_sum;
        stride_power *= stride_power;
        // A CPU is slow with subnormal numbers.
        if (fabsf(stride_power) < 1e-9f) stride_power = 0.0f;
        if (fabsf(power) < 1e-9f) power = 0.0f;
    }
    float mean = power * row->latest, width = o->quantile * row->scatter * sqrtf(sum);
    out[h - 1] = mean;
    out[o->forecast_len + 2 * h - 2] = mean - width;
    out[o->forecast_len + 2 * h - 1] = mean + width;
}

typedef struct __attribute__((aligned(16), may_alias)) {
    float values[4];
} FourFloats;

// The row is copied 16 bytes at a time, and the position takes the place of its mass term.
HL_FN void observe_on_team(const Options *o, const State *s, float *observation, HlTeam team) {
    const MarketRow *row = &o->rows[s->bar];
    float cash = hl_clamp(market_to_float(s->account.cash / s->worth), 0.0f, 1.0f);
    HL_EACH (team, i, OBSERVED_FORECAST / 4) {
        FourFloats four = ((const FourFloats *)row)[i];
        if (i == OBSERVED_POSITION / 4) four.values[OBSERVED_POSITION % 4] = 1.0f - cash;
        ((FourFloats *)observation)[i] = four;
    }
    HL_EACH (team, i, o->forecast_len) forecast(o, row, i + 1, observation + OBSERVED_FORECAST);
    // Cash; the value and the cost of what was bought; the value and the proceeds of what was sold.
    HL_EACH (team, i, OBSERVED_ACCOUNT_VALUES) {
        float part = i % 2 ? s->acquired : s->paid;
        observation[observed_account(o) + i] = i == 0 ? cash : MAX(i < 3 ? part : -part, 0.0f);
    }
}

HL_FN void observe(const Options *o, const State *s, float *observation) {
    observe_on_team(o, s, observation, hl_alone());
}

HL_FN void statistics(const Options *o, const State *s, float *values) {
    values[0] = market_to_float(s->worth / o->initial_balance - 1);
    values[1] = (float)s->trades;
}

HL_FN void draw(const Options *o, const State *s, const HlCanvas *canvas) {
    chart_draw(o, s, canvas);
}

#if !HL_GPU
static void info(const Options *o, const State *s, const HlInfo *out) {
    hl_info_text(out, "time", prices_time_text(o->history[s->bar].time).text);
    hl_info(out, "net_worth", s->worth);
    hl_info(out, "cash", s->account.cash);
    hl_info(out, "holdings", s->account.units);
    hl_info(out, "close", o->history[s->bar].close);
}
#endif

#include "sim/instance/instance.h"

// On the general path a warp makes each observation, so its reads and writes are coalesced.
HL_FN void market_observers(const EnvBatch *batch, int64_t env, HlTeam team) {
    EnvBatch own;
    if (batch_slot(batch, env, SLOT_PLAYING, &own))
        observe_on_team((const Options *)batch->options,
                        &((const EnvInstance *)batch->instances)[env].state,
                        obs_row(&batch->obs, batch->observations, env), team);
}
TEAM_KERNEL(market_observers, EnvBatch, SIM_OBSERVERS)
