// What a step takes, in words and in FLOP or bytes. All come from the shapes that were planned.
//
// Only the multiply-adds of layers count. Environments, activations, losses and optimisers do not.
#include "base/text.h"
#include "tools/bench/bench.h"
#include "train/alphazero/alphazero.h"
#include "train/es/es.h"
#include "train/impala/impala.h"
#include "train/ppo/ppo.h"

static ShortText name_of(const EnvConfig *env_config) {
    const char *game = json_string_value(json_object_get(env_config->resolved, "game"));
    ShortText name;
    snprintf(name.text, sizeof name.text, "%.60s%s%.30s", env_config->registration->id,
             game ? " " : "", game ? game : "");
    return name;
}

static double dense_flop(const Layer *layer) { return 2.0 * layer->inputs * layer->outputs; }

static double mlp_flop(const Mlp *mlp) {
    double flop = 0;
    for (int i = 0; i < mlp->depth; i++) flop += dense_flop(&mlp->layers[i]);
    return flop;
}

static double convolution_flop(const TrunkLayer *l) {
    return dense_flop(&l->layer) * l->convolved.height * l->convolved.width;
}

static double forward_flop(const ActorCritic *network) {
    double flop = mlp_flop(&network->encoder) + mlp_flop(&network->linear_critic);
    for (int t = 0; t < TOWERS; t++) flop += mlp_flop(&network->towers[t]);
    for (int t = 0; t < network->trunk_count; t++)
        for (int i = 0; i < network->trunks[t].depth; i++)
            flop += convolution_flop(&network->trunks[t].layers[i]);
    for (int t = 0; t < core_count(network); t++)
        for (int i = 0; i < network->core_depth; i++) {
            const Lstm *lstm = &network->cores[t][i];
            flop += dense_flop(&lstm->input) + dense_flop(&lstm->recurrent) +
                    2.0 * lstm->kind.feedbacks * lstm->input.outputs;
        }
    return flop;
}

// Of the layers that read the observation.
static double first_flop(const ActorCritic *network) {
    double flop = 0;
    for (int t = 0; t < network->trunk_count; t++)
        flop += convolution_flop(network->trunks[t].layers);
    if (network->trunk_count) return flop;
    if (network->encoder.depth) return dense_flop(network->encoder.layers);
    for (int t = 0; t < core_count(network); t++) flop += dense_flop(&network->cores[t][0].input);
    if (network->core_depth) return flop + mlp_flop(&network->linear_critic);
    for (int t = 0; t < TOWERS; t++) flop += dense_flop(network->towers[t].layers);
    return flop;
}

// A step is acted on once. Each time that it is learnt from, a layer makes its outputs, its
// weights' gradient and, unless it is a first one, its inputs' gradient.
static void count_learning(const Trainer *trainer, const ActorCritic *network, int32_t times,
                           Cost *cost) {
    cost->flop = (1 + 3.0 * times) * forward_flop(network) - times * first_flop(network);
    if (network->trunk_count && !trainer->queue.device->is_gpu)
        cost->unbounded = "a CPU's convolutions skip zeros and repeated patches";
}

static void account_ppo(const Trainer *trainer, Measurement *m) {
    const Ppo *ppo = trainer->state;
    const PpoOptions *o = &ppo->options;
    snprintf(m->work, sizeof m->work,
             "PPO on %d x %.60s, %s of %lld parameters, horizon %d, %d epochs in minibatches of "
             "%lld",
             o->n_envs, name_of(&trainer->env_config).text,
             json_string_value(json_object_get(trainer->config, "policy")),
             (long long)trainer->parameters, o->n_steps, o->n_epochs, (long long)o->batch_size);
    count_learning(trainer, &ppo->policy.network, o->n_epochs, &m->cost);
    if (!isnan(o->target_kl)) m->cost.unbounded = "target_kl may cut the epochs short";
}

static void account_impala(const Trainer *trainer, Measurement *m) {
    const Impala *impala = trainer->state;
    const ImpalaOptions *o = &impala->options;
    snprintf(m->work, sizeof m->work,
             "IMPALA on %d x %.60s, %s network of %lld parameters, batches of %d unrolls of %d "
             "steps, %d frames a step",
             o->num_actors, name_of(&trainer->env_config).text,
             o->network == NETWORK_DEEP ? "deep" : "shallow", (long long)trainer->parameters,
             o->batch_size, o->unroll_length, env_frames_per_step(&trainer->env_config));
    count_learning(trainer, &impala->policy.network, 1, &m->cost);
}

