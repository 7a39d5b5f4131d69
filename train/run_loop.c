// The loop that every algorithm shares. The host keeps one iteration queued behind the one that is
// running, and reads each report only then, so the device never waits for it. It lets the queue
// run dry only to evaluate, to save or to stop.
//
// All ranks have the same reports. What rests on a clock or a signal is put to their vote.
#include "base/clock.h"
#include "train/run.h"

#define SECONDS_BETWEEN_SHOWS 0.1

static const char *const shared_columns[] = {
    "time/fps",         "time/iterations",     "time/time_elapsed",     "time/total_timesteps",
    "eval/mean_reward", "eval/mean_ep_length", "time/steps_per_second", "time/frames_per_second"};

void run_name_columns(Run *run) {
    Log *log = &run->log;
    log->names[log->count++] = "mean_return";
    for (int i = 0; i < REPORT_METRICS; i++)
        if (run->trainer.metrics[i]) log->names[log->count++] = run->trainer.metrics[i];
    for (int i = 0; i < COUNT_OF(shared_columns); i++) log->names[log->count++] = shared_columns[i];
}

static void write_row(Run *run, Score score) {
    const Report *report = &run->report;
    double values[LOG_COLUMNS] = {report->mean_return}, seconds = run->status.seconds;
    int count = 1;
    for (int i = 0; i < REPORT_METRICS; i++)
        if (run->trainer.metrics[i]) values[count++] = report->metrics[i];
    double steps = (double)report->steps, frames = steps * task_frames_per_step(&run->trainer.task);
    double shared[] = {rint(steps / seconds),
                       (double)report->iterations,
                       seconds,
                       steps,
                       score.mean_return,
                       score.mean_length,
                       rint(steps / seconds),
                       rint(frames / seconds)};
    for (int i = 0; i < COUNT_OF(shared); i++) values[count++] = shared[i];
    log_write(&run->log, report->steps, seconds, values);
}

// These depend on the report's counts alone, so a resumed run keeps to them.
static bool evaluates_at(const Run *run, const Report *report) {
    const Trainer *trainer = &run->trainer;
    int64_t every = trainer->options.eval_freq, steps = report->steps;
    int64_t latest = trainer->iteration_steps ? trainer->iteration_steps : report->latest_steps;
    return every &&
           (steps / every > (steps - latest) / every || trainer_spent(trainer, report) == 1);
}

bool run_logs_at(const Run *run, const Report *report) {
    int64_t interval = run->trainer.options.log_interval;
    if (!interval)
        for (interval = 1; report->iterations > 1024 * interval;) interval *= 2;
    return report->iterations % interval == 0 || evaluates_at(run, report);
}

bool run_is_complete(const Run *run) {
    double target = run->trainer.options.target_return;
    return trainer_spent(&run->trainer, &run->report) == 1 ||
           run->evaluations.latest_return >= target ||
           (run->report.settled && run->report.mean_return >= target);
}

static bool save_results(Run *run, Error *error) {
    Trainer *trainer = &run->trainer;
    const char *folder = run->folder.text;
    // An evaluation is the better judge, since one lucky episode can top a hall of fame.
    bool unevaluated = !trainer->options.eval_freq && isnan(run->evaluations.best_return);
    return log_flush(&run->log, true, error) &&
           trainer->algorithm->save_policy(trainer, path_join(folder, FILE_POLICY).text, error) &&
           (!trainer->algorithm->save_records ||
            trainer->algorithm->save_records(trainer, folder, unevaluated, error));
}

// The policy comes first: saving it refuses weights that are not finite, and a checkpoint that says
// the run is over must not stand beside an older policy.
static bool save(Run *run, Error *error) {
    Trainer *trainer = &run->trainer;
    const char *folder = run->folder.text;
    bool leads = ranks_lead(run->ranks);
    return (!leads || save_results(run, error)) &&
           checkpoint_save(trainer, &run->evaluations, path_join(folder, FILE_CHECKPOINT).text,
                           error) &&
           (!leads || folder_write_status(folder, &run->status, NULL, error));
}

// Every rank plays it, so that none waits long, and rank 0's score counts.
static bool evaluate(Run *run, Score *score, Error *error) {
    Trainer *trainer = &run->trainer;
    if (!trainer->algorithm->evaluate(trainer, (uint64_t)trainer->options.seed, run->episodes, NULL,
                                      error))
        return false;
    queue_phase(&trainer->queue, PHASE_IDLE);
    *score = score_episodes(run->episodes, trainer->purpose.episodes);
    if (!ranks_share(run->ranks, score, sizeof *score, "the broadcast of an evaluation", error))
        return false;
    run->evaluations.latest_return = score->mean_return;
    // Of equal scores, the later policy has trained for longer.
    if (score->mean_return < run->evaluations.best_return || isnan(score->mean_return)) return true;
    run->evaluations.best_return = score->mean_return;
    return !ranks_lead(run->ranks) ||
           trainer->algorithm->save_policy(trainer, path_join(run->folder.text, FILE_BEST).text,
                                           error);
}

