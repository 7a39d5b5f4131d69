#include "sim/sim.h"

#include <stdlib.h>
#include <string.h>

#include "sim/user/user.h"

// The n'th table among the options at `fields`, or NULL.
static HlTable *find_table(const Task *task, void *fields, int n) {
    for (const HlOption *row = task->environment->options; row->name; row++)
        if (row->type == HL_OPTION_TABLE && n-- == 0)
            return (HlTable *)((char *)fields + row->offset);
    return NULL;
}

Buffer *sim_plan(Sim *sim, const Task *task, int64_t count, Memory *memory) {
    *sim = (Sim){.task = task,
                 .batch = {.count = count,
                           .time_limit = task->spec.time_limit,
                           .components = task->spec.actions.count,
                           .view = task->view}};
    Batch *batch = &sim->batch;
    MEMORY_ADD(memory, sim->options, task->environment->options_size);
    const HlTable *table;
    for (int n = 0; n < SIM_MAX_TABLES && (table = find_table(task, task->options, n)); n++)
        MEMORY_ADD(memory, sim->tables[n], table->count)->initial = table->values;
    Buffer *views = MEMORY_ADD(memory, batch->views, count * view_stride(&task->view));
    views->zeroed = true;
    if (task->stack.depth) {
        sim->stacks = views;
        MEMORY_ADD(memory, sim->frames, count * view_stride(&task->stack.frame))->zeroed = true;
    }
    MEMORY_ADD(memory, batch->actions, count * batch->components);
    MEMORY_ADD(memory, batch->outcomes, count);
    if (task->preprocessing) wrappers_plan(&sim->wrappers, task->preprocessing, count, memory);
    const Family *family = task->registration->family;
    if (family && family->plan) family->plan(sim, memory);
    return memory_add(memory, &batch->slots, (double)count * (double)task->environment->slot_size);
}

// An earlier batch's depot is found by its first buffer, whose slot is the depot's first field.
void sim_plan_depot(Sim *sim, const void *given, size_t given_bytes, size_t made_bytes,
                    Memory *memory) {
    for (int i = 0; i < memory->count; i++)
        if (memory->buffers[i].initial == given) sim->depot = memory->buffers[i].slot;
    if (sim->depot) return;
    sim->depot = &sim->own_depot;
    memory_add(memory, &sim->depot->given, (double)given_bytes)->initial = given;
    memory_add(memory, &sim->depot->made, (double)made_bytes);
}

void sim_plan_picture(Sim *sim, Memory *memory) {
    const HlSpec *spec = &sim->task->spec;
    MEMORY_ADD(memory, sim->picture, 3.0 * spec->picture_width * spec->picture_height);
}

// False if there are none.
static bool call_wrappers(const Sim *sim, Queue *queue, WrappingCall call) {
    if (!sim->task->preprocessing) return false;
    wrappers_call(&sim->wrappers, queue, &sim->batch, call, sim->picture != NULL);
    return true;
}

// The device's copy of the options points at the device's tables.
bool sim_open(Sim *sim, Queue *queue, Error *error) {
    const Task *task = sim->task;
    if (task->user) queue->user_file = user_source(task->user)->path;
    if (find_table(task, task->options, SIM_MAX_TABLES))
        return FAIL_INPUT(error, "%s has more than %d tables", task->registration->id,
                          SIM_MAX_TABLES);
    const Environment *e = task->environment;
    if (sim->batch.count &&
        ((e->kernels.start && !task_prepare(task, queue->device, e->kernels.start, error)) ||
         (task->preprocessing && !task_prepare(task, queue->device, e->wrapped.play, error))))
        return false;
    size_t size = task->environment->options_size;
    void *options = malloc(MAX(size, 1));
    if (!options) return FAIL_RUNTIME(error, "out of memory");
    memcpy(options, task->options, size);
    HlTable *table;
    for (int n = 0; n < SIM_MAX_TABLES && (table = find_table(task, options, n)); n++)
        table->values = sim->tables[n];
    const Family *family = task->registration->family;
    if (family && family->furnish) family->furnish(sim, options, queue);
    sim->batch.options = sim->options;
    bool ok = queue_upload(queue, sim->options, options, size, error);
    free(options);
    if (ok && e->wrapped.fixed_start) call_wrappers(sim, queue, CALL_CACHE);
    return ok;
}

static void launch(const Sim *sim, Queue *queue, const Kernel *kernel, int32_t phase) {
    const BatchKernels *kernels = &sim->task->environment->kernels;
    Batch batch = sim->batch;
    batch.phase = phase;
    if (sim->frames) batch.view = sim->task->stack.frame, batch.views = sim->frames;
    int64_t cost = 10 + batch.view.words;
    bool draws = kernel == kernels->observe && batch.view.bytes;
    queue_phase(queue, draws ? PHASE_DRAWING : PHASE_SIMULATION);
    queue_launch(queue, kernel,
                 kernel->teams ? grid_teams(batch.count, kernels->lanes, kernels->scratch, cost)
                               : grid_items(batch.count, cost),
                 &batch);
}

// With a kernel that leaves the environment's views.
static void show(const Sim *sim, Queue *queue, const Kernel *kernel, WrappingCall call) {
    const StackShape *stack = &sim->task->stack;
    launch(sim, queue, kernel, 0);
    if (!sim->frames) return;
    queue_phase(queue, PHASE_PREPROCESSING);
    stack_push_launch(queue, grid_items(sim->batch.count * stack->frame.words, stack->depth),
                      &(StackArgs){sim->batch, *stack, sim->frames, call});
}

void sim_start_seats(const Sim *sim, Queue *queue) {
    if (!call_wrappers(sim, queue, CALL_START))
        show(sim, queue, sim->task->environment->kernels.start, CALL_START);
}

void sim_start(Sim *sim, Queue *queue, uint64_t seed, int64_t first) {
    sim->batch.seed = seed;
    sim->batch.first = first;
    sim_start_seats(sim, queue);
}

void sim_observe(const Sim *sim, Queue *queue) {
    if (!call_wrappers(sim, queue, CALL_OBSERVE))
        show(sim, queue, sim->task->environment->kernels.observe, CALL_OBSERVE);
}

void sim_step(const Sim *sim, Queue *queue) {
    if (call_wrappers(sim, queue, CALL_STEP)) return;
    const BatchKernels *kernels = &sim->task->environment->kernels;
    const Kernel *alone = sim->batch.origins ? kernels->seated_step : kernels->step;
    for (int32_t phase = 0; phase < kernels->phases; phase++)
        launch(sim, queue, kernels->team_phases >> phase & 1 ? kernels->team_step : alone, phase);
    show(sim, queue, kernels->observe, CALL_STEP);
}

void sim_restart(const Sim *sim, Queue *queue) {
    if (!call_wrappers(sim, queue, CALL_RESTART))
        show(sim, queue, sim->task->environment->kernels.restart, CALL_RESTART);
}

void sim_draw(const Sim *sim, Queue *queue) {
    const Environment *environment = sim->task->environment;
    const HlSpec *spec = &sim->task->spec;
    queue_launch(queue, environment->draw,
                 grid_teams(1, DRAW_LANES, environment->kernels.scratch, 1),
                 &(DrawArgs){sim->batch, sim->picture, spec->picture_width, spec->picture_height});
}
