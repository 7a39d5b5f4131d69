#include "sim/roaming.h"

#include "kernels/rl/random_actions.h"

static void step_through_batch(void *context, Queue *queue) {
    const Roaming *r = context;
    random_actions_launch(queue, grid_items(r->sim.batch.count, 10),
                          &(RandomActions){r->sim.batch, r->args.space, r->clocks});
    sim_step(&r->sim, queue);
    sim_restart(&r->sim, queue);
}

bool roaming_open(Roaming *r, Device *device, const char *id, const json_t *options, int64_t envs,
                  int32_t steps, Error *error) {
    if (!task_open(&r->task, id, options, "", error) || !queue_open(&r->queue, device, error))
        return false;
    bool light = r->task.environment->roam != NULL;
    double samples = light ? (double)envs * steps : 0;
    MEMORY_ADD(&r->memory, r->clocks, light ? 0 : envs)->zeroed = true;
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
    if (!light) graph_record(&r->graph, &r->queue, steps, step_through_batch, r);
    return queue_wait(&r->queue, error);
}

void roaming_play(Roaming *r) {
    if (r->graph.body) graph_run(&r->graph, &r->queue);
    else
        queue_launch(&r->queue, r->task.environment->roam,
                     grid_items(r->args.batch.count, 30 * (int64_t)r->args.steps), &r->args);
}

void roaming_close(Roaming *r) {
    graph_close(&r->graph, &r->queue);
    memory_release(&r->memory);
    queue_close(&r->queue);
    task_close(&r->task);
}
