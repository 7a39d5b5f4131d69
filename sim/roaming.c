#include "sim/roaming.h"

bool roaming_open(Roaming *r, Device *device, const char *id, const json_t *options, int64_t envs,
                  int32_t steps, Error *error) {
    if (!task_open(&r->task, id, options, "", error) || !queue_open(&r->queue, device, error))
        return false;
    if (!r->task.environment->roam)
        return FAIL_INPUT(error, "%s has teams, phases, byte observations or a large state", id);
    double samples = (double)envs * steps;
    sim_plan(&r->sim, &r->task, envs, &r->memory);
    MEMORY_ADD(&r->memory, r->args.views, samples * view_stride(&r->task.view));
    MEMORY_ADD(&r->memory, r->args.rewards, samples);
    MEMORY_ADD(&r->memory, r->args.ends, samples);
    if (!memory_commit(&r->memory, &r->queue, error) || !sim_open(&r->sim, &r->queue, error))
        return false;
    sim_start(&r->sim, &r->queue, 0, 0);
    r->args.batch = r->sim.batch;
    r->args.space = r->task.spec.actions;
    r->args.steps = steps;
    return queue_wait(&r->queue, error);
}

void roaming_play(Roaming *r) {
    queue_launch(&r->queue, r->task.environment->roam,
                 grid_items(r->args.batch.count, 30 * (int64_t)r->args.steps), &r->args);
}

void roaming_close(Roaming *r) {
    memory_release(&r->memory);
    queue_close(&r->queue);
    task_close(&r->task);
}
