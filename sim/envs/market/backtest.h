// The figures of one episode of a market, beside those of buying and holding over the same bars.
#ifndef SIM_ENVS_MARKET_BACKTEST_H
#define SIM_ENVS_MARKET_BACKTEST_H

#include "sim/env_config.h"
#include "sim/envs/market/state.h"

typedef struct {
    double worth;    // at the end
    double growth;   // of net worth, as a fraction
    double sharpe;   // for a year, with no interest; NaN if the returns never vary
    double drawdown; // the largest fall from a peak, as a fraction of it
    double fees;
    int64_t trades;
} Performance;

// It starts as zeros.
typedef struct {
    const Bar *bars;     // in the EnvConfig: the first bar observed, then one for each step
    LedgerEntry *ledger; // of the same bars
    int32_t steps, unplayed;
    double initial_balance, bars_per_year;
    Performance agent, holder;
} Backtest;

// Call it after an environment with keeps_ledger has played an episode of `steps` on this queue.
bool backtest_open(Backtest *backtest, const EnvConfig *env_config, Queue *queue, int32_t steps,
                   Error *error);
void backtest_close(Backtest *backtest);

// A path that cannot be created is bad input.
#define BACKTEST_TRADES_HEADING "time,side,units,price,fee,cash,holdings,net_worth"
bool backtest_write_trades(const Backtest *backtest, const char *path, Error *error);

#endif
