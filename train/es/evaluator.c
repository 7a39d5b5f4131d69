// Chooses among a team per episode, the low-rank kernel and lockstep, and plans and runs each.
#include "train/es/evaluator.h"

#include "kernels/evolve/low_rank_tile.h"

// The largest instance for the low-rank kernel, in which each lane keeps a copy of its own.
enum { LOW_RANK_INSTANCE_BYTES = 4096 };

// Slots in lockstep: enough to fill the device, unless their brains would take too much memory.
enum { CPU_SLOTS = 256, SLOTS_PER_PROCESSOR = 256, STEPS_BETWEEN_POLLS = 16 };
#define SLOT_BYTES_IN_ALL 0x1p30

static int64_t work_bytes(const Brain *brain, const Population *population) {
    return MAX(4 * (int64_t)brain->work_floats, population_scratch(population));
}

static int32_t take_bytes(int64_t *taken, int64_t bytes) {
    int64_t first = *taken;
    *taken += ROUND_UP(bytes, 64);
    return (int32_t)MIN(first, INT32_MAX);
}

// Sets the offsets of a team's arrays, and returns the bytes of scratch memory in all.
static int64_t lay_out_team_episodes(TeamEpisodes *a, const EnvConfig *env_config,
                                     const Brain *brain, const Population *population) {
    int64_t taken = TEAM_SUM_SCRATCH;
    a->instance = take_bytes(&taken, (int64_t)env_config->environment->instance_size);
    a->action = take_bytes(&taken, 4 * (env_config->spec.actions.count + 1));
    a->environment = take_bytes(&taken, env_config->environment->kernels.scratch);
    a->obs = take_bytes(&taken, 4 * (int64_t)obs_stride(&env_config->obs));
    a->weights = take_bytes(&taken, 4 * (int64_t)brain->weight_floats);
    a->state = take_bytes(&taken, 4 * (int64_t)brain->state_floats);
    a->work = take_bytes(&taken, work_bytes(brain, population));
    return taken;
}