// A convolution makes the outputs that its pool covers.
static double brain_flop(const Brain *brain) {
    double flop = 0;
    for (int i = 0; brain->pixels && i < CONVOLUTIONS; i++) {
        const BrainConvolution *c = &brain->convolutions[i];
        double stride = MIN(c->pool_stride, c->pool);
        flop += 2.0 * c->features * c->taps * ((c->pooled_height - 1) * stride + c->pool) *
                ((c->pooled_width - 1) * stride + c->pool);
    }
    for (const BrainLayer *l = brain->layers; l < brain->layers + brain->layer_count; l++)
        flop += 2.0 * (l->kind == LAYER_LSTM ? 4 : 1) * l->size *
                (l->input.entries + l->recurrent.entries);
    return flop;
}

static void account_es(const Trainer *trainer, Measurement *m) {
    const Es *es = trainer->state;
    const json_t *config = trainer->config;
    snprintf(m->work, sizeof m->work,
             "%s on %.60s, %s of %d genes, %lld members, %lld episodes a generation",
             json_string_value(json_object_get(json_object_get(config, "optimizer"), "type")),
             name_of(&trainer->env_config).text,
             json_string_value(json_object_get(json_object_get(config, "brain"), "type")),
             es->genome_layout.brain.genes, (long long)es->optimizer.population.size,
             (long long)es_episodes(es));
    m->cost.flop = brain_flop(&es->genome_layout.brain);
    if (es->genome_layout.brain.pixels && es->options.episode_runner.skip_repeated_frames)
        m->cost.unbounded = "repeated frames are not convolved";
}

// A step is a move. Its search judges so many positions, and nothing is learnt from it.
static void account_alphazero(const Trainer *trainer, Measurement *m) {
    const AlphaZeroOptions *o = &((const AlphaZero *)trainer->state)->options;
    const SearchSettings search = alphazero_search(o, true);
    snprintf(m->work, sizeof m->work,
             "Self-play of %d x %.60s, %d simulations a move by %s, a network of %lld parameters",
             o->numEps, name_of(&trainer->env_config).text, o->numMCTSSims,
             o->mcts == MCTS_GUMBEL ? "Gumbel search" : "PUCT", (long long)trainer->parameters);
    for (const Unit *u = o->net.units; u <= boardnet_last(&o->net); u++)
        m->cost.flop += 2.0 * search_calls(&search) * extent_pixels(u->out) * u->outputs *
                        (double)extent_size(u->patch);
    if (!trainer->queue.device->is_gpu)
        m->cost.unbounded = "a CPU's convolutions take fewer products, by Winograd's method";
}

void bench_account(const Trainer *trainer, Measurement *m) {
    m->path = trainer_path(trainer);
    m->precision = trainer_precision(trainer);
    m->cost = (Cost){.bf16 = trainer->bf16};
    snprintf(m->matrices, sizeof m->matrices, "%s", trainer->blas.name);
    if (trainer->convolutions)
        snprintf(m->convolutions, sizeof m->convolutions, "%s", trainer->convolutions);
    if (trainer->algorithm == &ppo_algorithm) account_ppo(trainer, m);
    if (trainer->algorithm == &impala_algorithm) account_impala(trainer, m);
    if (trainer->algorithm == &es_algorithm) account_es(trainer, m);
    if (trainer->algorithm == &alphazero_algorithm) account_alphazero(trainer, m);
}

void bench_account_random_rollout(const RandomRollout *r, Measurement *m) {
    bool stores = r->env_config.environment->random_steps != NULL;
    const char *outputs = r->env_config.preprocessing ? ", preprocessing included" : "";
    snprintf(m->work, sizeof m->work, "%lld x %s under random actions, %d steps at a time%s",
             (long long)r->args.batch.count, name_of(&r->env_config).text, r->args.steps,
             stores ? ", all outputs stored" : outputs);
    if (!stores) {
        m->cost.unbounded = "the simulation has no fixed count of operations";
        return;
    }
    m->cost.bytes = (double)(sizeof *r->args.observations * (size_t)obs_stride(&r->env_config.obs) +
                             sizeof *r->args.rewards + sizeof *r->args.dones);
    m->cost.footprint = m->cost.bytes * (double)r->args.batch.count * r->args.steps;
}
