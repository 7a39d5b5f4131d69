#include "train/policy/collector.h"

#include "kernels/fused/fused.h"
#include "kernels/rl/collect.h"

Rollout collector_layout(const Policy *policy, int32_t steps) {
    const Head *head = &policy->network.head;
    ViewLayout view = policy->task->view;
    if (policy->network.trunk_count) view = view_without_observation(view);
    return (Rollout){.head = *head,
                     .steps = steps,
                     .samples = samples_layout(view, head->space.count),
                     .recurrence = {.floats = policy->network.state_floats,
                                    .feedbacks = policy->network.feedbacks}};
}

static void plan_film(Rollout *r, const Policy *policy, int64_t envs, Memory *memory) {
    const Task *task = policy->task;
    Film *film = &r->film;
    *film =
        film_layout(task->view.inputs, policy->network.trunks[0].channels, task_frame_stack(task));
    MEMORY_ADD(memory, film->frames, (double)envs * (r->steps - 1.0 + film->depth) * film->stride);
}

static void plan_values(Collector *c, CollectorShape shape, Memory *memory) {
    const ActorCritic *network = &c->policy->network;
    const Task *task = c->policy->task;
    bool wanted = shape.role == COLLECT_ROLLOUTS;
    bool can_wait = network->trunk_count && !network->core_depth &&
                    task_steps_between_cuts(task) >= shape.steps;
    // Where it is cheap, it also shows up a last observation that is NaN.
    c->values_each_step = wanted ? !can_wait : !network->trunk_count && !network->core_depth;
    if (!wanted || !can_wait) return;
    MEMORY_ADD(memory, c->timeouts.views, shape.envs * view_stride(&task->view))->zeroed = true;
    MEMORY_ADD(memory, c->timeouts.steps, shape.envs)->zeroed = true;
}

static void plan_general(Collector *c, Trainer *trainer, CollectorShape shape) {
    Memory *memory = &trainer->memory;
    const ActorCritic *network = &c->policy->network;
    Recurrence *recurrence = &c->rollout.recurrence;
    actor_critic_plan(&c->pass, network,
                      (PassShape){1, (int32_t)shape.envs, 1, false, trainer->bf16},
                      trainer->queue.device, memory);
    plan_values(c, shape, memory);
    if (shape.role == COLLECT_SCORES) return;
    if (network->trunk_count) plan_film(&c->rollout, c->policy, shape.envs, memory);
    if (!network->core_depth) return;
    buffer_persist(c->pass.states_buffer, "states", TENSOR_F32)->split = true;
    recurrence->period = shape.period;
    MEMORY_ADD(memory, recurrence->kept,
               (double)shape.steps / shape.period * (double)shape.envs * recurrence->floats);
}

void collector_plan(Collector *c, Trainer *trainer, const Policy *policy, CollectorShape shape) {
    Memory *memory = &trainer->memory;
    *c = (Collector){policy, trainer->fused, .rollout = collector_layout(policy, shape.steps)};
    Rollout *r = &c->rollout;
    Buffer *slots = sim_plan(&c->sim, &trainer->task, shape.envs, memory);
    Buffer *clock = MEMORY_ADD(memory, r->clock, 1);
    if (shape.role != COLLECT_SCORES) {
        c->rank = trainer->rank;
        c->shares = trainer->shares;
        trainer_plan_cohorts(trainer, shape.envs);
        buffer_persist(slots, "environments", TENSOR_U8)->split = true;
        if (c->sim.stacks) buffer_persist(c->sim.stacks, "stacks", TENSOR_F32)->split = true;
        buffer_persist(clock, "clock", TENSOR_I64);
    }
    double samples = (double)shape.envs * shape.steps;
    MEMORY_ADD(memory, c->faults, rank_count(c->rank))->zeroed = true;
    MEMORY_ADD(memory, r->samples.records, samples * r->samples.stride);
    MEMORY_ADD(memory, r->rewards, samples);
    MEMORY_ADD(memory, r->ends, samples);
    MEMORY_ADD(memory, r->next_values, samples);
    MEMORY_ADD(memory, r->episodes, samples);
    if (r->head.sde_inputs)
        MEMORY_ADD(memory, r->exploration.noise,
                   (double)shape.envs * (double)policy->network.spreads);
    if (!c->fused) plan_general(c, trainer, shape);
}

static void advance_clock(const Rollout *rollout, Queue *queue, int64_t steps) {
    clock_advance_launch(queue, grid_items(1, 1), &(ClockArgs){rollout->clock, steps});
}

static void fused_rollout(void *context, Queue *queue) {
    const Collector *c = context;
    queue_phase(queue, PHASE_FUSED);
    fused_collect(queue, &c->policy->network, &c->sim.task->environment->kernels, &c->rollout);
    advance_clock(&c->rollout, queue, c->rollout.steps);
}

