#include "train/impala/actors.h"

#include "kernels/rl/collect.h"

enum { WEIGHTS, ENVIRONMENTS, STATES, STACKS };

// Where a batch takes many rounds to fill, those that wait were played with at most so many
// weights.
enum { VERSIONS_KEPT = 3 };

static bool goes_by_updates(const Actors *a, int part) {
    return part == WEIGHTS && a->timetable.batch > a->timetable.actors;
}

void actors_plan(Actors *a, Trainer *trainer, const Policy *policy, Timetable timetable,
                 int32_t steps) {
    Memory *memory = &trainer->memory;
    const ActorCritic *network = &policy->network;
    a->policy = *policy;
    MEMORY_ADD(memory, a->policy.network.parameters, network->size)->zeroed = true;
    collector_plan(&a->collector, trainer, &a->policy,
                   (CollectorShape){timetable.actors, steps, COLLECT_UNROLLS, steps});
    blas_plan(&a->blas, memory, trainer->queue.device);

    a->timetable = timetable;
    int64_t rounds = DIVIDE_UP(unrolls_waiting(timetable), timetable.actors);
    const struct {
        const char *name;
        int64_t rows, words;
    } parts[] = {{"beginnings.parameters", 1, network->size},
                 {"beginnings.environments", timetable.actors,
                  (int64_t)trainer->task.environment->slot_size / 4},
                 {"beginnings.states", timetable.actors, network->state_floats},
                 {"beginnings.stacks", timetable.actors, view_stride(&trainer->task.view)}};
    for (int i = 0; i < (a->collector.sim.stacks ? BEGINNING_PARTS : STACKS); i++) {
        a->beginnings[i].rows = parts[i].rows;
        a->beginnings[i].words = (int32_t)parts[i].words;
        a->beginnings[i].places = goes_by_updates(a, i) ? VERSIONS_KEPT : rounds;
        double words =
            (double)parts[i].rows * (double)a->beginnings[i].places * (double)parts[i].words;
        buffer_persist(MEMORY_ADD(memory, a->beginnings[i].kept, words), parts[i].name, TENSOR_U8)
            ->split = i != WEIGHTS;
    }
}

bool actors_open(Actors *a, Trainer *trainer, const Policy *policy, Error *error) {
    Collector *c = &a->collector;
    if (!queue_open_beside(&a->queue, &trainer->queue, error) ||
        !trainer_open_blas(trainer, &a->blas, &a->queue, error))
        return false;
    a->policy.scaler = policy->scaler;
    trainer_collect_statistics(trainer, &c->sim.batch);
    queue_follow(&a->queue, &trainer->queue);
    if (!collector_open(c, &a->blas, &a->queue, error)) return false;
    collector_start(c, &a->queue, (uint64_t)trainer->options.seed,
                    trainer->rank.index * c->sim.batch.count);
    queue_phase(&a->queue, PHASE_IDLE);
    collector_record(c, &a->queue);
    a->beginnings[WEIGHTS].live = (uint32_t *)a->policy.network.parameters;
    a->beginnings[ENVIRONMENTS].live = c->sim.batch.slots;
    a->beginnings[STATES].live = (uint32_t *)c->pass.states;
    a->beginnings[STACKS].live = (uint32_t *)c->sim.batch.views;
    return queue_wait(&a->queue, error);
}

void actors_close(Actors *a) {
    Error ignored;
    if (a->queue.device) queue_wait(&a->queue, &ignored);
    collector_close(&a->collector, &a->queue);
    blas_close(&a->blas);
    queue_close(&a->queue);
}

static void copy_beginning(const Actors *a, int64_t round, bool keeps, Queue *queue) {
    for (int i = 0; i < BEGINNING_PARTS && a->beginnings[i].places; i++) {
        int32_t words = a->beginnings[i].words;
        int64_t places = a->beginnings[i].places,
                index = goes_by_updates(a, i) ? updates_after(a->timetable, round - 1) : round;
        uint32_t *kept = a->beginnings[i].kept + index % places * words,
                 *live = a->beginnings[i].live;
        int64_t stride = places * words;
        words_copy_launch(queue, grid_items(a->beginnings[i].rows * words, 1),
                          keeps ? &(WordsCopy){kept, live, stride, words, words}
                                : &(WordsCopy){live, kept, words, stride, words});
    }
}

void actors_begin(const Actors *a, const float *parameters, int64_t round, Queue *queue) {
    int32_t words = a->beginnings[WEIGHTS].words;
    queue_phase(queue, PHASE_LEARNING);
    words_copy_launch(
        queue, grid_items(words, 1),
        &(WordsCopy){a->beginnings[WEIGHTS].live, (const uint32_t *)parameters, .columns = words});
    copy_beginning(a, round, true, queue);
}

void actors_rewind(const Actors *a, int64_t round, Queue *queue) {
    const Rollout *r = &a->collector.rollout;
    copy_beginning(a, round, false, queue);
    queue_zero(queue, r->clock, sizeof *r->clock);
    clock_advance_launch(queue, grid_items(1, 1), &(ClockArgs){r->clock, round * r->steps});
    sim_observe(&a->collector.sim, queue);
}

void actors_play(Actors *a, Queue *queue) {
    queue_phase(queue, PHASE_WAITING);
    queue_follow(&a->queue, queue);
    collector_run(&a->collector, &a->queue);
}

void actors_await(Actors *a, Queue *queue) {
    queue_phase(queue, PHASE_WAITING);
    queue_follow(queue, &a->queue);
}
