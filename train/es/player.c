#include "train/es/player.h"

#include "kernels/evolve/shared_tile.h"

// Each lane of a shared network keeps a copy of its environment.
enum { SHARED_SLOT_BYTES = 4096 };

// Seats in lockstep: enough to fill the device, unless their brains would take too much memory.
enum { CPU_SEATS = 256, SEATS_PER_PROCESSOR = 256, STEPS_BETWEEN_LOOKS = 16 };
#define SEAT_BYTES_IN_ALL 0x1p30

static int64_t work_bytes(const Brain *brain, const Population *population) {
    return MAX(4 * (int64_t)brain->work_floats, population_scratch(population));
}

static int32_t take_bytes(int64_t *taken, int64_t bytes) {
    int64_t first = *taken;
    *taken += ROUND_UP(bytes, 64);
    return (int32_t)MIN(first, INT32_MAX);
}

// Gives the bytes of scratch memory in all.
static int64_t lay_out_resident(ResidentEpisodes *a, const Task *task, const Brain *brain,
                                const Population *population) {
    int64_t taken = TEAM_SUM_SCRATCH;
    a->slot = take_bytes(&taken, (int64_t)task->environment->slot_size);
    a->action = take_bytes(&taken, 4 * (task->spec.actions.count + 1));
    a->environment = take_bytes(&taken, task->environment->kernels.scratch);
    a->view = take_bytes(&taken, 4 * (int64_t)view_stride(&task->view));
    a->weights = take_bytes(&taken, 4 * (int64_t)brain->weight_floats);
    a->state = take_bytes(&taken, 4 * (int64_t)brain->state_floats);
    a->work = take_bytes(&taken, work_bytes(brain, population));
    return taken;
}

const char *player_obstacle(const Trainer *trainer, const Blueprint *blueprint,
                            const Trials *trials) {
    const Task *task = &trainer->task;
    const BatchKernels *kernels = &task->environment->kernels;
    ResidentEpisodes layout;
    if (task->preprocessing || task->stack.depth) return "the environment is preprocessed";
    if (!kernels->episode) return "the environment steps in phases";
    if (!task->spec.time_limit && !trials->last_step)
        return "episodes have no limit, such as episode_runner.max_steps_per_run";
    if (kernels->start->teams && kernels->lanes < 32)
        return "the environment's team is less than a warp";
    if (blueprint->brain.pixels && !task->view.bytes) return "the pictures are not bytes";
    if (lay_out_resident(&layout, task, &blueprint->brain, &trials->population) >
        trainer->queue.device->scratch_per_team)
        return "the brain does not fit in a team's scratch memory";
    return NULL;
}

static int32_t lanes_for(const Brain *brain) {
    int32_t floats = brain->weight_floats;
    return brain->pixels || floats > 16384 ? EPISODE_LANES
           : floats > 4096                 ? 128
           : floats > 1024                 ? 64
                                           : 32;
}

// Rough nanoseconds for a step on a CPU.
static int64_t step_cost(const Brain *brain) {
    return 100 + brain->weight_floats / 8 + 8 * (int64_t)brain->pixels;
}

// The registers of a multiprocessor hold two of the widest teams. Narrower ones, where more of them
// fit its scratch memory, hide more of the time in which one lane steps the environment.
static int32_t lanes_for_heavy(const Device *device, int64_t trials, int64_t scratch) {
    int64_t teams = MIN(device->scratch_per_processor / (scratch + TEAM_OVERHEAD_BYTES),
                        DIVIDE_UP(trials, device->processors));
    return EPISODE_LANES / (teams >= 8 ? 4 : teams >= 4 ? 2 : 1);
}

static void plan_resident(Player *p, const Trainer *trainer) {
    const BatchKernels *kernels = &trainer->task.environment->kernels;
    const Brain *brain = &p->blueprint->brain;
    int64_t scratch = lay_out_resident(&p->resident, &trainer->task, brain, &p->trials.population);
    int32_t lanes = kernels->shared_network
                        ? MIN(lanes_for(brain), LIGHT_EPISODE_LANES)
                        : lanes_for_heavy(trainer->queue.device, p->trials.count, scratch);
    if (kernels->start->teams) lanes = MIN(lanes, kernels->lanes / 32 * 32);
    p->grid = grid_teams(p->trials.count, lanes, (int32_t)scratch, 50 * step_cost(brain));
}

static SharedNetwork shared_arguments(const Player *p) {
    const GenomeLayer *layers = p->blueprint->dense;
    return (SharedNetwork){p->trials, {layers[0], layers[1], layers[2]}};
}

