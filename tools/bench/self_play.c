// Self-play without learning, and the share of its time that the search takes.
#include "base/clock.h"
#include "tools/bench/timing.h"

#include "train/run/profile.h"

typedef struct {
    Trainer trainer;
    int64_t rounds, games;
    Workload moves;
} Playing;

static void move(void *playing) {
    Playing *p = playing;
    workload_play(&p->trainer);
    p->rounds++;
}

static bool start(Playing *p, Device *device, const json_t *given, bool profiles, Measurement *m,
                  Error *error) {
    Trainer *trainer = &p->trainer;
    const double began = clock_seconds();
    if (!trainer_configure(trainer, given, error)) return false;
    if (!(trainer->algorithm->accepts & TWO_PLAYERS))
        return FAIL_INPUT(error, "this benchmark needs algo=alphazero");
    if (!bench_start(trainer, device, (TrainerMode){.trains = true, .profiles = profiles}, began, m,
                     error))
        return false;
    if (!trainer->algorithm->diagnostics->count_played(trainer, &p->games, error)) return false;
    p->moves = (Workload){move, p, &trainer->queue, p->games * trainer->work.simulations, NULL};
    return true;
}

static bool measure_rate(Playing *p, double seconds, Measurement *m, Error *error) {
    m->cost.flop /= p->trainer.work.simulations;
    const bool ok = workload_measure_rate(&p->moves, seconds, m, error) &&
                    p->trainer.algorithm->diagnostics->count_played(&p->trainer, &p->games, error);
    m->steps = p->rounds * p->games;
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
         measure_share(&timed, DIVIDE_UP(plain.rounds, 4), m, error);
    trainer_close(&timed.trainer);
    return ok;
}
