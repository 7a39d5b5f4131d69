#include "cli/backtest.h"

static void print_score(const Saved *saved) {
    const Purpose *purpose = &saved->trainer.purpose;
    Score score = score_episodes(saved->episodes, purpose->episodes);
    printf("%s: mean return %.5g +- %.3g, mean length %.5g, over %lld %s episode%s\n",
           saved->trainer.task.registration->id, score.mean_return, score.std_return,
           score.mean_length, (long long)purpose->episodes,
           purpose->stochastic ? "stochastic" : "deterministic", purpose->episodes > 1 ? "s" : "");
}

// Only an episode that plays alone keeps a ledger, so the first of several is played again.
static bool trade(Saved *saved, Saved *again, const Arguments *a, Backtest *backtest,
                  Error *error) {
    const char *path = flag_text(a, "--trades");
    bool alone = saved->trainer.task.keeps_ledger;
    return (alone || (saved_open_first(again, saved, error) && saved_play(again, NULL, error))) &&
           cli_backtest_open(backtest, alone ? saved : again, error) &&
           (!path || backtest_write_trades(backtest, path, error));
}

static int run_command(const Arguments *a, Error *error) {
    Saved saved = {0}, again = {0};
    Backtest backtest = {0};
    bool ok = saved_open(&saved, a, 0, false, error) && saved_play(&saved, NULL, error);
    bool trades = ok && task_backtests(&saved.trainer.task);
    ok = ok && (!trades || trade(&saved, &again, a, &backtest, error));
    if (ok && flag_text(a, "--json")) {
        json_t *result = saved_describe(&saved);
        if (trades)
            json_object_set_new(result, "backtest", cli_backtest_describe(&backtest, &saved));
        print_json(result);
    } else if (ok) {
        print_score(&saved);
        if (trades) cli_backtest_print(&backtest, &saved);
    }
    backtest_close(&backtest);
    saved_close(&again);
    saved_close(&saved);
    return ok ? 0 : (int)error->kind;
}

const Command eval_command = {
    "eval",
    "DIR [KEY=VALUE ...]",
    "Score a run's saved policy, also while it trains",
    {{"--episodes", "N", "How many (default: the run's n_eval_episodes, or 1 for a market)"},
     {"--trades", "FILE", "For a market: writes the backtest's trades as CSV"},
     SAVED_FLAGS},
    1,
    1,
    true,
    true,
    run_command};
