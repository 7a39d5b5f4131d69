// One iteration of AlphaZero. The host only queues it, and waits only to see matches end.
#include "train/alphazero/alphazero.h"

// The updates in `epochs` passes over the replay window. Each symmetry counts as an example.
static int64_t count_updates(const AlphaZero *az, int64_t ticks) {
    const AlphaZeroOptions *o = &az->options;
    const ReplaySampler *sampler = &az->learner.sampler;
    const int64_t batches =
        MIN(ticks, sampler->replay.length) * o->numEps * sampler->symmetries / o->batch_size;
    return MAX((int64_t)(o->epochs * (double)batches), o->epochs > 0);
}

void alphazero_iterate(Trainer *trainer) {
    AlphaZero *az = trainer->state;
    const Coach *coach = &az->coach;
    Queue *queue = &trainer->queue;
    const int64_t iteration = ++az->iterations, ticks = iteration * coach->plies;

    searcher_load(&az->selfplay.searcher, az->parameters, queue);
    coach_begin_launch(queue, grid_items(1, 1), coach);
    // Trees searched with the previous weights are dropped, so a checkpoint needs none.
    for (int64_t first = ticks - coach->plies, tick = first; tick < ticks; tick++)
        selfplay_move(&az->selfplay, tick, tick == first, queue);

    arena_save_previous(&az->arena, coach, iteration, queue);
    for (int64_t left = count_updates(az, ticks); left > 0; left--)
        graph_run(&az->learner.update, queue);
    if (coach->threshold > 0) arena_gate(&az->arena, coach, iteration, queue);
    if (coach_rates(coach, iteration)) arena_rate(&az->arena, coach, iteration, queue);

    queue_phase(queue, PHASE_LEARNING);
    coach_publish_fault_launch(queue, grid_items(1, 1), coach);
    ranks_gather(trainer->mode.ranks, queue, &(Gathered){coach->tallies, sizeof *coach->tallies}, 1,
                 "the gathering of self-play's results");
    coach_report_launch(queue, grid_items(1, 1), coach);
    queue_phase(queue, PHASE_IDLE);
}

bool alphazero_restore(Trainer *trainer, StartKind from, Error *error) {
    (void)from;
    AlphaZero *az = trainer->state;
    CoachCounters c;
    if (!queue_download(&trainer->queue, &c, az->coach.counters, sizeof c, error)) return false;
    if (c.iterations > MIN(MOST_ITERATIONS, MOST_COUNT / trainer->iteration_steps) ||
        c.ticks != c.iterations * az->coach.plies)
        return FAIL_INPUT(error,
                          "'counters' has %lld plies after %lld iterations, which no run does",
                          (long long)c.ticks, (long long)c.iterations);
    az->iterations = c.iterations;
    coach_report_launch(&trainer->queue, grid_items(1, 1), &az->coach);
    return true;
}
