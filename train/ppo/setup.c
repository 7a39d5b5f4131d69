// Puts PPO's parts together, and offers them as an Algorithm.
#include <stdio.h>

#include "train/ppo/ppo.h"
#include "train/ppo/wrappers.h"

static const char *const metric_names[PPO_METRICS] = {
    [PPO_EPISODE_RETURN] = "rollout/ep_rew_mean",
    [PPO_EPISODE_LENGTH] = "rollout/ep_len_mean",
    [PPO_APPROX_KL] = "train/approx_kl",
    [PPO_CLIP_FRACTION] = "train/clip_fraction",
    [PPO_CLIP_RANGE] = "train/clip_range",
    [PPO_CLIP_RANGE_VF] = "train/clip_range_vf",
    [PPO_ENTROPY_LOSS] = "train/entropy_loss",
    [PPO_EXPLAINED_VARIANCE] = "train/explained_variance",
    [PPO_LEARNING_RATE] = "train/learning_rate",
    [PPO_LOSS] = "train/loss",
    [PPO_UPDATES] = "train/n_updates",
    [PPO_POLICY_LOSS] = "train/policy_gradient_loss",
    [PPO_STD] = "train/std",
    [PPO_VALUE_LOSS] = "train/value_loss"};

static bool translate(Trainer *trainer, json_t *given, Error *error) {
    (void)trainer;
    return wrappers_translate(given, error);
}

static bool configure(Trainer *trainer, json_t *given, Error *error) {
    Ppo *ppo = trainer->state;
    return ppo_resolve(trainer, &ppo->options, given, error);
}

static void scale_for_ranks(json_t *config, int ranks) {
    json_t *envs = json_object_get(config, "n_envs"),
           *batch = json_object_get(config, "batch_size");
    json_integer_set(envs, ranks * json_integer_value(envs));
    json_integer_set(batch, ranks * MIN(json_integer_value(batch), INT32_MAX));
}

static void plan_control(Ppo *ppo, Trainer *trainer) {
    const PpoOptions *o = &ppo->options;
    Memory *memory = &trainer->memory;
    // A rollout beyond these 32 bits is planned, so that it can be refused with its size.
    int32_t ranks = rank_count(trainer->rank);
    int64_t samples = MIN(trainer->iteration_steps / ranks, INT32_MAX);
    int64_t batch = MIN(o->batch_size / ranks, samples);
    PpoControl *c = &ppo->control;
    *c = (PpoControl){o->learning_rate,
                      o->clip_range,
                      o->clip_range_vf,
                      o->n_timesteps,
                      o->n_envs / ranks,
                      o->ent_coef,
                      o->vf_coef,
                      o->max_grad_norm,
                      o->target_kl,
                      .sampler = {(uint64_t)trainer->options.seed, NULL, (int32_t)samples,
                                  (int32_t)batch, (int32_t)DIVIDE_UP(samples, batch), o->n_epochs,
                                  .rank = trainer->rank},
                      .adam = {.size = ppo->policy.network.size, .epsilon = 1e-5f}};
    buffer_persist(MEMORY_ADD(memory, c->adam.means, c->adam.size), "adam.means", TENSOR_F32);
    buffer_persist(MEMORY_ADD(memory, c->adam.squares, c->adam.size), "adam.squares", TENSOR_F32);
    buffer_persist(MEMORY_ADD(memory, c->adam.count, 1), "adam.count", TENSOR_I64);
    buffer_persist(MEMORY_ADD(memory, c->counters, 1), "counters", TENSOR_I64);
    MEMORY_ADD(memory, c->adam.step, 1);
    MEMORY_ADD(memory, c->round, 1);
    MEMORY_ADD(memory, c->minibatch, 1)->zeroed = true; // kernels copy it whole, padding included
}

