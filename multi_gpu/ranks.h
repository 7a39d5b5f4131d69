// The processes that share a run, and what their hosts tell each other.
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

// The functions are called on a thread of their own, while the main one is blocked.
typedef struct {
    double timeout; // seconds that a wait may last
    const volatile sig_atomic_t *interrupted;
    // A launcher may be about to kill this process, which has not got past `what`. May be NULL.
    void (*last_words)(const Ranks *, const char *what);
    // A wait has failed and cannot be broken off. It must end the process.
    void (*give_up)(const Ranks *, const Error *);
} RankSettings;

// The tasks among which a launcher such as mpirun or srun started this process; 1 if none did.
int ranks_launched(void);
// Joins them through MPI.
Ranks *ranks_join(const RankSettings *settings, Error *error);

// Starts `count` processes on this machine, in each of which it returns that one's Ranks. In the
// caller it returns NULL once all have ended, with their exit status. If that came from no rank,
// `error` says why. The caller must not have used CUDA, or started a thread.
Ranks *ranks_fork(int count, const RankSettings *settings, int *status, Error *error);
// Has that call return this error. False if the ranks were not forked.
bool ranks_pass_to_children(Ranks *ranks, const Error *error);
// The GPUs that those processes would see. Without any it is 0, and `error` says why.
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
// The calls below begin with it. So a rank that fails may leave them out, as long as it calls this
// before the others reach a collective.
bool ranks_agree(Ranks *ranks, bool ok, const char *what, Error *error);

// Each of the numbers becomes the greatest that any rank gave.
enum { RANK_MAX_VALUES = 2 };
bool ranks_max(Ranks *ranks, int64_t votes[RANK_MAX_VALUES], const char *what, Error *error);

// Rank 0's bytes go to all.
bool ranks_broadcast(Ranks *ranks, void *data, size_t bytes, const char *what, Error *error);
// Rank 0's `data` holds `bytes` for each rank in turn. Another's holds only its own.
bool ranks_collect(Ranks *ranks, void *data, size_t bytes, const char *what, Error *error);
bool ranks_scatter(Ranks *ranks, void *data, size_t bytes, const char *what, Error *error);

// Leaves the first `count` ranks to themselves until all call ranks_expand, which also agrees.
// The others make no call in between.
bool ranks_shrink(Ranks *ranks, int count, Error *error);
bool ranks_expand(Ranks *ranks, bool ok, Error *error);

#endif
