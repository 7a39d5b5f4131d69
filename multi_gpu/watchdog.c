// The thread that puts a deadline on every wait.
//
// Polling NCCL for errors is not enough, since a peer that dies need raise none. Nor is polling a
// stream, since a launch, a copy or MPI's start-up can block too. So this thread watches whether
// the main one makes progress. If not, it fails the waits and aborts NCCL's kernels.
#include "base/clock.h"
#include "base/common.h"
#include "multi_gpu/group.h"

#define TICK_SECONDS 0.02
// Open MPI kills a process a second after telling it to stop.
#define SECONDS_TO_LAST_WORDS 0.3
// For the main thread to notice, report and leave.
#define GRACE_SECONDS 3.0

void watchdog_cancel(Ranks *ranks, const Error *cause) {
    pthread_mutex_lock(&ranks->mutex);
    if (!ranks->watchdog_state.cancelled) ranks->watchdog_state.cause = *cause;
    ranks->watchdog_state.cancelled = true;
    pthread_mutex_unlock(&ranks->mutex);
}

// Sleeps a tick and adds it to *seconds, less any time spent suspended. False once closing.
static bool tick(Ranks *ranks, double *seconds) {
    double began = clock_seconds(), until = began + TICK_SECONDS;
    struct timespec deadline = {(time_t)until, (long)((until - (double)(time_t)until) * 1e9)};
    pthread_mutex_lock(&ranks->mutex);
    if (!ranks->closing) pthread_cond_timedwait(&ranks->wake, &ranks->mutex, &deadline);
    bool goes_on = !ranks->closing;
    pthread_mutex_unlock(&ranks->mutex);
    double slept = clock_seconds() - began;
    *seconds += MIN(slept, 10 * TICK_SECONDS);
    return goes_on;
}

// The operation that the main thread may be waiting in, or NULL if it cannot be waiting for a rank.
static const char *awaited(Ranks *ranks) {
    const char *what = ranks->waiting;
    pthread_mutex_lock(&ranks->mutex);
    if (!what && ranks->watched) what = ranks->operations[ranks->watched->operation];
    pthread_mutex_unlock(&ranks->mutex);
    return what;
}

static bool find_trouble(Ranks *ranks, const char *what, double stalled, Error *cause) {
    const Transport *transport = ranks->transport;
    if ((transport && transport->find_loss && transport->find_loss(ranks, cause)) ||
        !nccl_is_ok(&ranks->nccl, cause))
        return !FAIL_WITHIN(cause, "%s failed", what);
    if (stalled < (double)ranks->timeout) return false;
    error_set(cause, ERROR_RUNTIME,
              "%s timed out after %g s: a rank has died or stalled; if the work itself takes so "
              "long, raise collective_timeout",
              what, (double)ranks->timeout);
    return true;
}

// False if the ranks close first.
static bool watch(Ranks *ranks) {
    const RankSettings *settings = &ranks->settings;
    unsigned long long seen = 0;
    double now = 0, moved = 0, untold = 0; // the last times with progress, and without SIGTERM
    bool reported = !settings->report_hang;
    while (!ranks->watchdog_state.cancelled) {
        if (!tick(ranks, &now)) return false;
        const char *what = awaited(ranks);
        if (!what || ranks->watchdog_state.progress != seen) moved = now;
        seen = ranks->watchdog_state.progress;
        Error cause;
        if (moved < now && find_trouble(ranks, what, now - moved, &cause))
            watchdog_cancel(ranks, &cause);

        if (reported || ranks->ending || *settings->interrupted != SIGTERM) untold = now;
        // Rank 0 reports even while it makes progress; the others only if they are stuck.
        if (now - MAX(untold, ranks->index ? moved : 0) < SECONDS_TO_LAST_WORDS) continue;
        settings->report_hang(ranks, what ? what : "its own work");
        reported = true;
    }
    return true;
}

// An abort returns only when the main thread has destroyed the graphs, so it has its own thread.
static void *abort_nccl(void *nccl) {
    nccl_abort(nccl);
    return NULL;
}

static void *watchdog_main(void *context) {
    Ranks *ranks = context;
    if (!watch(ranks)) return NULL;
    pthread_t aborter;
    bool aborting = pthread_create(&aborter, NULL, abort_nccl, &ranks->nccl) == 0;
    bool ended = false;
    for (double seconds = 0; !ended || aborting;) {
        ended = !tick(ranks, &seconds);
        aborting = aborting && pthread_tryjoin_np(aborter, NULL) != 0;
        if (seconds > GRACE_SECONDS) ranks->settings.give_up(ranks, &ranks->watchdog_state.cause);
    }
    return NULL;
}

bool watchdog_start(Ranks *ranks) {
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&ranks->wake, &attributes);
    pthread_mutex_init(&ranks->mutex, NULL);
    return pthread_create(&ranks->watchdog, NULL, watchdog_main, ranks) == 0;
}

void watchdog_stop(Ranks *ranks) {
    pthread_mutex_lock(&ranks->mutex);
    ranks->closing = true;
    pthread_cond_signal(&ranks->wake);
    pthread_mutex_unlock(&ranks->mutex);
    pthread_join(ranks->watchdog, NULL);
}
