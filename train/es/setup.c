// Puts the parts of an evolution together, and offers them as an Algorithm.
#include "train/es/es.h"

// Upstream's table. In progress.csv, `steps` is taken by the count of the whole run.
static const char *const table[] = {"gen", "nevals", "steps", "min", "avg", "std", "max", NULL};
static const char *const metric_names[ES_METRICS] = {
    "gen", "nevals", "gen_steps", "min", "avg", "std", "max", "nan_fitness", "hof_max", "sigma"};

static bool configure(Trainer *trainer, json_t *given, Error *error) {
    Es *es = trainer->state;
    return es_resolve(trainer, &es->options, &es->search, given, error);
}

// MU_ES plays its parents too.
static void widen(json_t *config, int ranks) {
    json_t *optimizer = json_object_get(config, "optimizer");
    json_t *children = json_object_get(optimizer, "lambda_");
    json_t *size = children ? children : json_object_get(optimizer, "population_size");
    json_int_t parents = children ? json_integer_value(json_object_get(optimizer, "mu")) : 0;
    json_integer_set(size, ranks * (json_integer_value(size) + parents) - parents);
}

static Trials rules_of(const Es *es) {
    const RunnerOptions *o = &es->options.episode_runner;
    return (Trials){.runs = o->number_fitness_runs,
                    .last_step = o->max_steps_per_run ? o->max_steps_per_run + 1 : 0,
                    .penalty = o->max_steps_penalty,
                    .action_gain = es->options.action_gain,
                    .shares_seed = es->search.options.fix_seed_for_generation,
                    .skips_repeated_frames = o->skip_repeated_frames};
}

static void divide_population(Es *es, const Trainer *trainer) {
    int64_t size = es->search.population.size, ranks = rank_count(trainer->rank);
    int64_t granule = player_granule(trainer, &es->blueprint, &es->search.population);
    es->ranks = trainer->purpose.ranks;
    es->share = MIN(ROUND_UP(DIVIDE_UP(size, ranks), granule), size);
    es->search.ranking.padding = (int32_t)(ranks * es->share - size);
    es->generation.first = MIN(trainer->rank.index * es->share, size);
}

static bool plan_players(Es *es, Trainer *trainer, Error *error) {
    const Purpose *purpose = &trainer->purpose;
    Player *main = purpose->trains ? &es->player : &es->evaluator;
    es->player.trials = es->evaluator.trials = rules_of(es);
    es->player.trials.population = es->search.population;
    es->player.trials.trains = true;
    int64_t first = es->generation.first, runs = es->player.trials.runs;
    es->player.trials.first = first * runs;
    es->player.trials.count = MIN(es->share, es->search.population.size - first) * runs;
    es->evaluator.trials.population = (Population){.size = 1, .length = es->blueprint.brain.genes};
    es->evaluator.trials.count = es->evaluator.trials.runs = (int32_t)purpose->episodes;
    if (!trainer_choose_path(trainer, player_obstacle(trainer, &es->blueprint, &main->trials),
                             error))
        return false;
    if (main->trials.last_step) trainer->cut_length = 0;
    if (trainer->cut_length) {
        es->player.trials.last_step = es->evaluator.trials.last_step = trainer->cut_length;
        es->player.trials.penalty = es->evaluator.trials.penalty = 0;
    }
    player_plan(main, trainer, &es->blueprint, purpose->draws);
    trainer->bf16 &= main->form == PLAY_SHARED;
    if (purpose->trains && purpose->episodes)
        player_plan(&es->evaluator, trainer, &es->blueprint, false);
    return trainer->bf16 || trainer->options.precision != PRECISION_BF16 ||
           FAIL_INPUT(error,
                      "precision bf16 needs OPENAI_ES of rank 1 and a FeedForward brain with "
                      "two hidden layers of up to 64 units; use precision=auto");
}

static bool plan(Trainer *trainer, Error *error) {
    Es *es = trainer->state;
    Blueprint *blueprint = &es->blueprint;
    Memory *memory = &trainer->memory;
    const Device *device = trainer->queue.device;
    if (trainer->purpose.stochastic)
        return FAIL_INPUT(error, "an evolved brain has no distribution to draw actions from; leave "
                                 "out --stochastic");
    if (!blueprint_draw(blueprint, &es->options.brain, &trainer->task, device,
                        (uint64_t)trainer->options.seed, error))
        return false;
    blueprint_plan(blueprint, memory);
    trainer->parameters = blueprint->brain.genes;
    if (trainer->purpose.trains) {
        Genetics genetics = {blueprint->brain.genes, blueprint->factor_count, blueprint->factors};
        divide_population(es, trainer);
        if (!search_plan(&es->search, genetics, memory, device, error)) return false;
        buffer_persist(MEMORY_ADD(memory, es->generation.summary, 1), "summary", TENSOR_U8);
    } else {
        MEMORY_ADD(memory, es->policy, blueprint->brain.genes);
    }
    return plan_players(es, trainer, error);
}

