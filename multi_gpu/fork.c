// Starts the ranks of one machine, passes signals on to them, and leaves none behind.
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/stop_signals.h"
#include "multi_gpu/local.h"

// Once a rank is lost, the others have this long to report where they were.
#define GRACE_SECONDS 4.0

static void *map_shared(size_t bytes, Error *error) {
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory != MAP_FAILED) return memory;
    error_set(error, ERROR_RUNTIME, "out of memory");
    return NULL;
}

// CUDA cannot be used across a fork, so a child process counts the GPUs.
int ranks_count_gpus(Error *error) {
    struct {
        int count;
        Error why;
    } *answer = map_shared(sizeof *answer, error);
    if (!answer) return 0;
    error_set(&answer->why, ERROR_RUNTIME, "the process that counts the GPUs failed");
    pid_t child = fork();
    if (child == 0) {
        answer->count = device_count_gpus(&answer->why);
        _exit(0);
    }
    if (child > 0) waitpid(child, NULL, 0);
    int count = answer->count;
    if (!count) *error = answer->why;
    munmap(answer, sizeof *answer);
    return count;
}

typedef struct {
    SharedSegment *segment;
    pid_t children[LOCAL_MAX_RANKS]; // 0 once ended
    int count, living;
    sigset_t signals; // that are waited for
    int forwarded;    // the latest signal that was passed on
    double first_asked;
    bool insisted;
    int status;
    double timeout, deadline; // the living are killed at `deadline`, unless it is 0
} ForkedRanks;

static void signal_all(const ForkedRanks *forked, int number) {
    for (int rank = 0; rank < forked->count; rank++)
        if (forked->children[rank] > 0) kill(forked->children[rank], number);
}

// A lost rank decides the exit status, and otherwise rank 0 does. The error is set here only for a
// rank that was killed, and so could not report.
static void note_end(ForkedRanks *forked, int rank, int status, Error *error) {
    SharedSegment *segment = forked->segment;
    forked->children[rank] = 0;
    forked->living--;
    if (segment->lost) return;
    if (segment->closed[rank]) {
        forked->deadline = clock_seconds() + forked->timeout;
        if (rank == 0) forked->status = WIFEXITED(status) ? WEXITSTATUS(status) : ERROR_RUNTIME;
        return;
    }
    segment->lost_status = status;
    segment->lost = rank + 1;
    forked->deadline = clock_seconds() + GRACE_SECONDS;
    bool asked = WIFSIGNALED(status) && (forked->insisted || WTERMSIG(status) == forked->forwarded);
    forked->status = asked ? 128 + forked->forwarded : ERROR_RUNTIME;
    if (WIFSIGNALED(status) && !asked)
        error_set(error, ERROR_RUNTIME, "rank %d was killed by signal %d (%s)", rank,
                  WTERMSIG(status), strsignal(WTERMSIG(status)));
}

static void forward(ForkedRanks *forked, int number) {
    if (!forked->forwarded) forked->first_asked = clock_seconds();
    else if (signal_forces_exit(number, forked->first_asked))
        signal_all(forked, SIGKILL), forked->insisted = true;
    signal_all(forked, forked->forwarded = number);
}

static void supervise(ForkedRanks *forked, Error *error) {
    while (forked->living > 0) {
        int number = sigtimedwait(&forked->signals, NULL, &(struct timespec){0, 100000000});
        if (number > 0 && number != SIGCHLD) forward(forked, number);
        for (int rank = 0, status; rank < forked->count; rank++)
            if (forked->children[rank] > 0 && waitpid(forked->children[rank], &status, WNOHANG) > 0)
                note_end(forked, rank, status, error);
        if (forked->deadline && clock_seconds() > forked->deadline) signal_all(forked, SIGKILL);
    }
}

static Ranks *become_rank(const ForkedRanks *forked, int index, pid_t parent,
                          const RankSettings *settings) {
    Error error;
    // The parent may have been killed before this took effect.
    bool bound = prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent;
    Ranks *ranks = bound ? group_create(settings, &error) : NULL;
    if (!ranks) _exit(ERROR_RUNTIME);
    ranks->index = ranks->local_index = index;
    ranks->total = ranks->count = ranks->local_count = forked->count;
    ranks->channel = forked->segment;
    ranks->transport = &local_transport;
    return ranks;
}

bool ranks_pass_to_parent(Ranks *ranks, const Error *error) {
    bool forked = ranks->transport == &local_transport;
    if (forked) ((SharedSegment *)ranks->channel)->passed_error = *error;
    return forked;
}

Ranks *ranks_fork(int count, const RankSettings *settings, int *status, Error *error) {
    *status = ERROR_INPUT;
    if (count > LOCAL_MAX_RANKS) {
        error_set(error, ERROR_INPUT, "more than %d ranks need mpirun or srun", LOCAL_MAX_RANKS);
        return NULL;
    }
    size_t bytes = sizeof(SharedSegment) + sizeof(float) * LOCAL_SLOT_FLOATS * (size_t)count;
    ForkedRanks forked = {map_shared(bytes, error), .count = count, .status = ERROR_RUNTIME,
                          .timeout = settings->timeout};
    *status = ERROR_RUNTIME;
    if (!forked.segment) return NULL;

    sigset_t before;
    signals_that_stop(&forked.signals);
    sigaddset(&forked.signals, SIGCHLD);
    sigprocmask(SIG_BLOCK, &forked.signals, &before);
    // If SIGCHLD were ignored, as a parent can arrange, the children would leave no status.
    signal(SIGCHLD, SIG_DFL);
    fflush(NULL);
    for (pid_t parent = getpid(); forked.living < count; forked.living++) {
        pid_t child = forked.children[forked.living] = fork();
        if (child == 0) {
            sigprocmask(SIG_SETMASK, &before, NULL);
            return become_rank(&forked, forked.living, parent, settings);
        }
        if (child > 0) continue;
        error_set(error, ERROR_RUNTIME, "cannot start rank %d: %s", forked.living, strerror(errno));
        forked.segment->lost = forked.living + 1;
        signal_all(&forked, SIGKILL);
        break;
    }
    supervise(&forked, error);
    sigprocmask(SIG_SETMASK, &before, NULL);
    if (!forked.segment->lost) *error = forked.segment->passed_error;
    munmap(forked.segment, bytes);
    *status = forked.status;
    return NULL;
}
