// Computes a backtest's figures from the ledger, and writes its trades as CSV.
#include "sim/envs/market/backtest.h"

#include <stdlib.h>

#include "base/file.h"
#include "sim/envs/market/account.h"

#define MILLISECONDS_A_YEAR (365.25 * 86400e3)

// Takes the bars of an episode one at a time. The returns' moments are Welford's.
typedef struct {
    Performance so_far;
    double peak, count, mean, squares;
} Audit;

static void audit_bar(Audit *audit, Trade trade, double worth) {
    Performance *p = &audit->so_far;
    double change = worth / p->worth - 1, surprise = change - audit->mean;
    audit->mean += surprise / ++audit->count;
    audit->squares += surprise * (change - audit->mean);
    audit->peak = fmax(audit->peak, p->worth);
    p->drawdown = fmax(p->drawdown, 1 - worth / audit->peak);
    p->worth = worth;
    p->fees += trade.fee;
    p->trades += trade.units != 0;
}

static Performance audit_conclude(const Audit *audit, const Backtest *b) {
    Performance p = audit->so_far;
    p.growth = p.worth / b->initial_balance - 1;
    p.sharpe = audit->squares > 0
                   ? audit->mean * sqrt(b->bars_per_year * (audit->count - 1) / audit->squares)
                   : NAN;
    return p;
}

bool backtest_open(Backtest *b, const EnvConfig *env_config, Queue *queue, int32_t steps,
                   Error *error) {
    const MarketOptions *o = env_config->options;
    const Bar *bars = o->history + o->span.first;
    // By the time that really passed, so that nights and weekends without bars are not counted.
    double years = (double)(bars[steps].time - bars[0].time) / MILLISECONDS_A_YEAR;
    *b = (Backtest){.bars = bars,
                    .ledger = calloc((size_t)steps + 1, sizeof *b->ledger),
                    .steps = steps,
                    .unplayed = o->span.last - o->span.first - steps,
                    .initial_balance = o->initial_balance,
                    .bars_per_year = steps / years};
    if (!b->ledger) return FAIL_RUNTIME(error, "out of memory");
    if (!queue_download(queue, b->ledger + 1, o->ledger + 1, (size_t)steps * sizeof *b->ledger,
                        error))
        return false;

    Audit agent = {.so_far.worth = o->initial_balance}, holder = agent;
    Account held = {o->initial_balance, 0};
    Trade purchase = account_buy_all(&held, o, &bars[1]);
    for (int32_t i = 1; i <= steps; i++) {
        audit_bar(&agent, b->ledger[i].trade, b->ledger[i].worth);
        audit_bar(&holder, i == 1 ? purchase : (Trade){0}, account_worth(held, bars[i].close));
    }
    b->agent = audit_conclude(&agent, b);
    b->holder = audit_conclude(&holder, b);
    return true;
}

void backtest_close(Backtest *b) { free(b->ledger); }

bool backtest_write_trades(const Backtest *b, const char *path, Error *error) {
    static const char heading[] = BACKTEST_TRADES_HEADING "\n";
    Replacement file;
    if (!replacement_open(&file, path, error)) {
        error->kind = ERROR_INPUT;
        return false;
    }
    replacement_write(&file, heading, sizeof heading - 1);
    for (int32_t i = 1; i <= b->steps; i++) {
        const LedgerEntry *e = &b->ledger[i];
        if (e->trade.units == 0) continue;
        char line[256];
        int length =
            snprintf(line, sizeof line, "%s,%s,%.15g,%.15g,%.15g,%.15g,%.15g,%.15g\n",
                     prices_time_text(b->bars[i].time).text, e->trade.units > 0 ? "buy" : "sell",
                     fabs(e->trade.units), e->trade.price, e->trade.fee, e->account.cash,
                     e->account.units, e->worth);
        replacement_write(&file, line, (size_t)length);
    }
    return replacement_finish(&file, false, error);
}