const char *population_evaluator_fallback_reason(const Trainer *trainer,
                                                 const GenomeLayout *genome_layout,
                                                 const EpisodeJobs *jobs) {
    const EnvConfig *env_config = &trainer->env_config;
    const EnvKernels *kernels = &env_config->environment->kernels;
    TeamEpisodes layout;
    if (env_config->preprocessing || env_config->stack.depth)
        return "the environment is preprocessed";
    if (!kernels->episode) return "the environment steps in phases";
    if (!env_config->spec.time_limit && !jobs->last_step)
        return "episodes have no limit, such as episode_runner.max_steps_per_run";
    if (kernels->start->teams && kernels->lanes < 32)
        return "the environment's team is less than a warp";
    if (genome_layout->brain.pixels && !env_config->obs.bytes) return "the images are not bytes";
    if (lay_out_team_episodes(&layout, env_config, &genome_layout->brain, &jobs->population) >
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

// The registers of a multiprocessor hold two of the widest teams. Narrower teams, if more of them
// fit its scratch memory, hide more of the time in which one lane steps the environment.
static int32_t lanes_for_heavy(const Device *device, int64_t jobs, int64_t scratch) {
    int64_t teams = MIN(device->scratch_per_processor / (scratch + TEAM_OVERHEAD_BYTES),
                        DIVIDE_UP(jobs, device->processors));
    return EPISODE_LANES / (teams >= 8 ? 4 : teams >= 4 ? 2 : 1);
}

static void plan_team_episodes(PopulationEvaluator *e, const Trainer *trainer) {
    const EnvKernels *kernels = &trainer->env_config.environment->kernels;
    const Brain *brain = &e->genome_layout->brain;
    int64_t scratch =
        lay_out_team_episodes(&e->team_episodes, &trainer->env_config, brain, &e->jobs.population);
    int32_t lanes = kernels->low_rank
                        ? MIN(lanes_for(brain), LIGHT_EPISODE_LANES)
                        : lanes_for_heavy(trainer->queue.device, e->jobs.count, scratch);
    if (kernels->start->teams) lanes = MIN(lanes, kernels->lanes / 32 * 32);
    e->grid = grid_teams(e->jobs.count, lanes, (int32_t)scratch, 50 * step_cost(brain));
}

static LowRankEpisodes low_rank_arguments(const PopulationEvaluator *e) {
    const GenomeLayer *layers = e->genome_layout->dense;
    return (LowRankEpisodes){e->jobs, {layers[0], layers[1], layers[2]}};
}

static bool allows_low_rank(const Trainer *trainer, const GenomeLayout *genome_layout,
                            const Population *population, bool trains) {
    bool one_network = population->noise == NOISE_LOW_RANK ? population->rank == 1 : !trains;
    const Environment *environment = trainer->env_config.environment;
    if ((trainer->queue.device->is_gpu && !trainer_allows_bf16(trainer)) || !one_network ||
        !environment->kernels.low_rank || environment->instance_size > LOW_RANK_INSTANCE_BYTES ||
        genome_layout->brain.layer_count != LOW_RANK_LAYERS)
        return false;
    for (int32_t i = 0; i < LOW_RANK_LAYERS; i++) {
        const GenomeLayer *layer = &genome_layout->dense[i];
        if (layer->outputs < 1 || layer->outputs > 16 * low_rank_output_blocks(i) ||
            layer->inputs > LOW_RANK_INPUTS)
            return false;
    }
    return true;
}

// The low-rank kernel's members must keep their lanes, so that their sums keep their order.
int32_t population_evaluator_granule(const Trainer *trainer, const GenomeLayout *genome_layout,
                                     const Population *population) {
    return trainer->queue.device->is_gpu &&
                   allows_low_rank(trainer, genome_layout, population, true)
               ? 32
               : 1;
}

static void plan_low_rank(PopulationEvaluator *e, const Trainer *trainer) {
    const Device *device = trainer->queue.device;
    const Environment *environment = trainer->env_config.environment;
    LowRankEpisodes a = low_rank_arguments(e);
    if (!device->is_gpu) {
        e->grid = grid_teams(
            DIVIDE_UP(e->jobs.count, TILE_JOBS), 1,
            (int32_t)(sizeof(LowRankTile) + TILE_SLOTS * environment->instance_size), 1000000);
        return;
    }
    // If there are few warps, spread them over the multiprocessors.
    int64_t count = low_rank_warp_count(&e->jobs);
    int32_t most_warps = (device->scratch_per_team - low_rank_bytes(&a)) / low_rank_warp_bytes(&a);
    int32_t warps =
        (int32_t)MIN(DIVIDE_UP(count, 2 * device->processors), MIN(most_warps, LOW_RANK_WARPS));
    e->grid = grid_teams(DIVIDE_UP(count, MAX(warps, 1)), 32 * warps,
                         low_rank_bytes(&a) + warps * low_rank_warp_bytes(&a), 0);
}

// The bytes of global memory for a slot's `work`, or 0 if it fits in a team's scratch memory.
static int64_t global_work_bytes(const EpisodeJobs *jobs, const Device *device) {
    int64_t work = ROUND_UP(work_bytes(&jobs->brain, &jobs->population), 64);
    return TEAM_SUM_SCRATCH + work <= device->scratch_per_team ? 0 : work;
}

Grid population_evaluator_plan_slots(Lockstep *l, const EpisodeJobs *jobs, int64_t slots,
                                     const Device *device, Memory *memory) {
    const Brain *brain = &jobs->brain;
    int64_t work = ROUND_UP(work_bytes(brain, &jobs->population), 64);
    int64_t global_bytes = global_work_bytes(jobs, device);
    MEMORY_ADD(memory, l->slots, slots);
    MEMORY_ADD(memory, l->tally, 1);
    MEMORY_ADD(memory, l->weights, slots * brain->weight_floats);
    MEMORY_ADD(memory, l->states, slots * brain->state_floats);
    l->work_floats = work / 4;
    MEMORY_ADD(memory, l->work, global_bytes ? slots * l->work_floats : 0)->zeroed = true;
    return grid_teams(slots, lanes_for(brain), (int32_t)(TEAM_SUM_SCRATCH + work - global_bytes),
                      step_cost(brain));
}

static void plan_lockstep(PopulationEvaluator *e, Trainer *trainer, bool draws) {
    const Device *device = trainer->queue.device;
    const EnvConfig *env_config = &trainer->env_config;
    Memory *memory = &trainer->memory;
    Brain *brain = &e->jobs.brain;
    double each = 4.0 * (brain->weight_floats + brain->state_floats + env_config->obs.words) +
                  (double)env_config->environment->instance_size +
                  (double)global_work_bytes(&e->jobs, device);
    int64_t most = draws            ? 1
                   : device->is_gpu ? SLOTS_PER_PROCESSOR * device->processors
                                    : CPU_SLOTS;
    int64_t slots = MIN(MIN(most, e->jobs.count), (int64_t)(SLOT_BYTES_IN_ALL / each) + 1);

    vec_env_plan(&e->vec_env, env_config, slots, memory);
    if (draws) vec_env_plan_image(&e->vec_env, memory);
    MEMORY_ADD(memory, e->vec_env.batch.rng_keys, slots);
    e->grid = population_evaluator_plan_slots(&e->lockstep, &e->jobs, slots, device, memory);
}

static const Kernel *episode_kernel(const PopulationEvaluator *e, const EnvConfig *env_config) {
    const EnvKernels *kernels = &env_config->environment->kernels;
    return e->form == PLAY_LOW_RANK ? kernels->low_rank : kernels->episode;
}

void population_evaluator_plan(PopulationEvaluator *e, Trainer *trainer,
                               const GenomeLayout *genome_layout, bool draws) {
    EpisodeJobs *t = &e->jobs;
    e->genome_layout = genome_layout;
    t->brain = genome_layout->brain;
    t->space = trainer->env_config.spec.actions;
    t->batch.obs = trainer->env_config.obs;
    MEMORY_ADD(&trainer->memory, t->episodes, (int64_t)t->population.size * t->runs);
    e->form = !trainer->fused || draws                                             ? PLAY_LOCKSTEP
              : allows_low_rank(trainer, genome_layout, &t->population, t->trains) ? PLAY_LOW_RANK
                                                                                   : PLAY_TEAM;
    if (e->form == PLAY_LOW_RANK) plan_low_rank(e, trainer);
    if (e->form == PLAY_TEAM) plan_team_episodes(e, trainer);
    if (e->form == PLAY_LOCKSTEP) plan_lockstep(e, trainer, draws);
    else vec_env_plan(&e->vec_env, &trainer->env_config, 0, &trainer->memory);
    if (e->form != PLAY_LOCKSTEP && !trainer->episode_kernel)
        trainer->episode_kernel = episode_kernel(e, &trainer->env_config);
}

static Lockstep lockstep_arguments(const PopulationEvaluator *e) {
    Lockstep a = e->lockstep;
    a.jobs = e->jobs;
    return a;
}

static void assign(const PopulationEvaluator *e, Queue *queue) {
    Lockstep a = lockstep_arguments(e);
    queue_phase(queue, PHASE_SIMULATION);
    lockstep_assign_launch(queue, grid_items(e->grid.count, 5), &a);
    vec_env_start_slots(&e->vec_env, queue);
}

static void step_together(void *context, Queue *queue) {
    const PopulationEvaluator *e = context;
    Lockstep a = lockstep_arguments(e);
    queue_phase(queue, PHASE_INFERENCE);
    lockstep_forward_launch(queue, e->grid, &a);
    vec_env_step(&e->vec_env, queue);
    assign(e, queue);
}

bool population_evaluator_open(PopulationEvaluator *e, Queue *queue, Error *error) {
    e->vec_env.scores = !e->jobs.trains;
    if (!vec_env_open(&e->vec_env, queue, error)) return false;
    if (e->vec_env.scores && e->vec_env.whole) e->jobs.last_step = 0;
    e->jobs.batch = e->vec_env.batch;
    e->jobs.brain = e->genome_layout->brain;
    if (e->form != PLAY_LOCKSTEP)
        return env_prepare(e->vec_env.env_config, queue->device,
                           episode_kernel(e, e->vec_env.env_config), error);
    // An evaluation's seed changes, and a recording would freeze it.
    e->steps = (Graph){.body = step_together, .context = e, .repeats = STEPS_BETWEEN_POLLS};
    if (e->jobs.trains) graph_record(&e->steps, queue, STEPS_BETWEEN_POLLS, step_together, e);
    return readback_open(&e->tallies[0], queue, sizeof(JobCounts), error) &&
           readback_open(&e->tallies[1], queue, sizeof(JobCounts), error);
}

void population_evaluator_close(PopulationEvaluator *e, Queue *queue) {
    graph_close(&e->steps, queue);
    for (int i = 0; i < 2; i++) readback_close(&e->tallies[i], queue);
}

void population_evaluator_begin(const PopulationEvaluator *e, Queue *queue) {
    const EnvKernels *kernels = &e->vec_env.env_config->environment->kernels;
    queue_phase(queue, e->form == PLAY_LOCKSTEP ? PHASE_SIMULATION : PHASE_FUSED);
    if (e->form == PLAY_TEAM) {
        TeamEpisodes a = e->team_episodes;
        a.jobs = e->jobs;
        queue_launch(queue, kernels->episode, e->grid, &a);
    } else if (e->form == PLAY_LOW_RANK) {
        LowRankEpisodes a = low_rank_arguments(e);
        queue_launch(queue, kernels->low_rank, e->grid, &a);
    } else {
        queue_zero(queue, e->vec_env.batch.rng_keys, sizeof(RngKey) * (size_t)e->grid.count);
        queue_zero(queue, e->lockstep.tally, sizeof(JobCounts));
        assign(e, queue);
    }
}

// A GPU's tally is read while the next steps are already queued. A failure sticks to the queue.
void population_evaluator_finish(PopulationEvaluator *e, Trainer *trainer) {
    Queue *queue = &trainer->queue;
    int64_t lag = queue->device->is_gpu;
    queue_phase(queue, PHASE_IDLE);
    for (int64_t poll = 0; e->form == PLAY_LOCKSTEP && !trainer_abandons(trainer); poll++) {
        graph_run(&e->steps, queue);
        readback_post(&e->tallies[poll % 2], queue, e->lockstep.tally);
        if (poll < lag) continue;
        Error stuck;
        const JobCounts *tally = readback_read(&e->tallies[(poll - lag) % 2], queue, &stuck);
        if (!tally || tally->finished == (uint64_t)e->jobs.count) return;
    }
}

bool population_evaluator_show(PopulationEvaluator *e, Queue *queue, const FrameSink *frame_sink,
                               Error *error) {
    EpisodeJobs *t = &e->jobs;
    int64_t count = t->count;
    bool ok = true;
    for (t->count = 1; ok && t->first < count; t->first++) {
        population_evaluator_begin(e, queue);
        ok = frame_sink_show(frame_sink, &e->vec_env, queue, error);
        for (JobCounts tally = {0}; ok && !tally.finished;) {
            step_together(e, queue);
            ok = frame_sink_show(frame_sink, &e->vec_env, queue, error) &&
                 queue_download(queue, &tally, e->lockstep.tally, sizeof tally, error);
        }
    }
    t->first = 0, t->count = count;
    return ok;
}
