#include "train/run/profile.h"

#include <stdlib.h>

#include "base/text.h"
#include "train/run/folder.h"

Profile profile_summarise(const PhaseTimer *timers, bool overlapping) {
    Profile p = {.bottleneck = PHASE_IDLE};
    uint64_t busy[QUEUE_TIMERS] = {0};
    for (int queue = 0; queue < QUEUE_TIMERS; queue++)
        for (int phase = PHASE_FIRST_BUSY; phase < PHASES; phase++) {
            busy[queue] += timers[queue].totals[phase];
            p.phases[phase] += 1e-9 * (double)timers[queue].totals[phase];
        }
    // The first queue waits for all the work of the second, so the device is idle when it is.
    const uint64_t *first = timers[0].totals;
    p.phases[PHASE_IDLE] = 1e-9 * (double)first[PHASE_IDLE];
    p.seconds = 1e-9 * (double)(busy[0] + first[PHASE_IDLE] + first[PHASE_WAITING]);

    const PhaseTimer *busier = &timers[busy[1] > busy[0]];
    double most = p.phases[PHASE_IDLE];
    for (int phase = PHASE_FIRST_BUSY; phase < PHASES; phase++) {
        double seconds = overlapping ? 1e-9 * (double)busier->totals[phase] : p.phases[phase];
        if (seconds > most) most = seconds, p.bottleneck = (Phase)phase;
    }
    return p;
}

const char *profile_advice(const Trainer *trainer, Phase phase) {
    if (phase == PHASE_IDLE)
        return trainer->options.graphs
                   ? "the device waits for the host; raise checkpoint_seconds and eval_freq, leave "
                     "target_return null, or give an iteration more work"
                   : "the device waits for the host; set graphs=true";
    if (phase == PHASE_DRAWING)
        return "fewer pixels are quicker: see width, height or screen_size in env_kwargs";
    if (phase == PHASE_PREPROCESSING)
        return "smaller observations are quicker: see env_kwargs.preprocess and frame_stack";
    return trainer->algorithm->diagnostics->advice[phase];
}

json_t *profile_describe(const Profile *p, const Trainer *trainer) {
    json_t *shares = json_object();
    for (int phase = 0; phase < PHASES; phase++)
        if (phase != PHASE_WAITING)
            json_object_set_new(shares, phase_names[phase],
                                text_json_number(p->phases[phase] / p->seconds));
    return json_pack("{s:f, s:o, s:s, s:s}", "seconds", p->seconds, "shares", shares, "bottleneck",
                     phase_names[p->bottleneck], "advice", profile_advice(trainer, p->bottleneck));
}

// Chrome's trace events, in microseconds. Each queue is a thread, and its idle time a gap.
static void add_events(json_t *events, const PhaseTimer *timer, int thread, const char *name,
                       uint64_t origin) {
    if (!timer->count) return;
    json_array_append_new(events,
                          json_pack("{s:s, s:s, s:i, s:i, s:{s:s}}", "ph", "M", "name",
                                    "thread_name", "pid", 1, "tid", thread, "args", "name", name));
    const PhaseMark *end = timer->marks + MIN(timer->count, TIMER_MARKS) - 1;
    for (const PhaseMark *mark = timer->marks; mark < end; mark++)
        if (mark->phase != PHASE_IDLE)
            json_array_append_new(
                events, json_pack("{s:s, s:s, s:i, s:i, s:f, s:f}", "ph", "X", "name",
                                  phase_names[mark->phase], "pid", 1, "tid", thread, "ts",
                                  1e-3 * (double)(mark->nanoseconds - origin), "dur",
                                  1e-3 * (double)(mark[1].nanoseconds - mark->nanoseconds)));
}

static bool save_timeline(const PhaseTimer *timers, const char *path, Error *error) {
    json_t *events = json_array(), *trace = json_pack("{s:o}", "traceEvents", events);
    uint64_t origin = timers[0].marks[0].nanoseconds;
    add_events(events, &timers[0], 1, timers[1].count ? "learner" : "trainer", origin);
    add_events(events, &timers[1], 2, "actors", origin);
    bool ok = file_replace_json(path, trace, false, error);
    json_decref(trace);
    return ok;
}

void profile_begin(Trainer *trainer) {
    queue_phase(&trainer->queue, PHASE_IDLE);
    if (trainer->queue.timer)
        queue_zero(&trainer->queue, trainer->queue.timer, QUEUE_TIMERS * sizeof(PhaseTimer));
}

bool profile_save(Profile *p, Trainer *trainer, const char *folder, Error *error) {
    Queue *queue = &trainer->queue;
    PhaseTimer *timers = malloc(QUEUE_TIMERS * sizeof *timers);
    if (!timers) return FAIL_RUNTIME(error, "out of memory");
    bool ok = queue_download(queue, timers, queue->timer, QUEUE_TIMERS * sizeof *timers, error);
    if (ok) *p = profile_summarise(timers, queue->device->is_gpu);
    // A run that had nothing left to do keeps its earlier profile.
    if (ok && folder && p->seconds > 0) {
        json_t *summary = profile_describe(p, trainer);
        ok = file_replace_json(path_join(folder, FILE_PROFILE).text, summary, false, error) &&
             save_timeline(timers, path_join(folder, FILE_TIMELINE).text, error);
        json_decref(summary);
    }
    free(timers);
    return ok;
}
