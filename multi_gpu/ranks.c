// Exchanges between hosts, each of which starts by agreeing on whether any rank has failed.
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/clock.h"
#include "base/common.h"
#include "multi_gpu/group.h"

Ranks *group_create(const RankSettings *settings, Error *error) {
    Ranks *ranks = calloc(1, sizeof *ranks);
    if (ranks) {
        ranks->count = 1;
        ranks->settings = *settings;
        ranks->timeout = settings->timeout;
        pthread_mutex_init(&ranks->nccl.mutex, NULL);
        if (watchdog_start(ranks)) return ranks;
    }
    free(ranks);
    error_set(error, ERROR_RUNTIME, "out of memory or of threads");
    return NULL;
}

void ranks_close(Ranks *ranks) {
    if (!ranks) return;
    ranks->ending = true;
    group_enter(ranks, "the shutdown");
    if (ranks->transport) ranks->transport->close(ranks);
    watchdog_stop(ranks);
    free(ranks);
}

void ranks_set_timeout(Ranks *ranks, double seconds) {
    if (ranks) ranks->timeout = seconds;
}

Rank ranks_place(const Ranks *ranks) {
    return ranks ? (Rank){ranks->index, ranks->count - 1} : (Rank){0, 0};
}

bool ranks_broken(const Ranks *ranks) { return ranks && ranks->watchdog_state.cancelled; }

void group_enter(Ranks *ranks, const char *what) {
    ranks->watchdog_state.progress++;
    ranks->waiting = what;
}

bool group_leave(Ranks *ranks, Error *error) {
    ranks->waiting = NULL;
    ranks->watchdog_state.progress++;
    if (!ranks->watchdog_state.cancelled) return true;
    *error = ranks->watchdog_state.cause;
    return false;
}

// A short wait keeps its core, which a busy machine would not soon give back. A long one sleeps for
// a fiftieth of its length, so that idle ranks slow nobody.
bool group_pause(const Ranks *ranks, double began) {
    double waited = clock_seconds() - began;
    if (waited > 2e-3) nanosleep(&(struct timespec){0, (long)(MIN(waited / 50, 1e-3) * 1e9)}, NULL);
    else if (waited > 5e-5) sched_yield();
    return !ranks->watchdog_state.cancelled;
}

bool group_exchange(Ranks *ranks, Exchange exchange, const char *what, Error *error) {
    group_enter(ranks, what);
    Error cause = {0};
    if (!ranks->watchdog_state.cancelled && !ranks->transport->exchange(ranks, exchange, &cause)) {
        error_prefix(&cause, "%s failed", what);
        watchdog_cancel(ranks, &cause);
    }
    return group_leave(ranks, error);
}

static bool adopt_failure(Ranks *ranks, int first, bool unanimous, const char *what, Error *error) {
    Error failure = {0};
    if (ranks->index == first) error_set(&failure, error->kind, "%s", error->message);
    Exchange exchange = {EXCHANGE_BROADCAST, &failure, sizeof failure, first};
    if (!group_exchange(ranks, exchange, what, error)) return false;
    if (first > 0 && !unanimous) error_prefix(&failure, "rank %d", first);
    *error = ranks->verdict = failure;
    return false;
}

// The message of an agreement. Each number is reduced to its maximum, which takes log N messages.
typedef struct {
    int64_t votes[RANK_MAX_VALUES];
    int64_t what, minus_what; // a checksum of the operation's name
    int64_t failed;           // 0, or count - index, so that the lowest failed rank wins
    int64_t sound;
} MaxReduce;

static bool agree(Ranks *ranks, bool ok, int64_t *votes, const char *what, Error *error) {
    if (!ranks) return ok;
    // A failed device has not run its collectives, so the other ranks may never arrive.
    if (!ok && ranks->watchdog_state.device_failed) watchdog_cancel(ranks, error);
    if (!ok && ranks_broken(ranks)) return false;
    if (ranks->verdict.kind) return ok ? (*error = ranks->verdict, false) : false;

    int64_t checksum = (int64_t)crc32(0, (const Bytef *)what, (uInt)strlen(what));
    MaxReduce reduction = {{0}, checksum, -checksum, ok ? 0 : ranks->count - ranks->index, ok};
    if (votes) memcpy(reduction.votes, votes, sizeof reduction.votes);
    if (!group_exchange(ranks, (Exchange){EXCHANGE_MAX, &reduction, sizeof reduction, 0}, what,
                        error))
        return false;
    if (votes) memcpy(votes, reduction.votes, sizeof reduction.votes);
    if (reduction.failed)
        return adopt_failure(ranks, ranks->count - (int)reduction.failed, !reduction.sound, what,
                             error);
    if (reduction.what == -reduction.minus_what) return true;
    error_set(error, ERROR_INPUT, "not every rank came to %s; give every rank the same command",
              what);
    return adopt_failure(ranks, 0, true, what, error);
}

bool ranks_agree(Ranks *ranks, bool ok, const char *what, Error *error) {
    return agree(ranks, ok, NULL, what, error) && ok;
}

bool ranks_max(Ranks *ranks, int64_t votes[RANK_MAX_VALUES], const char *what, Error *error) {
    return agree(ranks, true, votes, what, error);
}

static bool agree_and_exchange(Ranks *ranks, Exchange exchange, const char *what, Error *error) {
    return !ranks ||
           (ranks_agree(ranks, true, what, error) && group_exchange(ranks, exchange, what, error));
}

bool ranks_broadcast(Ranks *ranks, void *data, size_t bytes, const char *what, Error *error) {
    return agree_and_exchange(ranks, (Exchange){EXCHANGE_BROADCAST, data, bytes, 0}, what, error);
}

bool ranks_collect(Ranks *ranks, void *data, size_t bytes, const char *what, Error *error) {
    return agree_and_exchange(ranks, (Exchange){EXCHANGE_GATHER, data, bytes, 0}, what, error);
}

bool ranks_scatter(Ranks *ranks, void *data, size_t bytes, const char *what, Error *error) {
    return agree_and_exchange(ranks, (Exchange){EXCHANGE_SCATTER, data, bytes, 0}, what, error);
}

static const char regrouping[] = "the regrouping of the ranks";

static bool regroup(Ranks *ranks, int count, Error *error) {
    ranks->count = count;
    group_enter(ranks, regrouping);
    if (ranks->transport->regroup) ranks->transport->regroup(ranks);
    return group_leave(ranks, error);
}

bool ranks_shrink(Ranks *ranks, int count, Error *error) {
    return !ranks || (ranks_agree(ranks, true, regrouping, error) && regroup(ranks, count, error));
}

bool ranks_expand(Ranks *ranks, bool ok, Error *error) {
    if (!ranks) return ok;
    if (ranks->index < ranks->count) ok = ranks_agree(ranks, ok, regrouping, error);
    ranks->verdict.kind = ERROR_NONE;
    return !ranks_broken(ranks) && regroup(ranks, ranks->total, error) &&
           ranks_agree(ranks, ok, regrouping, error);
}
