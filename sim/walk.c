#include "sim/walk.h"

#include <stdlib.h>
#include <string.h>

enum { LEAST_MARGIN = 64, MOST_MARGIN = 4096 }; // words

static void add_margins(Walk *w) {
    ViewLayout *view = &w->task.view;
    const HlActionSpace *space = &w->task.spec.actions;
    int32_t words = view->mask ? view->mask : view->words;
    int32_t margin = MIN(LEAST_MARGIN + words, MOST_MARGIN);
    w->observed_bytes = view->inputs * (view->bytes ? 1 : 4);
    for (int32_t j = 0; view->mask && j < space->count; j++) w->mask_bytes += space->choices[j];
    view->words += view->mask ? 2 * margin : margin;
    if (view->mask) view->mask += margin;
}

bool walk_open(Walk *w, const Task *task, Device *device, int64_t envs, Error *error) {
    w->task = *task;
    w->envs = envs;
    add_margins(w);
    w->views = malloc((size_t)envs * walk_row_bytes(w));
    w->actions = calloc((size_t)envs * task->spec.actions.count, sizeof *w->actions);
    w->outcomes = calloc((size_t)envs, sizeof *w->outcomes);
    if (!w->views || !w->actions || !w->outcomes) return FAIL_RUNTIME(error, "out of memory");
    sim_plan(&w->sim, &w->task, envs, &w->memory);
    MEMORY_ADD(&w->memory, w->rows, (envs + 1) * view_stride(&w->task.view))->zeroed = true;
    if (task->environment->draw) sim_plan_picture(&w->sim, &w->memory);
    MEMORY_ADD(&w->memory, w->sim.batch.statistics,
               STATISTIC_STRIPES * task->environment->statistic_count)
        ->zeroed = true;
    if (!queue_open(&w->queue, device, error) || !memory_commit(&w->memory, &w->queue, error) ||
        !sim_open(&w->sim, &w->queue, error))
        return false;
    w->sim.batch.views = w->rows + view_stride(&w->task.view);
    sim_start(&w->sim, &w->queue, 0, 0);
    return walk_look(w, 0, error);
}

void walk_close(Walk *w) {
    Error ignored;
    if (w->queue.device) queue_wait(&w->queue, &ignored);
    memory_release(&w->memory);
    queue_close(&w->queue);
    free(w->views);
    free(w->actions);
    free(w->outcomes);
}

bool walk_look(Walk *w, uint8_t filling, Error *error) {
    size_t bytes = (size_t)w->envs * walk_row_bytes(w);
    memset(w->views, filling, bytes);
    if (!queue_upload(&w->queue, w->sim.batch.views, w->views, bytes, error)) return false;
    sim_observe(&w->sim, &w->queue);
    return queue_download(&w->queue, w->views, w->sim.batch.views, bytes, error);
}

static int32_t choose(HlRng *rng, const uint8_t *legal, int32_t choices) {
    if (!legal) return hl_rng_below(rng, choices);
    int32_t chosen = -1;
    for (int32_t i = 0, seen = 0; i < choices; i++)
        if (legal[i] && hl_rng_below(rng, ++seen) == 0) chosen = i;
    return chosen;
}

// Some environments hold each draw for many steps, and so reach places that dithering never would.
// A third of their values lie on the bounds, as a policy's clipped ones do.
int64_t walk_choose(Walk *w) {
    const HlActionSpace *space = &w->task.spec.actions;
    for (int64_t env = 0; env < w->envs; env++) {
        HlRng rng = hl_rng(0, RANDOM_ACTION, (uint64_t)env, (uint64_t)w->steps >> env % 4 * 2);
        const uint8_t *legal = view_mask(&w->task.view, walk_view(w, env));
        HlAction *action = w->actions + env * space->count;
        for (int32_t j = 0; j < space->count; j++) {
            if (space->kind == HL_CONTINUOUS) {
                float low = fmaxf(space->low[j], -1e6f), high = fminf(space->high[j], 1e6f);
                action[j].value =
                    hl_clamp(low + (high - low) * hl_rng_uniform(&rng, -0.25f, 1.25f), low, high);
                continue;
            }
            if ((action[j].choice = choose(&rng, legal, space->choices[j])) < 0) return env;
            if (legal) legal += space->choices[j];
        }
    }
    return -1;
}

bool walk_step(Walk *w, const HlAction *actions, Error *error) {
    const Batch *batch = &w->sim.batch;
    w->steps++;
    if (!queue_upload(&w->queue, batch->actions, actions,
                      sizeof *actions * (size_t)(w->envs * batch->components), error))
        return false;
    sim_step(&w->sim, &w->queue);
    return queue_download(&w->queue, w->outcomes, batch->outcomes,
                          sizeof(Outcome) * (size_t)w->envs, error);
}

void walk_restart(Walk *w) { sim_restart(&w->sim, &w->queue); }

uint8_t *walk_fetch_slots(Walk *w, Error *error) {
    size_t bytes = (size_t)w->envs * w->task.environment->slot_size;
    uint8_t *slots = malloc(bytes);
    if (!slots) error_set(error, ERROR_RUNTIME, "out of memory");
    else if (queue_download(&w->queue, slots, w->sim.batch.slots, bytes, error)) return slots;
    free(slots);
    return NULL;
}

bool walk_reset_from(Walk *w, uint8_t *slots, Error *error) {
    const Environment *e = w->task.environment;
    const Batch *batch = &w->sim.batch;
    for (int64_t env = 0; env < w->envs; env++) {
        memset(slots + (size_t)env * e->slot_size + e->state_size, 0, e->slot_size - e->state_size);
        w->outcomes[env].end = END_TERMINAL;
    }
    if (!queue_upload(&w->queue, batch->slots, slots, (size_t)w->envs * e->slot_size, error) ||
        !queue_upload(&w->queue, batch->outcomes, w->outcomes, sizeof(Outcome) * (size_t)w->envs,
                      error))
        return false;
    w->steps = 0;
    walk_restart(w);
    return walk_look(w, 0, error);
}