static bool can_share(const Trainer *trainer, const Blueprint *blueprint,
                      const Population *population, bool trains) {
    bool shares = population->noise == NOISE_LOW_RANK ? population->rank == 1 : !trains;
    const Environment *environment = trainer->task.environment;
    if ((trainer->queue.device->is_gpu && !trainer_allows_bf16(trainer)) || !shares ||
        !environment->kernels.shared_network || environment->slot_size > SHARED_SLOT_BYTES ||
        blueprint->brain.layer_count != SHARED_LAYERS)
        return false;
    for (int32_t i = 0; i < SHARED_LAYERS; i++) {
        const GenomeLayer *layer = &blueprint->dense[i];
        if (layer->outputs < 1 || layer->outputs > 16 * shared_output_blocks(i) ||
            layer->inputs > SHARED_INPUTS)
            return false;
    }
    return true;
}

// Members of a shared network keep their places in their warps, and so their sums keep their order.
int32_t player_granule(const Trainer *trainer, const Blueprint *blueprint,
                       const Population *population) {
    return trainer->queue.device->is_gpu && can_share(trainer, blueprint, population, true) ? 32
                                                                                            : 1;
}

static void plan_shared(Player *p, const Trainer *trainer) {
    const Device *device = trainer->queue.device;
    const Environment *environment = trainer->task.environment;
    SharedNetwork a = shared_arguments(p);
    if (!device->is_gpu) {
        p->grid = grid_teams(DIVIDE_UP(p->trials.count, TILE_TRIALS), 1,
                             (int32_t)(sizeof(SharedTile) + TILE_SEATS * environment->slot_size),
                             1000000);
        return;
    }
    // Few warps spread over the multiprocessors, rather than share one.
    int64_t count = shared_warp_count(&p->trials);
    int32_t room = (device->scratch_per_team - shared_network_bytes(&a)) / shared_warp_bytes(&a);
    int32_t warps = (int32_t)MIN(DIVIDE_UP(count, 2 * device->processors), MIN(room, SHARED_WARPS));
    p->grid = grid_teams(DIVIDE_UP(count, MAX(warps, 1)), 32 * warps,
                         shared_network_bytes(&a) + warps * shared_warp_bytes(&a), 0);
}

// The bytes of a seat's work, or 0 if they fit in a team's scratch memory.
static int64_t far_work_bytes(const Trials *trials, const Device *device) {
    int64_t work = ROUND_UP(work_bytes(&trials->brain, &trials->population), 64);
    return TEAM_SUM_SCRATCH + work <= device->scratch_per_team ? 0 : work;
}

Grid player_plan_seats(Lockstep *l, const Trials *trials, int64_t seats, const Device *device,
                       Memory *memory) {
    const Brain *brain = &trials->brain;
    int64_t work = ROUND_UP(work_bytes(brain, &trials->population), 64);
    int64_t far = far_work_bytes(trials, device);
    MEMORY_ADD(memory, l->seats, seats);
    MEMORY_ADD(memory, l->tally, 1);
    MEMORY_ADD(memory, l->weights, seats * brain->weight_floats);
    MEMORY_ADD(memory, l->states, seats * brain->state_floats);
    l->work_floats = work / 4;
    MEMORY_ADD(memory, l->work, far ? seats * l->work_floats : 0)->zeroed = true;
    return grid_teams(seats, lanes_for(brain), (int32_t)(TEAM_SUM_SCRATCH + work - far),
                      step_cost(brain));
}

static void plan_lockstep(Player *p, Trainer *trainer, bool draws) {
    const Device *device = trainer->queue.device;
    const Task *task = &trainer->task;
    Memory *memory = &trainer->memory;
    Brain *brain = &p->trials.brain;
    double each = 4.0 * (brain->weight_floats + brain->state_floats + task->view.words) +
                  (double)task->environment->slot_size + (double)far_work_bytes(&p->trials, device);
    int64_t most = draws            ? 1
                   : device->is_gpu ? SEATS_PER_PROCESSOR * device->processors
                                    : CPU_SEATS;
    int64_t seats = MIN(MIN(most, p->trials.count), (int64_t)(SEAT_BYTES_IN_ALL / each) + 1);

    sim_plan(&p->sim, task, seats, memory);
    if (draws) sim_plan_picture(&p->sim, memory);
    MEMORY_ADD(memory, p->sim.batch.origins, seats);
    p->grid = player_plan_seats(&p->lockstep, &p->trials, seats, device, memory);
}

static const Kernel *episode_kernel(const Player *p, const Task *task) {
    const BatchKernels *kernels = &task->environment->kernels;
    return p->form == PLAY_SHARED ? kernels->shared_network : kernels->episode;
}

