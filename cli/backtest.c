#include "cli/backtest.h"

#include <stdio.h>

static const char *split_of(const Saved *saved) {
    return json_string_value(json_object_get(saved->trainer.env_config.resolved, "split"));
}

static bool is_synthetic(const Saved *saved) { return !saved->trainer.env_config.file.key; }

bool cli_backtest_open(Backtest *backtest, Saved *saved, Error *error) {
    Episode episode = saved->episodes[0];
    if (isnan(episode.total_reward))
        return FAIL_RUNTIME(error, "the policy gave NaN at step %d, so there is no backtest",
                            episode.length);
    return backtest_open(backtest, &saved->trainer.env_config, &saved->trainer.queue,
                         episode.length, error);
}

static json_t *describe_performance(const Performance *p) {
    return json_pack("{s:o, s:o, s:o, s:I, s:o, s:o}", "return", text_json_number(p->growth),
                     "sharpe", text_json_number(p->sharpe), "max_drawdown",
                     text_json_number(p->drawdown), "trades", (json_int_t)p->trades, "fees",
                     text_json_number(p->fees), "net_worth", text_json_number(p->worth));
}

json_t *cli_backtest_describe(const Backtest *b, const Saved *saved) {
    json_t *tree = json_pack(
        "{s:s, s:b, s:s, s:s, s:i, s:i, s:f, s:f}", "split", split_of(saved), "synthetic",
        is_synthetic(saved), "start", prices_time_text(b->bars[0].time).text, "end",
        prices_time_text(b->bars[b->steps].time).text, "steps", b->steps, "unplayed_steps",
        b->unplayed, "bars_per_year", b->bars_per_year, "initial_balance", b->initial_balance);
    json_object_update_new(tree, describe_performance(&b->agent));
    json_object_set_new(tree, "buy_and_hold", describe_performance(&b->holder));
    return tree;
}

static void print_performance(const char *name, const Performance *p) {
    char sharpe[32] = "-";
    if (!isnan(p->sharpe)) snprintf(sharpe, sizeof sharpe, "%.2f", p->sharpe);
    printf("%-12s %+10.2f%% %8s %8.2f%% %8lld %12.2f %14.2f\n", name, 100 * p->growth, sharpe,
           100 * p->drawdown, (long long)p->trades, p->fees, p->worth);
}

void cli_backtest_print(const Backtest *b, const Saved *saved) {
    printf("\nBacktest on split %s%s: %d steps from %s to %s\n", split_of(saved),
           is_synthetic(saved) ? " of a synthetic series" : "", b->steps,
           prices_time_text(b->bars[0].time).text, prices_time_text(b->bars[b->steps].time).text);
    if (b->unplayed)
        printf("It ended %d steps early, by ruin or by max_episode_steps\n", b->unplayed);
    printf("%-12s %11s %8s %9s %8s %12s %14s\n", "", "return", "Sharpe", "drawdown", "trades",
           "fees", "net worth");
    print_performance("agent", &b->agent);
    print_performance("buy and hold", &b->holder);
}
