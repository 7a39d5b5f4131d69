// One iteration of AlphaZero. The host only queues it, and looks at nothing but the ends of
// matches.
#include "train/alphazero/alphazero.h"

// So many passes over the window, in which every symmetry of a position is an example.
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
    // Trees that grew under the last weights are dropped, so a checkpoint needs none.
    for (int64_t first = ticks - coach->plies, tick = first; tick < ticks; tick++)
        selfplay_move(&az->selfplay, tick, tick == first, queue);

    arena_remember(&az->arena, coach, iteration, queue);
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

void alphazero_refresh(Trainer *trainer) {
    AlphaZero *az = trainer->state;
    CoachCounters counters = {0};
    Error stuck;
    queue_download(&trainer->queue, &counters, az->coach.counters, sizeof counters, &stuck);
    az->iterations = counters.iterations;
    coach_report_launch(&trainer->queue, grid_items(1, 1), &az->coach);
}