void player_plan(Player *p, Trainer *trainer, const Blueprint *blueprint, bool draws) {
    Trials *t = &p->trials;
    p->blueprint = blueprint;
    t->brain = blueprint->brain;
    t->space = trainer->task.spec.actions;
    t->batch.view = trainer->task.view;
    MEMORY_ADD(&trainer->memory, t->episodes, (int64_t)t->population.size * t->runs);
    p->form = !trainer->fused || draws                                   ? PLAY_LOCKSTEP
              : can_share(trainer, blueprint, &t->population, t->trains) ? PLAY_SHARED
                                                                         : PLAY_RESIDENT;
    if (p->form == PLAY_SHARED) plan_shared(p, trainer);
    if (p->form == PLAY_RESIDENT) plan_resident(p, trainer);
    if (p->form == PLAY_LOCKSTEP) plan_lockstep(p, trainer, draws);
    else sim_plan(&p->sim, &trainer->task, 0, &trainer->memory);
    if (p->form != PLAY_LOCKSTEP && !trainer->episode_kernel)
        trainer->episode_kernel = episode_kernel(p, &trainer->task);
}

static Lockstep lockstep_arguments(const Player *p) {
    Lockstep a = p->lockstep;
    a.trials = p->trials;
    return a;
}

static void admit(const Player *p, Queue *queue) {
    Lockstep a = lockstep_arguments(p);
    queue_phase(queue, PHASE_SIMULATION);
    lockstep_admit_launch(queue, grid_items(p->grid.count, 5), &a);
    sim_start_seats(&p->sim, queue);
}

static void step_together(void *context, Queue *queue) {
    const Player *p = context;
    Lockstep a = lockstep_arguments(p);
    queue_phase(queue, PHASE_INFERENCE);
    lockstep_think_launch(queue, p->grid, &a);
    sim_step(&p->sim, queue);
    admit(p, queue);
}

bool player_open(Player *p, Queue *queue, Error *error) {
    p->sim.scores = !p->trials.trains;
    if (!sim_open(&p->sim, queue, error)) return false;
    if (p->sim.scores && p->sim.whole) p->trials.last_step = 0;
    p->trials.batch = p->sim.batch;
    p->trials.brain = p->blueprint->brain;
    if (p->form != PLAY_LOCKSTEP)
        return task_prepare(p->sim.task, queue->device, episode_kernel(p, p->sim.task), error);
    // An evaluation's seed changes, and a recording would freeze it.
    p->steps = (Graph){.body = step_together, .context = p, .repeats = STEPS_BETWEEN_LOOKS};
    if (p->trials.trains) graph_record(&p->steps, queue, STEPS_BETWEEN_LOOKS, step_together, p);
    return mailbox_open(&p->tallies[0], queue, sizeof(Tally), error) &&
           mailbox_open(&p->tallies[1], queue, sizeof(Tally), error);
}

void player_close(Player *p, Queue *queue) {
    graph_close(&p->steps, queue);
    for (int i = 0; i < 2; i++) mailbox_close(&p->tallies[i], queue);
}

void player_begin(const Player *p, Queue *queue) {
    const BatchKernels *kernels = &p->sim.task->environment->kernels;
    queue_phase(queue, p->form == PLAY_LOCKSTEP ? PHASE_SIMULATION : PHASE_FUSED);
    if (p->form == PLAY_RESIDENT) {
        ResidentEpisodes a = p->resident;
        a.trials = p->trials;
        queue_launch(queue, kernels->episode, p->grid, &a);
    } else if (p->form == PLAY_SHARED) {
        SharedNetwork a = shared_arguments(p);
        queue_launch(queue, kernels->shared_network, p->grid, &a);
    } else {
        queue_zero(queue, p->sim.batch.origins, sizeof(Origin) * (size_t)p->grid.count);
        queue_zero(queue, p->lockstep.tally, sizeof(Tally));
        admit(p, queue);
    }
}

// A GPU's tally is read while the next steps are already queued. A failure sticks to the queue.
void player_finish(Player *p, Trainer *trainer) {
    Queue *queue = &trainer->queue;
    int64_t lag = queue->device->is_gpu;
    queue_phase(queue, PHASE_IDLE);
    for (int64_t look = 0; p->form == PLAY_LOCKSTEP && !trainer_abandons(trainer); look++) {
        graph_run(&p->steps, queue);
        mailbox_post(&p->tallies[look % 2], queue, p->lockstep.tally);
        if (look < lag) continue;
        Error stuck;
        const Tally *tally = mailbox_read(&p->tallies[(look - lag) % 2], queue, &stuck);
        if (!tally || tally->finished == (uint64_t)p->trials.count) return;
    }
}

bool player_show(Player *p, Queue *queue, const Watcher *watcher, Error *error) {
    Trials *t = &p->trials;
    int64_t count = t->count;
    bool ok = true;
    for (t->count = 1; ok && t->first < count; t->first++) {
        player_begin(p, queue);
        ok = watcher_show(watcher, &p->sim, queue, error);
        for (Tally tally = {0}; ok && !tally.finished;) {
            step_together(p, queue);
            ok = watcher_show(watcher, &p->sim, queue, error) &&
                 queue_download(queue, &tally, p->lockstep.tally, sizeof tally, error);
        }
    }
    t->first = 0, t->count = count;
    return ok;
}