typedef struct {
    Run *run;
    const RunHooks *hooks;
    int64_t posted, read; // iterations of this command
    double began, origin; // the clock at this command's first step, and at the run's
    double saved, shown;
} Loop;

// `pausing` means that no iteration follows this one.
static bool read_report(Loop *loop, bool pausing, Error *error) {
    Run *run = loop->run;
    Trainer *trainer = &run->trainer;
    const Report *report = mailbox_read(&run->mailboxes[loop->read++ % 2], &trainer->queue, error);
    if (!report) return false;
    if (report->fault) return trainer->algorithm->explain(trainer, report, error);
    run->report = *report;
    Score score = {NAN, NAN, NAN};
    if (evaluates_at(run, report) && !evaluate(run, &score, error)) return false;

    int64_t stop_after = trainer->options.stop_after;
    pausing |= stop_after && report->steps >= stop_after;
    RunState state = run_is_complete(run) ? RUN_FINISHED : pausing ? RUN_STOPPED : RUN_RUNNING;
    run->status =
        (Status){state, report->steps, clock_seconds() - loop->origin, report->mean_return};
    if (!ranks_lead(run->ranks) || (state == RUN_RUNNING && !run_logs_at(run, report))) return true;
    write_row(run, score);
    if (loop->hooks->row) loop->hooks->row(loop->hooks->context, run);
    return true;
}

// Whether the iteration that was queued last must be seen before another follows it.
static bool may_be_last(const Run *run) {
    const Trainer *trainer = &run->trainer;
    const RunOptions *options = &trainer->options;
    Report next = {run->report.steps + trainer->iteration_steps,
                   .iterations = run->report.iterations + 1};
    if (trainer_spent(trainer, &next) == 1 || !isnan(options->target_return)) return true;
    if (!trainer->iteration_steps) return options->stop_after || options->eval_freq;
    return (options->stop_after && next.steps >= options->stop_after) || evaluates_at(run, &next);
}

// Above `pause` stands the number of a signal, which is also a reason to pause.
static bool decide(Loop *loop, double now, bool *pausing, bool *saving, Error *error) {
    Run *run = loop->run;
    const RunOptions *options = &run->trainer.options;
    const int64_t pause = 1, interval = run->trainer.checkpoint_interval;
    int signal = loop->hooks->interrupted ? *loop->hooks->interrupted : 0;
    int64_t votes[RANK_VOTES] = {signal ? pause + signal
                                        : now - loop->began >= options->max_seconds,
                                 now - loop->saved >= options->checkpoint_seconds ||
                                     (interval && run->report.iterations % interval == 0)};
    if (!ranks_vote(run->ranks, votes, "the vote on saving and stopping", error)) return false;
    run->interruption = (int)MAX(votes[0] - pause, 0);
    *pausing = votes[0] >= pause;
    *saving = votes[1];
    return true;
}

static bool advance(Loop *loop, Error *error) {
    Run *run = loop->run;
    Trainer *trainer = &run->trainer;
    trainer->algorithm->iterate(trainer);
    mailbox_post(&run->mailboxes[loop->posted++ % 2], &trainer->queue, trainer->report);
    if (loop->posted - loop->read == 2 && !read_report(loop, false, error)) return false;

    double now = clock_seconds();
    bool pausing, saving;
    if (!decide(loop, now, &pausing, &saving, error)) return false;
    if ((pausing || saving || may_be_last(run) || !trainer->queue.device->is_gpu) &&
        !read_report(loop, pausing, error))
        return false;
    if (saving || run->status.state != RUN_RUNNING) {
        if (!save(run, error)) return false;
        loop->saved = clock_seconds();
    }
    if (!ranks_lead(run->ranks) || now - loop->shown < SECONDS_BETWEEN_SHOWS) return true;
    loop->shown = now;
    if (loop->hooks->show) loop->hooks->show(loop->hooks->context, run);
    return log_flush(&run->log, false, error);
}

bool run_train(Run *run, const RunHooks *hooks, Error *error) {
    if (run->untouched) return true;
    if (run_is_complete(run)) run->status.state = RUN_FINISHED;
    bool ok = save(run, error);
    profile_begin(&run->trainer);
    double now = clock_seconds();
    Loop loop = {run, hooks, 0, 0, now, now - run->status.seconds, now, now};
    while ((ok = ranks_agree(run->ranks, ok, "the end of an iteration", error)) &&
           run->status.state == RUN_RUNNING)
        ok = advance(&loop, error);
    if (ok)
        return !run->profiles || !ranks_lead(run->ranks) ||
               profile_save(&run->profile, &run->trainer, run->folder.text, error);

    run->status.state = RUN_FAILED;
    error->kind = ERROR_RUNTIME;
    Error ignored;
    if (ranks_lead(run->ranks))
        folder_write_status(run->folder.text, &run->status, error->message, &ignored);
    return false;
}
