// Puts AlphaZero's parts together, and offers them as an Algorithm.
#include "train/alphazero/alphazero.h"
#include "train/alphazero/network_file.h"

static const char *const metric_names[COACH_METRICS] = {
    [COACH_POLICY_LOSS] = "train/loss_pi",
    [COACH_VALUE_LOSS] = "train/loss_v",
    [COACH_ENTROPY] = "train/entropy",
    [COACH_LEARNING_RATE] = "train/lr",
    [COACH_UPDATES] = "train/n_updates",
    [COACH_GAMES] = "selfplay/games",
    [COACH_LENGTH] = "selfplay/plies",
    [COACH_FIRST_WINS] = "selfplay/first_player_wins",
    [COACH_DRAWS] = "selfplay/draws",
    [COACH_SIMULATIONS] = "selfplay/simulations",
    [COACH_GATE_WINS] = "arena/new_wins",
    [COACH_GATE_DRAWS] = "arena/draws",
    [COACH_GATE_LOSSES] = "arena/prev_wins",
    [COACH_ACCEPTED] = "arena/accepted",
    [COACH_ELO] = "arena/elo"};

static bool configure(Trainer *trainer, json_t *given, Error *error) {
    return alphazero_resolve(trainer, &((AlphaZero *)trainer->state)->options, given, error);
}

static void scale_for_ranks(json_t *config, int ranks) {
    json_t *games = json_object_get(config, "numEps"),
           *batch = json_object_get(config, "batch_size");
    json_integer_set(games, ranks * json_integer_value(games));
    json_integer_set(batch, ranks * json_integer_value(batch));
}

static bool check_sizes(const Trainer *trainer, const AlphaZeroOptions *o, Error *error) {
    const int32_t ranks = rank_count(trainer->rank);
    return trainer_check_share("numEps", o->numEps, ranks, error) &&
           trainer_check_share("batch_size", o->batch_size, ranks, error) &&
           (o->batch_size >= 2 * ranks ||
            FAIL_INPUT(error,
                       "batch normalisation needs two examples on each rank; use batch_size=%d",
                       2 * ranks));
}

static void plan_coach(Coach *c, const AlphaZeroOptions *o, Trainer *trainer) {
    Memory *memory = &trainer->memory;
    *c = (Coach){trainer->rank,          o->numEps,          o->numIters,
                 o->plies_per_iteration, o->numMCTSSims,     o->lr,
                 o->updateThreshold,     o->rating_interval, o->rating_opponents,
                 .size = o->net.size};
    buffer_persist(MEMORY_ADD(memory, c->counters, 1), "counters", TENSOR_I64);
    buffer_persist(MEMORY_ADD(memory, c->standing, 1), "ratings", TENSOR_F64);
    MEMORY_ADD(memory, c->round, 1)->zeroed = true;
    MEMORY_ADD(memory, c->tallies, rank_count(c->rank))->zeroed = true;
    MEMORY_ADD(memory, c->outcomes, COACH_MATCHES * MATCH_OUTCOMES)->zeroed = true;
}

static bool plan(Trainer *trainer, Error *error) {
    AlphaZero *az = trainer->state;
    const AlphaZeroOptions *o = &az->options;
    const TrainerMode *mode = &trainer->mode;
    if (!trainer_choose_path(trainer, "it takes no convolutions", error)) return false;
    trainer->fallback_reason = NULL;
    trainer->needs_blas = trainer->queue.device->is_gpu;
    trainer->parameters = boardnet_parameters(&o->net);
    game_plan(&az->game, &trainer->env_config, mode->draws, &trainer->memory);
    if (mode->trains || mode->episodes)
        buffer_persist(MEMORY_ADD(&trainer->memory, az->parameters, o->net.size), "parameters",
                       TENSOR_F32);
    if (mode->episodes) arena_plan_evaluation(&az->evaluation, &az->game, o, trainer);
    if (!mode->trains) return true;

    if (!check_sizes(trainer, o, error)) return false;
    plan_coach(&az->coach, o, trainer);
    selfplay_plan(&az->selfplay, &az->game, o, trainer);
    az_learner_plan(&az->learner, &az->game, o, &az->coach, trainer);
    arena_plan_training(&az->arena, &az->game, o, trainer);
    for (int i = 0; i < COACH_METRICS; i++) trainer->metrics[i] = metric_names[i];
    return true;
}

