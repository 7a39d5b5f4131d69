// `train --tune`.
#include "tools/tune/tune.h"

#include "base/text.h"
#include "cli/launcher.h"
#include "cli/signals.h"

#define DEFAULT_SECONDS 4.0

static void print_changes(const TuneTrial *trial) {
    const char *key;
    json_t *value;
    json_object_foreach (trial->changes, key, value)
        printf(" %s=%.10g", key, json_number_value(value));
}

static void print_trial(const TuneTrial *trial) {
    printf("%8s ", trial->steps ? text_count((double)trial->steps / trial->seconds).text : "");
    for (int i = 0; i <= TUNE_STAGES; i++)
        if (isnan(trial->score)) printf("%9s", "");
        else printf("%9.4g", i < TUNE_STAGES ? trial->returns[i] : trial->score);
    printf(json_object_size(trial->changes) ? " " : "  as given");
    print_changes(trial);
    putchar('\n');
    if (isnan(trial->score)) printf("         it failed: %s\n", trial->failure.message);
    fflush(stdout);
}

static void print_heading(const Tuning *t) {
    printf("each trial trains for %g s, and is scored on %d episodes at each of these times\n%8s ",
           t->seconds, TUNE_EPISODES, "steps/s");
    for (int i = 0; i < TUNE_STAGES; i++) printf("%7.2g s", tuning_stage_end(t, i));
    printf("%9s  settings\n", "mean");
}

static void print_advice(const Tuning *t, const Trainer *model) {
    if (t->best == t->trials) {
        puts("the settings as given learnt fastest");
    } else {
        printf("these learnt fastest; add them to the command:\n ");
        print_changes(t->best);
        if (t->best->steps > model->budget)
            printf(" %s=%lld", model->algorithm->config->budget_key, (long long)t->best->steps);
        putchar('\n');
    }
    puts("that is from one seed; max_seconds=N gives each trial more time");
}

static json_t *describe(const Tuning *t) {
    json_t *trials = json_array();
    for (const TuneTrial *trial = t->trials; trial < t->trials + t->count; trial++) {
        json_t *returns = json_array();
        for (int i = 0; i < TUNE_STAGES && !isnan(trial->score); i++)
            json_array_append_new(returns, text_json_number(trial->returns[i]));
        json_array_append_new(
            trials, json_pack("{s:O, s:I, s:f, s:o, s:o, s:o}", "settings", trial->changes, "steps",
                              (json_int_t)trial->steps, "seconds", trial->seconds, "returns",
                              returns, "mean_return", text_json_number(trial->score), "failure",
                              isnan(trial->score) ? text_json_string(trial->failure.message)
                                                  : json_null()));
    }
    return json_pack("{s:s, s:o, s:O}", "device", t->device->id, "trials", trials, "best",
                     t->best->changes);
}

static bool check_flags(const Arguments *a, Error *error) {
    static const char *const others[] = {"--out",     "--resume", "--init", "--dry-run",
                                         "--profile", "--gpus",   "--seeds"};
    for (int i = 0; i < COUNT_OF(others); i++)
        if (flag_text(a, others[i]))
            return FAIL_INPUT(error,
                              "--tune cannot be combined with %s; it trains from the start on one "
                              "device, and saves nothing",
                              others[i]);
    return !launcher_is_external(a) ||
           FAIL_INPUT(error, "--tune runs in one process; start it without a launcher");
}

int train_tune(const Arguments *a, const json_t *given, Error *error) {
    const bool json = flag_text(a, "--json") != NULL;
    Trainer model = {0};
    Device device = {0};
    Tuning t = {DEFAULT_SECONDS, &interruption, json ? NULL : print_trial, .device = &device};
    bool ok = check_flags(a, error) && trainer_configure(&model, given, error) &&
              (model.algorithm->config->widen ||
               FAIL_INPUT(error, "--tune does not take %s; use `hotloop sweep`",
                          model.algorithm->name)) &&
              (json_is_null(json_object_get(model.config, "init")) ||
               FAIL_INPUT(error, "--tune trains from the start; add init=null")) &&
              cli_open_device(&device, a,
                              json_string_value(json_object_get(model.config, "device")), error);
    if (ok) {
        if (model.options.max_seconds > 0) t.seconds = model.options.max_seconds;
        cli_warn_of_env(&model.env_config);
        catch_signals(a, NULL, "this iteration");
        if (!json) print_heading(&t);
        ok = tuning_run(&t, &model, error) &&
             (t.best || interruption ||
              FAIL_RUNTIME(error, "every trial failed; the first with: %s",
                           t.trials->failure.message));
    }
    if (ok && t.best && json) print_json(describe(&t));
    else if (ok && t.best) print_advice(&t, &model);
    tuning_release(&t);
    trainer_close(&model);
    device_close(&device);
    return !ok ? (int)error->kind : interruption ? 128 + interruption : 0;
}
