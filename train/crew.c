#include "train/crew.h"

#include <stdlib.h>

static void queue_iteration(Run *run) {
    Trainer *trainer = &run->trainer;
    trainer->algorithm->iterate(trainer);
    report_post_launch(&trainer->queue, grid_items(sizeof(Report) / 8, 1),
                       &(ReportPost){run->mailboxes[0].host, trainer->report});
}

bool crew_tape(Run *run, Tape **tape, Error *error) {
    Queue *queue = &run->trainer.queue;
    *tape = NULL;
    if (!run->trainer.shares) return true;
    if (!(*tape = queue->tape = calloc(1, sizeof **tape)))
        return FAIL_RUNTIME(error, "out of memory");
    queue_iteration(run);
    tape_end_passage(queue, 1);
    queue->tape = NULL;
    return queue_wait(queue, error);
}

bool crew_accepts(const Crew *crew, const Run *run, const Tape *tape) {
    if (!tape || !crew->tapes[0]) return false;
    const Trainer *first = &crew->runs[0]->trainer, *next = &run->trainer;
    return !next->queue.device->is_gpu ||
           (tapes_match(crew->tapes[0], tape) && task_same_code(&first->task, &next->task));
}

static void disband(Crew *crew) {
    if (crew->convoy) convoy_close(crew->convoy);
    free(crew->convoy);
    crew->convoy = NULL;
}

bool crew_add(Crew *crew, Run *run, Tape *tape, Error *error) {
    size_t bytes = sizeof(void *) * ((size_t)crew->count + 1);
    disband(crew);
    Run **runs = realloc(crew->runs, bytes);
    if (runs) crew->runs = runs;
    Tape **tapes = realloc(crew->tapes, bytes);
    if (tapes) crew->tapes = tapes;
    if (!runs || !tapes) return free(tape), FAIL_RUNTIME(error, "out of memory");
    runs[crew->count] = run;
    tapes[crew->count++] = tape;
    return true;
}

void crew_remove(Crew *crew, int32_t index) {
    disband(crew);
    free(crew->tapes[index]);
    crew->count--;
    crew->runs[index] = crew->runs[crew->count];
    crew->tapes[index] = crew->tapes[crew->count];
}

void crew_close(Crew *crew) {
    while (crew->count) crew_remove(crew, 0);
    free(crew->runs);
    free(crew->tapes);
    *crew = (Crew){0};
}

bool crew_fly(Crew *crew, Error *error) {
    Trainer *first = &crew->runs[0]->trainer;
    if (crew->tapes[0] && !crew->convoy) {
        if (!(crew->convoy = calloc(1, sizeof *crew->convoy)))
            return FAIL_RUNTIME(error, "out of memory");
        if (!convoy_open(crew->convoy, first->queue.device, first->options.graphs,
                         (const Tape *const *)crew->tapes, crew->count, error))
            return false;
    }
    if (crew->convoy) convoy_run(crew->convoy);
    else queue_iteration(crew->runs[0]);
    crew->flying = true;
    return true;
}

static Queue *queue_of(Crew *crew) {
    return crew->convoy ? &crew->convoy->queue : &crew->runs[0]->trainer.queue;
}

bool crew_has_landed(Crew *crew) { return queue_is_done(queue_of(crew)); }

bool crew_land(Crew *crew, Error *error) {
    crew->flying = false;
    // A run's own failure is left in its queue.
    return queue_wait(queue_of(crew), error) || error->diverged;
}