static bool plan_training(Ppo *ppo, Trainer *trainer, Error *error) {
    const PpoOptions *o = &ppo->options;
    const ActorCritic *network = &ppo->policy.network;
    Memory *memory = &trainer->memory;
    plan_control(ppo, trainer);
    MinibatchSampler *sampler = &ppo->control.sampler;
    int32_t batch_size = sampler->batch_size;
    if (network->core_depth) {
        if (!ppo_sequence_length(o, batch_size, &sampler->length, error)) return false;
        sampler->sequences = sampler->samples / sampler->length;
        sampler->envs = (int32_t)ppo->control.envs;
    }
    int64_t envs = ppo->control.envs, samples = envs * o->n_steps;
    ppo->ranks = trainer->mode.ranks;
    // No collective can run inside the resident kernel.
    ppo->resident = trainer->fused && o->resident && !ppo->ranks &&
                    fused_can_reside(trainer->queue.device, network, batch_size);
    collector_plan(&ppo->collector, trainer, &ppo->policy,
                   (CollectorShape){envs, o->n_steps, COLLECT_ROLLOUTS, sampler->length});
    advantages_plan(&ppo->advantages, o, &ppo->control.sampler, memory);
    gradient_plan(&ppo->gradient, trainer, network, sampler, ppo->resident);
    ppo->window = (EpisodeWindow){
        .steps = o->n_steps, .size = o->stats_window_size, .envs = envs, .rank = trainer->rank};
    window_plan(&ppo->window, memory);
    if (o->design.normalize.norm_obs) {
        const Samples *layout = &ppo->collector.rollout.samples;
        ppo->observations =
            (MomentsArgs){NULL,
                          layout->obs.bytes,
                          layout->obs.inputs,
                          samples,
                          1,
                          .stride = (int64_t)layout->stride * (layout->obs.bytes ? 4 : 1),
                          .rank = trainer->rank};
        moments_plan(&ppo->observations, memory);
    }
    for (int i = 0; i < PPO_METRICS; i++) trainer->metrics[i] = metric_names[i];
    if (isnan(o->clip_range_vf.start)) trainer->metrics[PPO_CLIP_RANGE_VF] = NULL;
    if (!network->log_std_count) trainer->metrics[PPO_STD] = NULL;
    return true;
}

static bool plan(Trainer *trainer, Error *error) {
    Ppo *ppo = trainer->state;
    const EnvConfig *env_config = &trainer->env_config;
    if (!policy_plan(&ppo->policy, env_config, &ppo->options.design, &trainer->memory, error))
        return false;
    trainer->parameters = policy_parameters(&ppo->policy);
    const char *fallback_reason =
        fused_fallback_reason(trainer->queue.device, &ppo->policy.network,
                              &env_config->environment->kernels, env_config->obs);
    if (env_config->stack.depth) fallback_reason = "it stacks no frames";
    if (!fallback_reason && trainer->queue.device->is_gpu && !trainer_allows_bf16(trainer))
        fallback_reason = "on a GPU it computes in bf16";
    if (!trainer_choose_path(trainer, fallback_reason, error)) return false;
    trainer->needs_blas = !trainer->fused;
    trainer->multirun = trainer->mode.colocated && trainer->fused &&
                        fused_can_multirun(trainer->queue.device, &ppo->policy.network);
    if (trainer->mode.episodes) evaluator_plan(&ppo->evaluator, trainer, &ppo->policy);
    if (!trainer->mode.trains) return true;

    if (!ppo_check_shares(&ppo->options, rank_count(trainer->rank), error)) return false;
    if (!plan_training(ppo, trainer, error)) return false;
    // Of several faults, a lack of memory is the one to report.
    bool sound =
        ppo_check_schedules(&ppo->options, error) &&
        (ppo->window.steps * ppo->window.envs <= INT32_MAX ||
         FAIL_INPUT(error, "n_envs x n_steps must be below 2^31 for each rank; lower one of them"));
    if (!sound) memory_check(&trainer->memory, trainer->queue.device, error);
    return sound;
}

static bool start_training(Ppo *ppo, Trainer *trainer, Error *error) {
    Queue *queue = &trainer->queue;
    ppo->statistics = &trainer->statistics;
    trainer_collect_statistics(trainer, &ppo->collector.vec_env.batch);
    if (!collector_open(&ppo->collector, &trainer->blas, queue, error)) return false;
    collector_start(&ppo->collector, queue, (uint64_t)trainer->options.seed,
                    trainer->rank.index * ppo->control.envs);

    const Rollout *rollout = &ppo->collector.rollout;
    PpoControl *c = &ppo->control;
    c->sampler.rollouts = &c->counters->rollouts;
    c->advantages = ppo->advantages.minibatches.results;
    c->adam.parameters = ppo->policy.network.parameters;
    c->adam.gradient = ppo->gradient.sum;
    c->squares = ppo->gradient.squares;
    ppo->gradient.fault = c->fault = rollout->fault;
    advantages_open(&ppo->advantages, &ppo->options, &ppo->collector, &c->sampler);
    if (!gradient_open(&ppo->gradient, trainer, rollout, c->minibatch, error)) return false;
    if (ppo->policy.network.trunk_count)
        trainer->convolutions = ppo->gradient.pass.trunks[0].method;
    ppo->window.dones = rollout->dones;
    ppo->window.episodes = rollout->episodes;
    ppo->observations.values = rollout->samples.records;
    ppo->report = trainer->report;

    collector_record(&ppo->collector, queue);
    graph_record(&ppo->prepare, queue, 1, ppo_prepare, ppo);
    // A recurrent minibatch is hundreds of launches by itself.
    int64_t minibatches = ppo->resident ? 1 : ppo_minibatches(c);
    graph_record(&ppo->update, queue, c->sampler.sequences ? 1 : minibatches, ppo_update, ppo);
    ppo->update.repeats = minibatches;
    graph_record(&ppo->conclude, queue, 1, ppo_conclude, ppo);
    return true;
}