static CollectArgs collect_arguments(const Rollout *rollout, const ActorCriticPass *pass) {
    return (CollectArgs){*rollout,
                         rollout->batch.view.inputs,
                         pass->inputs,
                         mlp_outputs(&pass->towers[POLICY_TOWER]),
                         pass->variances,
                         actor_critic_hidden(pass),
                         mlp_outputs(&pass->towers[VALUE_TOWER])};
}

static PictureArgs picture_arguments(const Rollout *rollout, const ActorCriticPass *pass) {
    return (PictureArgs){*rollout, .pieces = DIVIDE_UP(rollout->film.bytes, 4 * PIECE_WORDS),
                         pass->pictures.frames, mlp_outputs(&pass->towers[VALUE_TOWER])};
}

// Makes the batch's views the network's inputs.
static void show_views(const Rollout *rollout, const ActorCriticPass *pass, Queue *queue) {
    int64_t count = rollout->batch.count;
    CollectArgs args = collect_arguments(rollout, pass);
    PictureArgs pictures = picture_arguments(rollout, pass);
    queue_phase(queue, PHASE_PREPROCESSING);
    if (pass->network->trunk_count) pictures_point_launch(queue, grid_items(count, 1), &pictures);
    else collect_inputs_launch(queue, grid_items(count * args.columns, 1), &args);
    queue_phase(queue, PHASE_INFERENCE);
}

void collector_act(const Rollout *rollout, const ActorCriticPass *pass, Queue *queue) {
    const Batch *batch = &rollout->batch;
    CollectArgs args = collect_arguments(rollout, pass), views = args;
    PictureArgs pictures = picture_arguments(rollout, pass);
    views.columns = rollout->samples.view.words;
    queue_phase(queue, PHASE_PREPROCESSING);
    collect_views_launch(queue, grid_items(batch->count * views.columns, 1), &views);
    pictures_store_launch(queue, grid_teams(batch->count * pictures.pieces, PICTURE_LANES, 0, 100),
                          &pictures);
    views.columns = rollout->recurrence.kept ? rollout->recurrence.floats : 0;
    states_keep_launch(queue, grid_items(batch->count * views.columns, 1), &views);
    show_views(rollout, pass, queue);
    actor_critic_forward(pass, queue);
    collect_actions_launch(queue, grid_items(batch->count, 100), &args);
}

void collector_remember(const Rollout *rollout, Queue *queue) {
    int32_t floats = rollout->recurrence.floats;
    states_advance_launch(queue, grid_items(rollout->batch.count * floats, 1),
                          &(CollectArgs){*rollout, .columns = floats});
}

static void general_step(void *context, Queue *queue) {
    const Collector *c = context;
    const ActorCriticPass *pass = &c->pass;
    const Batch *batch = &c->rollout.batch;
    CollectArgs args = collect_arguments(&c->rollout, pass);
    collector_act(&c->rollout, pass, queue);
    sim_step(&c->sim, queue);
    if (c->values_each_step) {
        // Which environments need this view's value is known only on the device, so all get it.
        show_views(&c->rollout, pass, queue);
        actor_critic_value(pass, queue);
        collect_outcomes_launch(queue, grid_items(batch->count, 10), &args);
    } else {
        PictureArgs pictures = picture_arguments(&c->rollout, pass);
        pictures.timeouts = c->timeouts;
        queue_phase(queue, PHASE_INFERENCE);
        timeouts_keep_launch(queue, grid_teams(batch->count, PICTURE_LANES, 0, 10), &pictures);
    }
    collector_remember(&c->rollout, queue);
    sim_restart(&c->sim, queue);
    advance_clock(&c->rollout, queue, 1);
}

// The values of the last views, and then of those that timed out.
static void settle_values(void *context, Queue *queue) {
    const Collector *c = context;
    PictureArgs args = picture_arguments(&c->rollout, &c->pass);
    Grid envs = grid_items(c->rollout.batch.count, 1);
    args.timeouts = c->timeouts;
    queue_phase(queue, PHASE_INFERENCE);
    for (int round = 0; round < 2; round++, args.final = true) {
        pictures_point_launch(queue, envs, &args);
        actor_critic_value(&c->pass, queue);
        values_settle_launch(queue, envs, &args);
    }
}

