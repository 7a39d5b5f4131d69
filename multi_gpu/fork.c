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

// Once a rank is lost, the others have this long to say where they were.
#define GRACE_SECONDS 4.0

static void *map_shared(size_t bytes, Error *error) {
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory != MAP_FAILED) return memory;
    error_set(error, ERROR_RUNTIME, "out of memory");
    return NULL;
}

// CUDA cannot be used across a fork, so a process of its own asks.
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
    Commons *commons;
    pid_t children[LOCAL_MAX_RANKS]; // 0 once ended
    int count, living;
    sigset_t signals; // that are waited for
    int forwarded;    // the latest
    double first_asked;
    bool insisted;
    int status;
    double timeout, deadline; // the second is for the living, or 0
} Family;

static void signal_all(const Family *family, int number) {
    for (int rank = 0; rank < family->count; rank++)
        if (family->children[rank] > 0) kill(family->children[rank], number);
}

// A lost rank decides the status, and otherwise rank 0 does. Only one that is killed cannot speak.
static void note_end(Family *family, int rank, int status, Error *error) {
    Commons *commons = family->commons;
    family->children[rank] = 0;
    family->living--;
    if (commons->lost) return;
    if (commons->closed[rank]) {
        family->deadline = clock_seconds() + family->timeout;
        if (rank == 0) family->status = WIFEXITED(status) ? WEXITSTATUS(status) : ERROR_RUNTIME;
        return;
    }
    commons->lost_status = status;
    commons->lost = rank + 1;
    family->deadline = clock_seconds() + GRACE_SECONDS;
    bool asked = WIFSIGNALED(status) && (family->insisted || WTERMSIG(status) == family->forwarded);
    family->status = asked ? 128 + family->forwarded : ERROR_RUNTIME;
    if (WIFSIGNALED(status) && !asked)
        error_set(error, ERROR_RUNTIME, "rank %d was killed by signal %d (%s)", rank,
                  WTERMSIG(status), strsignal(WTERMSIG(status)));
}

static void forward(Family *family, int number) {
    if (!family->forwarded) family->first_asked = clock_seconds();
    else if (signal_insists(number, family->first_asked))
        signal_all(family, SIGKILL), family->insisted = true;
    signal_all(family, family->forwarded = number);
}

static void supervise(Family *family, Error *error) {
    while (family->living > 0) {
        int number = sigtimedwait(&family->signals, NULL, &(struct timespec){0, 100000000});
        if (number > 0 && number != SIGCHLD) forward(family, number);
        for (int rank = 0, status; rank < family->count; rank++)
            if (family->children[rank] > 0 && waitpid(family->children[rank], &status, WNOHANG) > 0)
                note_end(family, rank, status, error);
        if (family->deadline && clock_seconds() > family->deadline) signal_all(family, SIGKILL);
    }
}

static Ranks *become_rank(const Family *family, int index, pid_t parent,
                          const RankSettings *settings) {
    Error error;
    // The parent may have been killed before this took effect.
    bool bound = prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent;
    Ranks *ranks = bound ? group_create(settings, &error) : NULL;
    if (!ranks) _exit(ERROR_RUNTIME);
    ranks->index = ranks->local_index = index;
    ranks->total = ranks->count = ranks->local_count = family->count;
    ranks->channel = family->commons;
    ranks->transport = &local_transport;
    return ranks;
}

bool ranks_bequeath(Ranks *ranks, const Error *error) {
    bool forked = ranks->transport == &local_transport;
    if (forked) ((Commons *)ranks->channel)->bequest = *error;
    return forked;
}

Ranks *ranks_fork(int count, const RankSettings *settings, int *status, Error *error) {
    *status = ERROR_INPUT;
    if (count > LOCAL_MAX_RANKS) {
        error_set(error, ERROR_INPUT, "more than %d ranks need mpirun or srun", LOCAL_MAX_RANKS);
        return NULL;
    }
    size_t bytes = sizeof(Commons) + sizeof(float) * LOCAL_SLOT_FLOATS * (size_t)count;
    Family family = {map_shared(bytes, error), .count = count, .status = ERROR_RUNTIME,
                     .timeout = settings->timeout};
    *status = ERROR_RUNTIME;
    if (!family.commons) return NULL;

    sigset_t before;
    signals_that_stop(&family.signals);
    sigaddset(&family.signals, SIGCHLD);
    sigprocmask(SIG_BLOCK, &family.signals, &before);
    // Were it ignored, as a parent can arrange, the children would leave no status.
    signal(SIGCHLD, SIG_DFL);
    fflush(NULL);
    for (pid_t parent = getpid(); family.living < count; family.living++) {
        pid_t child = family.children[family.living] = fork();
        if (child == 0) {
            sigprocmask(SIG_SETMASK, &before, NULL);
            return become_rank(&family, family.living, parent, settings);
        }
        if (child > 0) continue;
        error_set(error, ERROR_RUNTIME, "cannot start rank %d: %s", family.living, strerror(errno));
        family.commons->lost = family.living + 1;
        signal_all(&family, SIGKILL);
        break;
    }
    supervise(&family, error);
    sigprocmask(SIG_SETMASK, &before, NULL);
    if (!family.commons->lost) *error = family.commons->bequest;
    munmap(family.commons, bytes);
    *status = family.status;
    return NULL;
}
