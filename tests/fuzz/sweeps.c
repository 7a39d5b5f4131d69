// A sweep's search space, and its journal.
#include <stdlib.h>

#include "tests/fuzz/targets.h"
#include "train/config/settings.h"
#include "train/sweep/pruner.h"
#include "train/sweep/results.h"
#include "train/sweep/sampler.h"

enum { TRIALS = SAMPLER_STARTUP + 2 };

static const TextExample searches[] = {
    {NULL, "env: CartPole-v1\nn_steps: 32\nsearch:\n  learning_rate: {log: [1e-5, 1e-2]}\n"
           "  gae_lambda: {linear: [0.8, 1]}\n  n_epochs: {integer: [1, 10]}\n"
           "  batch_size: {log_integer: [4, 32]}\n  policy_kwargs:\n"
           "    net_arch: {choice: [[8, 8], [4]]}\n  normalize.norm_obs: [true, false]\n"
           "sweep: {trials: 12, seeds: 2, stages: 2, parallel: 3, pruner: median}\n"},
    {NULL, "{\"environment\": [\"CartPole-v0\", \"Acrobot-v1\"], \"number_generations\": 2,\n"
           "\"optimizer\": [{\"type\": \"MU_ES\", \"mu\": [2, 3], \"mutpb\": [0.5]},\n"
           "  {\"type\": \"CMA_ES\", \"sigma\": [0.5, 1]}],\n\"novelty\": [],\n"
           "\"brain\": {\"type\": \"FeedForward\", \"hidden_layers\": [[4], [2, 2]]}}\n"},
    {NULL, "algo: impala\nenv: CartPole-v1\nsearch:\n  entropy_cost: {uniform: [0, 0.1]}\n"
           "  num_actors: {int: [2, 8]}\n  network: [shallow, deep]\nsweep: {stages: 0}\n"}};

bool search_examples(Corpus *corpus, Device *cpu, Error *error) {
    static const char *const words[] = {"log", "linear", "integer", "log_integer", "choice"};
    (void)cpu;
    corpus_add_keys(corpus);
    corpus_add_words(corpus, words, COUNT_OF(words));
    return corpus_add_texts(corpus, searches, COUNT_OF(searches), error);
}

// Runs the trials that are left, with made-up scores in place of training.
static bool play_trials(Study *study, int32_t count, Error *error) {
    const SweepPlan *plan = study->plan;
    Observation seen[TRIALS];
    for (int32_t i = 0; i < count; i++) {
        const Trial *trial = &study->trials[i];
        double point[SPACE_MAX_DIMENSIONS];
        bool ok = trial->point || (sampler_suggest(&plan->space, seen, i, 0, i, point, error) &&
                                   study_start_trial(study, i, point, error));
        if (ok && trial->state == TRIAL_RUNNING) {
            char failure[] = "it \"diverged\"";
            Trial ending = {i == 1 ? TRIAL_FAILED : TRIAL_COMPLETE, .stages = study_stages(study),
                            .score = i % 5, .failure = i == 1 ? failure : NULL};
            for (int32_t run = 0; ok && run < plan->options.seeds; run++)
                ok = study_score_trial(study, i, run, ending.stages, ending.score, error);
            ok = ok && study_end_trial(study, i, &ending, error);
        }
        if (!ok) return false;
        seen[i] = (Observation){trial->point, trial->stages, trial->score};
    }
    return true;
}

// Releases `given`, which may be NULL after a failure.
static bool run_study(json_t *given, const char *folder, int32_t trials, Error *error) {
    SweepPlan plan = {0};
    Study study = {0};
    Pruner pruner;
    bool ok = given && sweep_plan(&plan, given, error) &&
              study_open(&study, &plan, folder, 2, error) && play_trials(&study, trials, error) &&
              pruner_fit(&pruner, &study, study.count, error) && results_save(&study, error);
    study_close(&study);
    sweep_plan_release(&plan);
    json_decref(given);
    return ok;
}

bool search_try(const Case *c, Error *error) {
    folder_remove("study");
    return folder_create("study", error) &&
           run_study(settings_load(c->path, (Assignments){0}, error), "study", TRIALS, error);
}

bool journal_examples(Corpus *corpus, Device *cpu, Error *error) {
    static const char *const words[] = {"running", "pruned", "waiting", " (cut short)\n"};
    (void)cpu;
    corpus_add_words(corpus, words, COUNT_OF(words));
    for (const TextExample *e = searches; e < searches + COUNT_OF(searches); e++) {
        remove(FILE_JOURNAL);
        if (!run_study(parse_setting(e->text, error), ".", SAMPLER_STARTUP, error) ||
            !corpus_add_file(corpus, e->text, FILE_JOURNAL, error))
            return false;
    }
    return true;
}

// The study goes on in a copy, which it appends to.
bool journal_try(const Case *c, Error *error) {
    size_t size;
    char *bytes = file_read(c->path, INPUT_BYTES, &size, error);
    bool ok = bytes && folder_create("study", error) &&
              file_replace("study/" FILE_JOURNAL, bytes, size, false, error) &&
              run_study(parse_setting(c->setting, error), "study", TRIALS, error);
    free(bytes);
    return ok;
}