bool collector_open(Collector *c, const Blas *blas, Queue *queue, Error *error) {
    const Policy *policy = c->policy;
    Rollout *r = &c->rollout;
    r->fault = c->faults + c->rank.index;
    r->scaler = policy->scaler;
    r->exploration.log_std = policy->network.parameters + policy->network.log_std;
    r->exploration.period = policy->design->sde_period;
    r->exploration.frequency = policy->design->sde_frequency;
    r->recurrence.now = c->pass.states;
    if (!c->fused && !actor_critic_open(&c->pass, blas, NULL, queue, error)) return false;
    c->settle = (Graph){settle_values, c, .repeats = c->timeouts.views != NULL};
    c->graph =
        (Graph){c->fused ? fused_rollout : general_step, c, .repeats = c->fused ? 1 : r->steps};
    const Task *task = c->sim.task;
    if (!sim_open(&c->sim, queue, error)) return false;
    if (!c->fused) return true;
    const Kernel *kernel = fused_rollout_kernel(&policy->network, &task->environment->kernels);
    return task_prepare(task, queue->device, c->shares && kernel->shared ? kernel->shared : kernel,
                        error);
}

void collector_close(Collector *c, Queue *queue) {
    graph_close(&c->graph, queue);
    graph_close(&c->settle, queue);
    actor_critic_close(&c->pass);
}

void collector_start(Collector *c, Queue *queue, uint64_t seed, int64_t first) {
    sim_start(&c->sim, queue, seed, first);
    c->rollout.batch = c->sim.batch;
    if (!c->fused) actor_critic_forget(&c->pass, queue);
    queue_zero(queue, c->rollout.clock, sizeof *c->rollout.clock);
    queue_zero(queue, c->rollout.fault, sizeof *c->rollout.fault);
}

void collector_record(Collector *c, Queue *queue) {
    graph_record(&c->graph, queue, c->graph.repeats, c->graph.body, c);
    if (c->settle.repeats) graph_record(&c->settle, queue, 1, settle_values, c);
}

void collector_run(const Collector *c, Queue *queue) {
    if (!c->fused) {
        queue_phase(queue, PHASE_INFERENCE);
        actor_critic_load(&c->pass, queue);
    }
    graph_run(&c->graph, queue);
    graph_run(&c->settle, queue);
}

void collector_tally(const Collector *c, const EpisodeWindow *window, const Statistics *statistics,
                     Gathered more, Ranks *ranks, Queue *queue) {
    queue_phase(queue, PHASE_LEARNING);
    window_pick(window, queue);
    const size_t sends = window->rank.peers > 0;
    const Gathered parts[] = {more,
                              {window->sent_rings, sends * sizeof(Episode) * window->size},
                              {window->sent_counts, sends * sizeof(int64_t) * window->sources},
                              {c->faults, sizeof(uint64_t)},
                              statistics_gathered(statistics)};
    ranks_gather(ranks, queue, parts, COUNT_OF(parts),
                 "the all-gather of the rollout's statistics");
    window_update(window, queue);
}

bool collector_load(const Collector *c, Queue *queue, const Rollout *from, Error *error) {
    const Rollout *to = &c->rollout;
    size_t samples = (size_t)(to->steps * to->batch.count), bytes = samples * sizeof(float);
    size_t frames = samples + (size_t)((to->film.depth - 1) * to->batch.count);
    return queue_upload(queue, to->film.frames, from->film.frames, frames * (size_t)to->film.stride,
                        error) &&
           queue_upload(queue, to->samples.records, from->samples.records,
                        bytes * (size_t)to->samples.stride, error) &&
           queue_upload(queue, to->rewards, from->rewards, bytes, error) &&
           queue_upload(queue, to->next_values, from->next_values, bytes, error) &&
           queue_upload(queue, to->ends, from->ends, samples, error);
}

bool collector_explain(const Collector *c, uint64_t code, const char *when, Error *error) {
    static const char *const mend = "mend the environment or its options";
    const char *const tame = c->policy->design->remedy_for_nan;
    const struct {
        const char *what, *remedy;
    } kinds[FAULT_KINDS] = {{"NaN or infinity in the observation", mend},
                            {"no legal action in the mask", mend},
                            {"NaN or infinity in the policy's output", tame},
                            {"NaN or infinity in the value estimate", tame},
                            {"NaN or infinity in the reward", mend},
                            {"NaN or infinity in the loss", tame},
                            {"NaN or infinity in the gradient", tame}};
    Fault fault = fault_decode(code, c->sim.batch.count * rank_count(c->rank));
    if (fault.kind >= FAULT_LOSS)
        return FAIL_DIVERGED(error, "%s, in the update after %s; %s", kinds[fault.kind].what, when,
                             kinds[fault.kind].remedy);
    return FAIL_DIVERGED(error, "%s of environment %lld, at step %lld of %s; %s",
                         kinds[fault.kind].what, (long long)fault.env, (long long)fault.step, when,
                         kinds[fault.kind].remedy);
}
