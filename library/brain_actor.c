// An evolved brain acts as the slots of a lockstep do, with the host in place of their admission.
#include <stdlib.h>

#include "library/actor.h"
#include "train/es/es.h"
#include "train/run/format.h"

typedef struct {
    BrainOptions options;
    GenomeLayout genome_layout;
    Lockstep lockstep;
    Grid grid;
    float *genome; // on the host, as are the next two
    RngKey *rng_keys;
    EnvSlot *slots; // at step 0 until the first call
} BrainActor;

static bool configure(BrainActor *a, EnvConfig *env_config, const Safetensors *file, Error *error) {
    json_t *network = format_get_tree(file, "network");
    json_t *resolved = NULL;
    if (!json_object_get(network, "type") || !genome_read_bounds(file, &env_config->spec))
        error_set(error, ERROR_INPUT, "it is damaged: its network or preprocessing makes no sense");
    else resolved = brain_resolve(&a->options, network, false, error);
    bool ok = resolved != NULL;
    json_decref(resolved);
    json_decref(network);
    return ok;
}

static void plan(BrainActor *a, HandleContext *s) {
    Lockstep *l = &a->lockstep;
    EpisodeJobs *t = &l->jobs;
    genome_layout_plan(&a->genome_layout, &s->memory);
    t->brain = a->genome_layout.brain;
    t->space = s->spaces.env_config.spec.actions;
    t->runs = 1;
    t->population = (Population){.size = 1, .length = t->brain.genes};
    MEMORY_ADD(&s->memory, t->population.genomes, t->brain.genes)->initial = a->genome;
    MEMORY_ADD(&s->memory, t->episodes, s->count);
    a->grid = population_evaluator_plan_slots(l, t, s->count, &s->device, &s->memory);
}

static bool open_actor(HlPolicy *policy, const Safetensors *file, const char *path, Error *error) {
    BrainActor *a = policy->state;
    HandleContext *s = &policy->context;
    if (!configure(a, &s->spaces.env_config, file, error) ||
        !genome_layout_build(&a->genome_layout, &a->options, &s->spaces.env_config, &s->device, 0,
                             error))
        return FAIL_WITHIN(error, "%s", path);
    a->genome = genome_read(file, a->genome_layout.brain.genes, path, error);
    if (!a->genome) return false;
    plan(a, s);
    if (genome_scales_actions(file))
        a->lockstep.jobs.action_gain =
            brain_action_gain(&a->options, &s->spaces.env_config.spec.actions);
    MEMORY_ADD(&s->memory, policy->batch.rng_keys, s->count);
    if (!context_commit(s, error)) return false;
    a->lockstep.jobs.batch = policy->batch;
    a->lockstep.jobs.brain = a->genome_layout.brain;
    a->rng_keys = calloc((size_t)s->count, sizeof *a->rng_keys);
    a->slots = calloc((size_t)s->count, sizeof *a->slots);
    return (a->rng_keys && a->slots) || FAIL_RUNTIME(error, "out of memory");
}

// Episode e of instance i has the random streams of index e 2^24 + i, of which 56 bits count. Its
// trial is i, which with genomes no stride apart is still the one genome.
static void assign(BrainActor *a, uint64_t seed, int64_t i, bool starts) {
    EnvSlot *slot = &a->slots[i];
    int64_t next = (a->rng_keys[i].index + CONTEXT_MAX_COUNT) % (INT64_C(1) << 56);
    if (starts || !slot->step)
        a->rng_keys[i] = (RngKey){seed, slot->step ? next : i, SLOT_STARTING};
    *slot = (EnvSlot){i, starts ? 1 : slot->step % (INT32_MAX - 1) + 1};
}

static bool act(HlPolicy *policy, const bool *starts, bool sampled, Error *error) {
    if (sampled) return FAIL_INPUT(error, "an evolved brain has no distribution to sample from");
    BrainActor *a = policy->state;
    const EnvBatch *batch = &policy->batch;
    Queue *queue = &policy->context.queue;
    size_t count = (size_t)batch->count;
    for (int64_t i = 0; i < batch->count; i++) assign(a, batch->seed, i, starts && starts[i]);
    if (!queue_upload(queue, batch->rng_keys, a->rng_keys, count * sizeof(RngKey), error) ||
        !queue_upload(queue, a->lockstep.slots, a->slots, count * sizeof(EnvSlot), error))
        return false;
    queue_zero(queue, a->lockstep.tally, sizeof(JobCounts));
    lockstep_forward_launch(queue, a->grid, &a->lockstep);
    if (!queue_download(queue, a->rng_keys, batch->rng_keys, count * sizeof(RngKey), error))
        return false;
    for (int64_t i = 0; i < batch->count; i++)
        if (a->rng_keys[i].status != SLOT_PLAYING) return actor_fail(i, error);
    return true;
}

static void close_actor(HlPolicy *policy) {
    BrainActor *a = policy->state;
    genome_layout_close(&a->genome_layout);
    free(a->genome);
    free(a->rng_keys);
    free(a->slots);
}

const Actor brain_actor = {"es", sizeof(BrainActor), open_actor, act, close_actor};
