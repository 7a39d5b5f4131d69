#include "train/ppo/collector.h"

#include "kernels/fused/fused.h"
#include "kernels/rl/collect.h"

void collector_plan(Collector *c, Trainer *trainer, const Policy *policy, int64_t envs,
                    int32_t steps, bool trains) {
    Memory *memory = &trainer->memory;
    const Head *head = &policy->network.head;
    *c = (Collector){policy, trainer->fused,
                     .rollout = {.head = *head,
                                 .steps = steps,
                                 .samples = samples_layout(trainer->task.view, head->space.count)}};
    Rollout *r = &c->rollout;
    Buffer *slots = sim_plan(&c->sim, &trainer->task, envs, memory);
    Buffer *clock = MEMORY_ADD(memory, r->clock, 1);
    if (trains) {
        c->rank = trainer->rank;
        buffer_persist(slots, "environments", TENSOR_U8)->split = true;
        buffer_persist(clock, "clock", TENSOR_I64);
    }
    double samples = (double)envs * steps;
    MEMORY_ADD(memory, c->faults, rank_count(c->rank))->zeroed = true;
    MEMORY_ADD(memory, r->samples.records, samples * r->samples.stride);
    MEMORY_ADD(memory, r->rewards, samples);
    MEMORY_ADD(memory, r->ends, samples);
    MEMORY_ADD(memory, r->next_values, samples);
    MEMORY_ADD(memory, r->episodes, samples);
    if (head->sde_inputs)
        MEMORY_ADD(memory, r->exploration.noise, (double)envs * (double)policy->network.spreads);
    if (!c->fused) actor_critic_plan(&c->pass, &policy->network, (int32_t)envs, false, memory);
}

static void advance_clock(const Rollout *rollout, Queue *queue, int64_t steps) {
    clock_advance_launch(queue, grid_items(1, 1), &(ClockArgs){rollout->clock, steps});
}

static void fused_rollout(void *context, Queue *queue) {
    const Collector *c = context;
    fused_collect(queue, &c->policy->network, &c->sim.task->environment->kernels, &c->rollout);
    advance_clock(&c->rollout, queue, c->rollout.steps);
}

static CollectArgs collect_arguments(const Rollout *rollout, const ActorCriticPass *pass) {
    return (CollectArgs){*rollout,
                         rollout->batch.view.inputs,
                         pass->data.inputs,
                         mlp_outputs(&pass->towers[POLICY_TOWER]),
                         pass->variances,
                         actor_critic_hidden(pass),
                         mlp_outputs(&pass->towers[VALUE_TOWER])};
}

void collector_act(const Rollout *rollout, const ActorCriticPass *pass, Queue *queue) {
    const Batch *batch = &rollout->batch;
    CollectArgs args = collect_arguments(rollout, pass), views = args;
    views.columns = batch->view.words;
    collect_views_launch(queue, grid_items(batch->count * views.columns, 1), &views);
    collect_inputs_launch(queue, grid_items(batch->count * args.columns, 1), &args);
    actor_critic_forward(pass, queue);
    collect_actions_launch(queue, grid_items(batch->count, 100), &args);
}

static void general_step(void *context, Queue *queue) {
    const Collector *c = context;
    const ActorCriticPass *pass = &c->pass;
    const Batch *batch = &c->rollout.batch;
    CollectArgs args = collect_arguments(&c->rollout, pass);
    collector_act(&c->rollout, pass, queue);
    sim_step(&c->sim, queue);
    // Which environments need the value of this view is known only on the device, so all get it.
    collect_inputs_launch(queue, grid_items(batch->count * args.columns, 1), &args);
    mlp_forward(&pass->towers[VALUE_TOWER], &pass->data, queue);
    collect_outcomes_launch(queue, grid_items(batch->count, 10), &args);
    sim_restart(&c->sim, queue);
    advance_clock(&c->rollout, queue, 1);
}

bool collector_open(Collector *c, Trainer *trainer, Error *error) {
    const Policy *policy = c->policy;
    Rollout *r = &c->rollout;
    r->fault = c->faults + c->rank.index;
    r->scaler = policy->scaler;
    r->exploration.log_std = policy->network.parameters + policy->network.log_std;
    r->exploration.period = policy->options->n_steps;
    r->exploration.frequency = policy->options->sde_sample_freq;
    if (!c->fused) actor_critic_start(&c->pass, &trainer->blas, NULL, &trainer->queue);
    c->graph =
        (Graph){c->fused ? fused_rollout : general_step, c, .repeats = c->fused ? 1 : r->steps};
    const Task *task = c->sim.task;
    return sim_open(&c->sim, &trainer->queue, error) &&
           (!c->fused ||
            task_prepare(task, trainer->queue.device,
                         fused_rollout_kernel(&policy->network, &task->environment->kernels),
                         error));
}

void collector_close(Collector *c, Queue *queue) { graph_close(&c->graph, queue); }

void collector_start(Collector *c, Queue *queue, uint64_t seed, int64_t first) {
    sim_start(&c->sim, queue, seed, first);
    c->rollout.batch = c->sim.batch;
    queue_zero(queue, c->rollout.clock, sizeof *c->rollout.clock);
    queue_zero(queue, c->rollout.fault, sizeof *c->rollout.fault);
}

void collector_record(Collector *c, Queue *queue) {
    graph_record(&c->graph, queue, c->graph.repeats, c->graph.body, c);
}

void collector_run(const Collector *c, Queue *queue) { graph_run(&c->graph, queue); }

bool collector_load(const Collector *c, Queue *queue, const Rollout *from, Error *error) {
    const Rollout *to = &c->rollout;
    size_t samples = (size_t)(to->steps * to->batch.count), bytes = samples * sizeof(float);
    return queue_upload(queue, to->samples.records, from->samples.records,
                        bytes * (size_t)to->samples.stride, error) &&
           queue_upload(queue, to->rewards, from->rewards, bytes, error) &&
           queue_upload(queue, to->next_values, from->next_values, bytes, error) &&
           queue_upload(queue, to->ends, from->ends, samples, error);
}

bool collector_explain(const Collector *c, uint64_t code, const char *when, Error *error) {
    static const char *const mend = "mend the environment or its options";
    static const char *const tame = "try a lower learning_rate, or normalize=true";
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
        return FAIL_RUNTIME(error, "%s, in the update after %s; %s", kinds[fault.kind].what, when,
                            kinds[fault.kind].remedy);
    return FAIL_RUNTIME(error, "%s of environment %lld, at step %lld of %s; %s",
                        kinds[fault.kind].what, (long long)fault.env, (long long)fault.step, when,
                        kinds[fault.kind].remedy);
}
