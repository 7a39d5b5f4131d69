#include "cli/saved.h"

static int run_command(const Arguments *a, Error *error) {
    Saved saved = {0};
    bool ok = saved_open(&saved, a, 0, false, error) && saved_play(&saved, NULL, error);
    if (ok && flag_text(a, "--json")) {
        print_json(saved_describe(&saved));
    } else if (ok) {
        const Purpose *purpose = &saved.trainer.purpose;
        Score score = score_episodes(saved.episodes, purpose->episodes);
        printf("%s: mean return %.5g +- %.3g, mean length %.5g, over %lld %s episode%s\n",
               saved.trainer.task.registration->id, score.mean_return, score.std_return,
               score.mean_length, (long long)purpose->episodes,
               purpose->stochastic ? "stochastic" : "deterministic",
               purpose->episodes > 1 ? "s" : "");
    }
    saved_close(&saved);
    return ok ? 0 : (int)error->kind;
}

const Command eval_command = {
    "eval",
    "DIR [KEY=VALUE ...]",
    "Score a run's saved policy, also while it trains",
    {{"--episodes", "N", "How many (default: the run's n_eval_episodes)"}, SAVED_FLAGS},
    1,
    1,
    true,
    true,
    run_command};
