// One iteration of PPO. The host only queues it, and waits for none of it.
#include "train/ppo/ppo.h"

void ppo_iterate(Trainer *trainer) {
    Ppo *ppo = trainer->state;
    collector_run(&ppo->collector, &trainer->queue);
    graph_run(&ppo->prepare, &trainer->queue);
    graph_run(&ppo->update, &trainer->queue);
    graph_run(&ppo->conclude, &trainer->queue);
}

void ppo_prepare(void *context, Queue *queue) {
    const Ppo *ppo = context;
    queue_phase(queue, PHASE_LEARNING);
    advantages_estimate(&ppo->advantages, ppo->ranks, queue);
    ppo_begin_launch(queue, grid_items(1, 1), &ppo->control);
}

static Grid one_team(void) { return grid_teams(1, PPO_CONTROL_LANES, TEAM_SUM_SCRATCH, 1); }

// Recorded once, then replayed. Which minibatch is next lives on the device.
void ppo_update(void *context, Queue *queue) {
    const Ppo *ppo = context;
    const Adam *adam = &ppo->control.adam;
    queue_phase(queue, PHASE_LEARNING);
    if (ppo->resident) {
        fused_reside(queue, &ppo->policy.network,
                     &(FusedResident){ppo->gradient.update, ppo->control});
        return;
    }
    gradient_compute(&ppo->gradient, queue);
    gradient_all_reduce(&ppo->gradient, ppo->ranks, queue);
    ppo_decide_launch(queue, one_team(), &ppo->control);
    adam_apply_launch(queue, grid_adam(adam), adam);
}

static void report(const Ppo *ppo, Queue *queue, bool after_update) {
    const ActorCritic *network = &ppo->policy.network;
    ppo_report_launch(
        queue, one_team(),
        &(PpoReportArgs){ppo->control, ppo->window, after_update, ppo->advantages.fit.results,
                         network->parameters + network->log_std, (int32_t)network->log_std_count,
                         ppo->report, ppo->collector.faults});
}

// The observations' statistics move only here, so a rollout and its updates see the same inputs.
void ppo_conclude(void *context, Queue *queue) {
    const Ppo *ppo = context;
    const MomentsArgs *observations = &ppo->observations;
    queue_phase(queue, PHASE_PREPROCESSING);
    if (observations->groups) moments_measure(observations, queue);
    collector_gather_episodes(&ppo->collector, &ppo->window, ppo->statistics,
                              moments_rows(observations), ppo->ranks, queue);
    moments_unite(observations, queue);
    policy_rescale(&ppo->policy, queue, observations->results,
                   observations->size * rank_count(observations->rank));
    report(ppo, queue, true);
    statistics_report(ppo->statistics, queue);
}

void ppo_refresh(Trainer *trainer) {
    const Ppo *ppo = trainer->state;
    policy_rescale(&ppo->policy, &trainer->queue, NULL, 0);
    vec_env_observe(&ppo->collector.vec_env, &trainer->queue);
    report(ppo, &trainer->queue, false);
}

// The statistics of observations are frozen through a rollout, so the first would go unscaled. It
// is played once for its moments alone, and the environments then start again.
static void measure_observations(Trainer *trainer) {
    Ppo *ppo = trainer->state;
    Queue *queue = &trainer->queue;
    const MomentsArgs *observations = &ppo->observations;
    const EnvBatch *batch = &ppo->collector.vec_env.batch;
    collector_run(&ppo->collector, queue);
    moments_measure(observations, queue);
    ranks_gather(ppo->ranks, queue, (Gathered[]){moments_rows(observations)}, 1,
                 "the all-gather of the first observations' statistics");
    moments_unite(observations, queue);
    policy_rescale(&ppo->policy, queue, observations->results,
                   observations->size * rank_count(observations->rank));
    collector_start(&ppo->collector, queue, batch->seed, batch->first);
}

bool ppo_begin_run(Trainer *trainer, bool loaded, Error *error) {
    const Ppo *ppo = trainer->state;
    if (loaded) return policy_forget_constants(&ppo->policy, &trainer->queue, error);
    return !ppo->observations.groups ||
           trainer_play_uncounted(trainer, measure_observations, error);
}