static bool start_training(Es *es, Trainer *trainer, Error *error) {
    Queue *queue = &trainer->queue;
    Search *search = &es->search;
    bool guesses = search->optimiser->needs_guess;
    es->policy = search->policy;
    if (guesses && !queue_upload(queue, es->policy, es->blueprint.guess,
                                 sizeof(float) * (size_t)trainer->parameters, error))
        return false;
    search_start(search, queue, guesses);

    Trials *trials = &es->player.trials;
    trials->population = search->population;
    trials->seed = (uint64_t)trainer->options.seed;
    es->statistics = &trainer->statistics;
    trainer_collect_statistics(trainer, &es->player.sim.batch);
    es->player.sim.batch.cut_at = trials->last_step;
    if (!player_open(&es->player, queue, error)) return false;
    es->generation = (Generation){trials->episodes,       trials->runs,       search->ranking,
                                  search->hall,           search->generation, search->sigma,
                                  es->generation.summary, trainer->report,    es->generation.first,
                                  trainer->cut_length};
    for (int i = 0; i < ES_METRICS; i++) trainer->metrics[i] = metric_names[i];
    if (!search->sigma) trainer->metrics[ES_SIGMA] = NULL;
    graph_record(&es->begin, queue, 1, es_begin, es);
    graph_record(&es->conclude, queue, 1, es_conclude, es);
    return true;
}

static bool start(Trainer *trainer, Error *error) {
    Es *es = trainer->state;
    if (trainer->purpose.trains && !start_training(es, trainer, error)) return false;
    es->evaluator.trials.population.genomes = es->policy;
    return !trainer->purpose.episodes || player_open(&es->evaluator, &trainer->queue, error);
}

static void close_parts(Trainer *trainer) {
    Es *es = trainer->state;
    graph_close(&es->begin, &trainer->queue);
    graph_close(&es->conclude, &trainer->queue);
    player_close(&es->player, &trainer->queue);
    player_close(&es->evaluator, &trainer->queue);
    search_close(&es->search);
    blueprint_close(&es->blueprint);
}

static bool explain(const Trainer *trainer, const Report *report, Error *error) {
    return FAIL_DIVERGED(
        error,
        "every candidate of generation %lld has NaN or infinite fitness; check the "
        "observations, rewards and masks of %s, or keep the genes smaller",
        (long long)report->iterations - 1, trainer->task.registration->id);
}

static bool evaluate(Trainer *trainer, uint64_t seed, Episode *episodes, const Watcher *watcher,
                     Error *error) {
    Player *player = &((Es *)trainer->state)->evaluator;
    player->trials.seed = seed;
    if (!watcher) es_play_policy(trainer, seed);
    else if (!player_show(player, &trainer->queue, watcher, error)) return false;
    return queue_download(&trainer->queue, episodes, player->trials.episodes,
                          sizeof *episodes * (size_t)player->trials.count, error);
}

static const struct NestedOptions nested[] = {
    {"optimizer", search_options, NULL},
    {"optimizer", mu_es_options, "MU_ES"},
    {"optimizer", cma_es_options, "CMA_ES"},
    {"optimizer", openai_es_options, "OPENAI_ES"},
    {"brain", brain_options, NULL},
    {"brain", ctrnn_options, "CTRNN"},
    {"brain", cnn_ctrnn_options, "CNN_CTRNN"},
    {"brain.cnn_conf", cnn_options, NULL},
    {"brain", feed_forward_options, "FeedForward"},
    {"brain", lstm_options, "LSTM"},
    {"brain", concatenated_options, "ConcatenatedBrain_LSTM"},
    {"episode_runner", es_runner_options, NULL},
    {0}};

const Algorithm es_algorithm = {
    .name = "es",
    .summary = "Evolution strategies, with the keys of NeuroEvolution-CTRNN",
    .state_size = sizeof(Es),
    .options = es_options,
    .nested = nested,
    .budget_key = "number_generations",
    .telltales = (const char *const[]){"brain", "episode_runner", "number_generations", NULL},
    .table = table,
    .sampling = SAMPLING_NEVER,
    .advice =
        {[PHASE_SIMULATION] = "a larger population in `optimizer` steps more environments at once",
         [PHASE_INFERENCE] =
             "`brain` sizes the network; path=auto plays whole episodes in one kernel where it can",
         [PHASE_FUSED] =
             "episode_runner.number_fitness_runs multiplies it; path=general times its parts apart",
         [PHASE_LEARNING] =
             "it grows with `brain`'s genome; optimizer.diagonal and optimizer.rank lessen it",
         [PHASE_COLLECTIVES] =
             "ranks wait for the longest episode; more members in `optimizer` even them out"},
    .make_way = es_make_way,
    .translate = es_translate,
    .configure = configure,
    .widen = widen,
    .plan = plan,
    .start = start,
    .close = close_parts,
    .iterate = es_iterate,
    .refresh = es_refresh,
    .check_state = es_check_state,
    .explain = explain,
    .evaluate = evaluate,
    .save_policy = es_save_policy,
    .save_records = es_save_records,
    .load_policy = es_load_policy,
    .adopt_policy = es_adopt_policy};
