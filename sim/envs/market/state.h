// The options of the market environment, what the host works out from them, and one trader.
#ifndef SIM_ENVS_MARKET_STATE_H
#define SIM_ENVS_MARKET_STATE_H

#include "sim/envs/market/row.h"

typedef enum { SPLIT_TRAIN, SPLIT_VALIDATION, SPLIT_TEST, SPLIT_ALL } MarketSplit;
typedef enum { REWARD_PROFIT, REWARD_SORTINO, REWARD_OMEGA, REWARD_CALMAR } MarketReward;
typedef enum { SERIES_PATTERN, SERIES_WALK } MarketSeries;

// A trader's returns stay in a fused rollout's registers, which bounds their number.
enum { MARKET_ACTIONS = 12, MARKET_LONGEST_WINDOW = 32 };

// The observation: features, the share of net worth in the asset, the forecast, and the account.
enum { OBSERVED_POSITION = FEATURES, OBSERVED_FORECAST, OBSERVED_ACCOUNT_VALUES = 5 };

typedef struct {
    double cash, units;
} Account;

// Zeros where there was none.
typedef struct {
    double units; // negative for a sale
    double price; // with slippage, and without commission
    double fee;
} Trade;

// What happened in one bar: the trade at its open, and the net worth at its close.
typedef struct {
    Trade trade;
    Account account;
    double worth;
} LedgerEntry;

// Of bars, both included. An episode observes the first, and ends on seeing the last.
typedef struct {
    int32_t first, last;
} MarketSpan;

typedef struct {
    int32_t split, forecast_len, reward_func, reward_window;
    double initial_balance, commission, slippage, confidence_interval;
    float risk_floor;
    int32_t series, bars;
    int64_t series_seed;

    float quantile; // of the normal distribution, for confidence_interval
    MarketSpan span;
    int32_t starts; // how many of the span's first bars an episode may start at
    // On the device. The EnvConfig's own copy has only `history`, on the host.
    const Bar *history;
    const MarketRow *rows;
    LedgerEntry *ledger; // [bars of the span], or NULL. Only a batch of one has it.
} MarketOptions;

typedef struct {
    Account account;
    double worth;       // at the close of `bar`
    int32_t bar, start; // the latest that it has seen, and the first
    int32_t trades;
    int32_t episodes; // that it has begun. Only the first goes into the ledger.
    // As shares of `worth`, and negative for a sale: the last trade's units, and its cash.
    float acquired, paid;
    float returns[MARKET_LONGEST_WINDOW]; // the latest first, and zeros before the start
} Trader;

#endif
