// The processes of a multi-rank run, and the exchanges between their hosts.
//
// Every rank makes the same calls in the same order. `ranks` may be NULL, for a process that is
// alone. `what` names the operation in messages, and must last as long as the process.
#ifndef MULTI_GPU_RANKS_H
#define MULTI_GPU_RANKS_H

#include <signal.h>
#include <stddef.h>

#include "base/error.h"
#include "kernels/device/rank.h"

typedef struct Ranks Ranks;

// The callbacks run on the watchdog's thread, while the main one is blocked.
typedef struct {
    double timeout; // seconds that a wait may last
    const volatile sig_atomic_t *interrupted;
    // A launcher may be about to kill this process, which is stuck in `what`. May be NULL.
    void (*report_hang)(const Ranks *, const char *what);
    // A wait has failed and cannot be interrupted. This callback must end the process.
    void (*give_up)(const Ranks *, const Error *);
} RankSettings;

// How many tasks a launcher such as mpirun or srun started, this one included; 1 if none did.
int ranks_launched(void);
// Joins the launcher's tasks through MPI.
Ranks *ranks_join(const RankSettings *settings, Error *error);

// Forks `count` processes, and returns each one's Ranks in that process. In the caller it returns
// NULL once all have ended, with their exit status. If that came from no rank, `error` says why.
// The caller must not have used CUDA, or started a thread.
Ranks *ranks_fork(int count, const RankSettings *settings, int *status, Error *error);
// Makes ranks_fork return this error in the parent process. False if the ranks were not forked.
bool ranks_pass_to_parent(Ranks *ranks, const Error *error);
// Counts the GPUs that forked ranks would see. Without any it is 0, and `error` says why.
int ranks_count_gpus(Error *error);

// If the ranks are broken, it ends a launcher's whole job.
void ranks_close(Ranks *ranks);

void ranks_set_timeout(Ranks *ranks, double seconds);

Rank ranks_place(const Ranks *ranks);
static inline bool ranks_lead(const Ranks *ranks) { return ranks_place(ranks).index == 0; }
// Whether this rank has lost the others, so that no other knows its error.
bool ranks_broken(const Ranks *ranks);

// False on every rank if any was not `ok`, and then all have that rank's error. It stays false.
//
// Every call below begins with ranks_agree. So a rank that fails may skip them, as long as it calls
// ranks_agree before the others reach a collective.
bool ranks_agree(Ranks *ranks, bool ok, const char *what, Error *error);

// Each of `votes` becomes the greatest that any rank gave.
enum { RANK_MAX_VALUES = 2 };
bool ranks_max(Ranks *ranks, int64_t votes[RANK_MAX_VALUES], const char *what, Error *error);

// Rank 0's bytes go to all.
bool ranks_broadcast(Ranks *ranks, void *data, size_t bytes, const char *what, Error *error);
// Rank 0's `data` holds `bytes` for each rank in turn. Another's holds only its own.
bool ranks_collect(Ranks *ranks, void *data, size_t bytes, const char *what, Error *error);
bool ranks_scatter(Ranks *ranks, void *data, size_t bytes, const char *what, Error *error);

// Restricts the group to its first `count` ranks until all call ranks_expand, which also does
// ranks_agree. The other ranks make no call in between.
bool ranks_shrink(Ranks *ranks, int count, Error *error);
bool ranks_expand(Ranks *ranks, bool ok, Error *error);

#endif
