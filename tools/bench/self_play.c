// AlphaZero's self-play without its learning, and the share of its time that the search takes.
#include "base/clock.h"
#include "tools/bench/timing.h"
#include "train/alphazero/alphazero.h"
#include "train/run/profile.h"

typedef struct {
    Trainer trainer;
    int64_t tick;
    Workload moves;
} Playing;

static void move(void *playing) {
    Playing *p = playing;
    selfplay_move(&((AlphaZero *)p->trainer.state)->selfplay, p->tick++, false, &p->trainer.queue);
}

static bool start(Playing *p, Device *device, const json_t *given, bool profiles, Measurement *m,
                  Error *error) {
    Trainer *trainer = &p->trainer;
    const double began = clock_seconds();
    if (!trainer_configure(trainer, given, error)) return false;
    if (trainer->algorithm != &alphazero_algorithm)
        return FAIL_INPUT(error, "this benchmark needs algo=alphazero");
    if (!bench_start(trainer, device, (TrainerMode){.trains = true, .profiles = profiles}, began, m,
                     error))
        return false;
    const AlphaZero *az = trainer->state;
    searcher_load(&az->selfplay.searcher, az->parameters, &trainer->queue);
    p->moves = (Workload){move, p, &trainer->queue,
                          (int64_t)az->options.numEps * az->options.numMCTSSims, NULL};
    return true;
}

static bool measure_rate(Playing *p, double seconds, Measurement *m, Error *error) {
    const AlphaZero *az = p->trainer.state;
    m->cost.flop /= az->options.numMCTSSims;
    const bool ok = workload_measure_rate(&p->moves, seconds, m, error) &&
                    game_is_ok(&az->game, &p->trainer.queue, error);
    m->steps = p->tick * az->options.numEps;
    return ok;
}

// Everything but the network counts as search: the trees, the rules and the records.
static bool measure_share(Playing *p, int64_t rounds, Measurement *m, Error *error) {
    Profile profile;
    double taken;
    profile_begin(&p->trainer);
    if (!workload_time_rounds(&p->moves, rounds, &taken, error)) return false;
    queue_phase(&p->trainer.queue, PHASE_IDLE);
    if (!profile_save(&profile, &p->trainer, NULL, error)) return false;
    const double search = profile.phases[PHASE_SEARCH] + profile.phases[PHASE_SIMULATION];
    m->extra.key = "search_share";
    m->extra.value = search / (search + profile.phases[PHASE_INFERENCE]);
    snprintf(m->note, sizeof m->note, "trees and rules take %.1f%% of the time",
             100 * m->extra.value);
    return true;
}

// Timing the phases slows them, so that has a run of its own.
bool bench_self_play(Device *device, const json_t *given, double seconds, Measurement *m,
                     Error *error) {
    Playing plain = {0}, timed = {0};
    bool ok =
        start(&plain, device, given, false, m, error) && measure_rate(&plain, seconds, m, error);
    trainer_close(&plain.trainer);
    ok = ok && start(&timed, device, given, true, m, error) &&
         measure_share(&timed, DIVIDE_UP(plain.tick, 4), m, error);
    trainer_close(&timed.trainer);
    return ok;
}