static Weights weights_of(Trainer *trainer) {
    const AlphaZero *az = trainer->state;
    return (Weights){&az->options.net, az->parameters, trainer, &trainer->queue};
}

static bool start(Trainer *trainer, Error *error) {
    AlphaZero *az = trainer->state;
    if (!game_open(&az->game, &trainer->queue, error) ||
        !arena_open(&az->evaluation, trainer, error))
        return false;
    if (!trainer->mode.trains) return true;
    az->coach.fault = az->game.rules.fault;
    az->coach.report = trainer->report;
    selfplay_open(&az->selfplay, az->coach.tallies + trainer->rank.index, trainer);
    az_learner_open(&az->learner, &az->selfplay.recording.replay, az->parameters, &az->coach,
                    trainer);
    trainer->convolutions = az->learner.pass.method;
    return arena_open(&az->arena, trainer, error) &&
           network_initialize(weights_of(trainer), (uint64_t)trainer->options.seed, error);
}

static void close_parts(Trainer *trainer) {
    AlphaZero *az = trainer->state;
    searcher_close(&az->selfplay.searcher, &trainer->queue);
    az_learner_close(&az->learner, &trainer->queue);
    arena_close(&az->arena, &trainer->queue);
    arena_close(&az->evaluation, &trainer->queue);
}

static bool check_state(Trainer *trainer, int64_t most_steps, Error *error) {
    const Coach *coach = &((const AlphaZero *)trainer->state)->coach;
    CoachCounters c;
    return queue_download(&trainer->queue, &c, coach->counters, sizeof c, error) &&
           ((c.iterations <= MIN(MOST_ITERATIONS, most_steps / trainer->iteration_steps) &&
             c.ticks == c.iterations * coach->plies) ||
            FAIL_INPUT(error, "'counters' has %lld plies after %lld iterations, which no run does",
                       (long long)c.ticks, (long long)c.iterations));
}

static bool describe_fault(const Trainer *trainer, const Report *report, Error *error) {
    return game_describe_fault(&((const AlphaZero *)trainer->state)->game, report->fault, error) ||
           FAIL_WITHIN(error, "in iteration %lld", (long long)report->iterations);
}

static bool evaluate(Trainer *trainer, uint64_t seed, Episode *episodes,
                     const FrameSink *frame_sink, Error *error) {
    AlphaZero *az = trainer->state;
    return arena_evaluate(&az->evaluation, az->parameters, seed, episodes, frame_sink, trainer,
                          error);
}

static bool save_policy(Trainer *trainer, const char *path, Error *error) {
    return network_save(weights_of(trainer), path, error);
}

static bool load_policy(Trainer *trainer, const char *path, Error *error) {
    return network_load(weights_of(trainer), path, error);
}

static const char *const signature_keys[] = {"numIters", "numEps", "numMCTSSims", "mcts", NULL};
static const struct NestedOptions nested[] = {{0}};

const Algorithm alphazero_algorithm = {
    .name = "alphazero",
    .summary =
        "Self-play with tree search for board games, with the arguments of alpha-zero-general",
    .state_size = sizeof(AlphaZero),
    .options = alphazero_options,
    .nested = nested,
    .budget_key = "numIters",
    .signature_keys = signature_keys,
    .sampling = SAMPLING_NEVER,
    .advice = {[PHASE_SIMULATION] =
                   "a shallower opponent, or a greater rating_interval, spends less on the rules",
               [PHASE_INFERENCE] =
                   "a greater numEps makes larger batches; num_blocks sets the work",
               [PHASE_SEARCH] = "a greater numEps tends more trees at once",
               [PHASE_LEARNING] =
                   "fewer epochs make fewer updates, and a greater batch_size larger ones",
               [PHASE_COLLECTIVES] = "a greater batch_size exchanges gradients less often"},
    .translate = alphazero_translate,
    .configure = configure,
    .scale_for_ranks = scale_for_ranks,
    .plan = plan,
    .start = start,
    .close = close_parts,
    .iterate = alphazero_iterate,
    .refresh = alphazero_refresh,
    .check_state = check_state,
    .describe_fault = describe_fault,
    .evaluate = evaluate,
    .save_policy = save_policy,
    .load_policy = load_policy,
    .config_from_policy = network_config_from_policy};
