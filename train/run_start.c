// Everything before a run's first step. Bad input is found before the folder is touched.
#include <stdlib.h>
#include <unistd.h>

#include "train/run.h"
#include "train/settings.h"

// Each ends with NULL. The algorithm's budget may change on --resume too.
#define PAUSING_KEYS "stop_after", "max_seconds", "checkpoint_seconds", "verbose", "device"
#define RESUMING_KEYS PAUSING_KEYS, "target_return", "eval_freq", "n_eval_episodes", "log_interval"

// The saved configuration is resolved again, which fills in any key that is newer than it.
static bool check_same_run(Run *run, RunMode mode, Error *error) {
    json_t *saved = folder_read_config(run->folder.text, error);
    if (!saved) return false;
    Trainer *before = calloc(1, sizeof *before);
    bool ok = before ? trainer_configure(before, saved, error) ||
                           FAIL_WITHIN(error, "%s", path_join(run->folder.text, FILE_CONFIG).text)
                     : FAIL_RUNTIME(error, "out of memory");
    const char *const pausing[] = {PAUSING_KEYS, NULL};
    const char *const resuming[] = {RESUMING_KEYS, run->trainer.algorithm->budget_key, NULL};
    Error difference;
    if (ok && !settings_compare(before->config, run->trainer.config,
                                mode == RUN_RESUME ? resuming : pausing, &difference))
        ok =
            FAIL_INPUT(error, "the configuration of %s has changed: %s; %s", run->folder.text,
                       difference.message,
                       mode == RUN_RESUME
                           ? "only the budget, stopping, saving and evaluation keys may change, so "
                             "start a new run from this one with --init"
                           : "choose another --out, or change the budget with --resume");
    if (before) trainer_close(before);
    free(before);
    json_decref(saved);
    return ok;
}

static bool claim(Run *run, RunMode mode, Error *error) {
    run->lock = folder_lock(run->folder.text, error) + 1;
    if (!run->lock) return false;
    const char *file = folder_run_file(run->folder.text);
    run->resumes = file != NULL;
    if (file && mode == RUN_NEW)
        return FAIL_INPUT(
            error,
            "%s already holds a run (%s); go on with it by --continue or --resume, or "
            "choose another --out",
            run->folder.text, file);
    return !file || check_same_run(run, mode, error);
}

bool run_configure(Run *run, const json_t *given, const char *folder, RunMode mode, Error *error) {
    if (!trainer_configure(&run->trainer, given, error)) return false;
    if (!folder) return true;
    if (!folder[0] || snprintf(run->folder.text, sizeof run->folder.text, "%s", folder) >= PATH_MAX)
        return FAIL_INPUT(error, "the folder's name is empty or too long");
    return !folder_exists(folder) || claim(run, mode, error);
}

bool run_plan(Run *run, Device *device, Error *error) {
    const RunOptions *options = &run->trainer.options;
    Purpose purpose = {.trains = true,
                       .episodes = options->eval_freq ? options->n_eval_episodes : 0};
    return trainer_plan(&run->trainer, device, purpose, error);
}

static bool load_initial_policy(Trainer *trainer, const char *source, Error *error) {
    Path path;
    bool found = folder_exists(source) ? folder_find_policy(&path, source, "last", error)
                                       : folder_find_policy(&path, "", source, error);
    return (found && trainer->algorithm->load_policy(trainer, path.text, error)) ||
           FAIL_WITHIN(error, "--init");
}

static bool restore(Run *run, Error *error) {
    Trainer *trainer = &run->trainer;
    Path checkpoint = path_join(run->folder.text, FILE_CHECKPOINT);
    const char *init = json_string_value(json_object_get(trainer->config, "init"));
    run->evaluations = (Evaluations){NAN, NAN};
    if (run->resumes && file_exists(checkpoint.text)) {
        if (!checkpoint_load(trainer, &run->evaluations, checkpoint.text, error)) return false;
    } else if (init && !load_initial_policy(trainer, init, error)) {
        return false;
    }
    trainer->algorithm->refresh(trainer);
    if (!trainer_read_report(trainer, &run->report, error)) return false;
    run->status = (Status){RUN_RUNNING, run->report.steps, 0, run->report.mean_return};
    run_name_columns(run);
    return !run->resumes ||
           log_survey(&run->log, run->folder.text, run->report.steps, &run->status.seconds, error);
}

static bool prepare_host(Run *run, Error *error) {
    Trainer *trainer = &run->trainer;
    run->episodes = calloc((size_t)trainer->purpose.episodes + 1, sizeof *run->episodes);
    if (!run->episodes) return FAIL_RUNTIME(error, "out of memory");
    return mailbox_open(&run->mailboxes[0], &trainer->queue, sizeof(Report), error) &&
           mailbox_open(&run->mailboxes[1], &trainer->queue, sizeof(Report), error);
}

static bool create_folder(Run *run, Error *error) {
    const char *env = run->trainer.task.registration->id;
    if (run->folder.text[0] ? folder_create(run->folder.text, error)
                            : folder_create_fresh(&run->folder, env, error))
        return claim(run, RUN_NEW, error);
    error->kind = ERROR_INPUT;
    return false;
}

bool run_start(Run *run, Error *error) {
    Trainer *trainer = &run->trainer;
    if (!trainer_start(trainer, error) || !prepare_host(run, error) || !restore(run, error) ||
        (!run->lock && !create_folder(run, error)))
        return false;
    int64_t steps = run->report.steps;
    bool complete = run_is_complete(run);
    run->untouched = complete && folder_is_finished(run->folder.text, steps) &&
                     file_exists(path_join(run->folder.text, FILE_POLICY).text);
    if (run->untouched) return true;

    if (trainer->options.stop_after && trainer->options.stop_after <= steps) {
        trainer->options.stop_after = 0;
        json_object_set_new(trainer->config, "stop_after", json_null());
    }
    // A pause writes a row that an unbroken run may not have.
    int64_t kept = complete || run_logs_at(run, steps) ? steps : steps - 1;
    return file_replace_json(path_join(run->folder.text, FILE_CONFIG).text, trainer->config, true,
                             error) &&
           log_open(&run->log, run->folder.text, kept, error) && run_save(run, error);
}

void run_close(Run *run) {
    Error ignored;
    if (run->trainer.queue.device) queue_wait(&run->trainer.queue, &ignored);
    for (int i = 0; i < 2; i++) mailbox_close(&run->mailboxes[i], &run->trainer.queue);
    log_close(&run->log);
    trainer_close(&run->trainer);
    free(run->episodes);
    if (run->lock) close(run->lock - 1);
}
