// What `eval` adds for a market: the backtest of its first episode.
#ifndef CLI_BACKTEST_H
#define CLI_BACKTEST_H

#include "cli/saved.h"
#include "sim/envs/market/backtest.h"

// Each takes a policy that has played one episode.
bool cli_backtest_open(Backtest *backtest, Saved *saved, Error *error);
json_t *cli_backtest_describe(const Backtest *backtest, const Saved *saved);
void cli_backtest_print(const Backtest *backtest, const Saved *saved);

#endif
