// An evolved brain acts as the seats of a lockstep do, with the host in place of their admission.
#include <stdlib.h>

#include "library/actor.h"
#include "train/es/es.h"
#include "train/format.h"

typedef struct {
    BrainOptions options;
    Blueprint blueprint;
    Lockstep lockstep;
    Grid grid;
    float *genome; // on the host, as are the next two
    Origin *origins;
    Seat *seats; // at step 0 until the first call
} BrainActor;

static bool configure(BrainActor *a, Task *task, const Safetensors *file, Error *error) {
    json_t *network = format_get_tree(file, "network");
    json_t *resolved = NULL;
    if (!json_object_get(network, "type") || !genome_read_bounds(file, &task->spec))
        error_set(error, ERROR_INPUT, "it is damaged: its network or preprocessing makes no sense");
    else resolved = brain_resolve(&a->options, network, false, error);
    bool ok = resolved != NULL;
    json_decref(resolved);
    json_decref(network);
    return ok;
}

static void plan(BrainActor *a, Station *s) {
    Lockstep *l = &a->lockstep;
    Trials *t = &l->trials;
    blueprint_plan(&a->blueprint, &s->memory);
    t->brain = a->blueprint.brain;
    t->space = s->spaces.task.spec.actions;
    t->runs = 1;
    t->population = (Population){.size = 1, .length = t->brain.genes};
    MEMORY_ADD(&s->memory, t->population.genomes, t->brain.genes)->initial = a->genome;
    MEMORY_ADD(&s->memory, t->episodes, s->count);
    a->grid = player_plan_seats(l, t, s->count, &s->device, &s->memory);
}

static bool open_actor(HlPolicy *policy, const Safetensors *file, const char *path, Error *error) {
    BrainActor *a = policy->state;
    Station *s = &policy->station;
    if (!configure(a, &s->spaces.task, file, error) ||
        !blueprint_draw(&a->blueprint, &a->options, &s->spaces.task, &s->device, 0, error))
        return FAIL_WITHIN(error, "%s", path);
    a->genome = genome_read(file, a->blueprint.brain.genes, path, error);
    if (!a->genome) return false;
    plan(a, s);
    if (genome_scales_actions(file))
        a->lockstep.trials.action_gain =
            brain_action_gain(&a->options, &s->spaces.task.spec.actions);
    MEMORY_ADD(&s->memory, policy->batch.origins, s->count);
    if (!station_commit(s, error)) return false;
    a->lockstep.trials.batch = policy->batch;
    a->lockstep.trials.brain = a->blueprint.brain;
    a->origins = calloc((size_t)s->count, sizeof *a->origins);
    a->seats = calloc((size_t)s->count, sizeof *a->seats);
    return (a->origins && a->seats) || FAIL_RUNTIME(error, "out of memory");
}

// Episode e of instance i has the random streams of index e 2^24 + i, of which 56 bits count. Its
// trial is i, which with genomes no stride apart is still the one genome.
static void admit(BrainActor *a, uint64_t seed, int64_t i, bool starts) {
    Seat *seat = &a->seats[i];
    int64_t next = (a->origins[i].index + STATION_MAX_COUNT) % (INT64_C(1) << 56);
    if (starts || !seat->step) a->origins[i] = (Origin){seed, seat->step ? next : i, SEAT_STARTING};
    *seat = (Seat){i, starts ? 1 : seat->step % (INT32_MAX - 1) + 1};
}

static bool act(HlPolicy *policy, const bool *starts, bool sampled, Error *error) {
    if (sampled) return FAIL_INPUT(error, "an evolved brain has no distribution to sample from");
    BrainActor *a = policy->state;
    const Batch *batch = &policy->batch;
    Queue *queue = &policy->station.queue;
    size_t count = (size_t)batch->count;
    for (int64_t i = 0; i < batch->count; i++) admit(a, batch->seed, i, starts && starts[i]);
    if (!queue_upload(queue, batch->origins, a->origins, count * sizeof(Origin), error) ||
        !queue_upload(queue, a->lockstep.seats, a->seats, count * sizeof(Seat), error))
        return false;
    queue_zero(queue, a->lockstep.tally, sizeof(Tally));
    lockstep_think_launch(queue, a->grid, &a->lockstep);
    if (!queue_download(queue, a->origins, batch->origins, count * sizeof(Origin), error))
        return false;
    for (int64_t i = 0; i < batch->count; i++)
        if (a->origins[i].status != SEAT_PLAYING) return actor_fail(i, error);
    return true;
}

static void close_actor(HlPolicy *policy) {
    BrainActor *a = policy->state;
    blueprint_close(&a->blueprint);
    free(a->genome);
    free(a->origins);
    free(a->seats);
}

const Actor brain_actor = {"es", sizeof(BrainActor), open_actor, act, close_actor};