static bool start(Trainer *trainer, Error *error) {
    Ppo *ppo = trainer->state;
    const TrainerMode *mode = &trainer->mode;
    return policy_start(&ppo->policy, &trainer->queue, mode->trains,
                        (uint64_t)trainer->options.seed, error) &&
           (!mode->episodes || evaluator_open(&ppo->evaluator, trainer, error)) &&
           (!mode->trains || start_training(ppo, trainer, error));
}

static void close_graphs(Trainer *trainer) {
    Ppo *ppo = trainer->state;
    collector_close(&ppo->collector, &trainer->queue);
    collector_close(&ppo->evaluator.collector, &trainer->queue);
    actor_critic_close(&ppo->gradient.pass);
    graph_close(&ppo->prepare, &trainer->queue);
    graph_close(&ppo->update, &trainer->queue);
    graph_close(&ppo->conclude, &trainer->queue);
}

static bool describe_fault(const Trainer *trainer, const Report *report, Error *error) {
    const Ppo *ppo = trainer->state;
    char when[96];
    snprintf(when, sizeof when, "rollout %lld (which began after %lld steps)",
             (long long)report->iterations, (long long)(report->steps - trainer->iteration_steps));
    return collector_describe_fault(&ppo->collector, report->fault, when, error);
}

static bool evaluate(Trainer *trainer, uint64_t seed, Episode *episodes,
                     const FrameSink *frame_sink, Error *error) {
    Ppo *ppo = trainer->state;
    return evaluator_run(&ppo->evaluator, trainer, seed, episodes, frame_sink, error);
}

static bool evaluate_once(Trainer *trainer, uint64_t seed, Episode *episodes, int64_t count,
                          Error *error) {
    return evaluator_run_once(trainer, &((Ppo *)trainer->state)->policy, seed, episodes, count,
                              error);
}

static bool save_policy(Trainer *trainer, const char *path, Error *error) {
    const Ppo *ppo = trainer->state;
    return policy_save(&ppo->policy, trainer->config, &trainer->queue, path, error);
}

static bool load_policy(Trainer *trainer, const char *path, Error *error) {
    const Ppo *ppo = trainer->state;
    return policy_load(&ppo->policy, trainer->config, &trainer->queue, path, error);
}

static const struct NestedOptions nested[] = {{"policy_kwargs", ppo_policy_options, NULL},
                                              {"policy_kwargs", ppo_lstm_options, "With an LSTM"},
                                              {"normalize", ppo_normalize_options, NULL},
                                              {0}};

const Algorithm ppo_algorithm = {
    .name = "ppo",
    .summary = "Proximal Policy Optimization, with the keys of Stable-Baselines3",
    .state_size = sizeof(Ppo),
    .options = ppo_options,
    .nested = nested,
    .budget_key = "n_timesteps",
    .advice =
        {[PHASE_SIMULATION] = "a greater n_envs steps more environments at once",
         [PHASE_INFERENCE] =
             "a greater n_envs makes larger products; policy_kwargs sizes the network",
         [PHASE_FUSED] =
             "a greater n_envs fills a GPU; path=general times simulation and inference apart",
         [PHASE_LEARNING] =
             "lower n_epochs, raise batch_size, or shrink the network in policy_kwargs",
         [PHASE_COLLECTIVES] = "a greater batch_size exchanges gradients less often"},
    .before_override = ppo_before_override,
    .translate = translate,
    .configure = configure,
    .scale_for_ranks = scale_for_ranks,
    .plan = plan,
    .start = start,
    .close = close_graphs,
    .begin = ppo_begin_run,
    .iterate = ppo_iterate,
    .refresh = ppo_refresh,
    .describe_fault = describe_fault,
    .evaluate = evaluate,
    .evaluate_once = evaluate_once,
    .save_policy = save_policy,
    .load_policy = load_policy,
    .config_from_policy = ppo_config_from_policy};
