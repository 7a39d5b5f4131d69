// The thread pool: workers claim pieces of a job through atomic counters, and sleep when idle.
#include "kernels/device/workers.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/common.h"
#include "base/crash.h"

enum {
    PIECE_NANOSECONDS = 8000, // less work than this is not worth handing to another core
    PIECES_PER_THREAD = 32,
    YIELDS_BEFORE_SLEEP = 2000
};

typedef struct {
    Workers *workers;
    pthread_t thread;
    void *scratch; // followed by a stack for signals
} Worker;

struct Workers {
    // The job. It changes only while no piece is unclaimed or unfinished.
    WorkerTask *task;
    const void *args;
    int64_t count, piece;

    atomic_llong unclaimed, unfinished;
    atomic_int arrived, sleepers, crash;
    atomic_bool stopping;
    pthread_mutex_t mutex;
    pthread_cond_t wake;
    int threads;
    Worker each[]; // the caller is the first
};

typedef struct {
    WorkerTask *task;
    const void *args;
    int64_t begin, end;
    void *scratch;
} Piece;

static void call_task(void *context) {
    const Piece *piece = context;
    piece->task(piece->args, piece->begin, piece->end, piece->scratch);
}

int workers_call(WorkerTask *task, const void *args, int64_t begin, int64_t end, void *scratch) {
    return crash_guard(call_task, &(Piece){task, args, begin, end, scratch});
}

static bool run_piece(Workers *workers, void *scratch) {
    long long left = workers->unclaimed;
    do {
        if (left == 0) return false;
    } while (!atomic_compare_exchange_weak(&workers->unclaimed, &left, left - 1));
    int64_t begin = (DIVIDE_UP(workers->count, workers->piece) - left) * workers->piece;
    int crash = workers_call(workers->task, workers->args, begin,
                             MIN(begin + workers->piece, workers->count), scratch);
    if (crash) workers->crash = crash;
    workers->unfinished--;
    return true;
}

static void sleep_until_needed(Workers *workers) {
    pthread_mutex_lock(&workers->mutex);
    workers->sleepers++;
    while (workers->unclaimed == 0 && !workers->stopping)
        pthread_cond_wait(&workers->wake, &workers->mutex);
    workers->sleepers--;
    pthread_mutex_unlock(&workers->mutex);
}

static void wake_sleepers(Workers *workers) {
    if (workers->sleepers == 0) return;
    pthread_mutex_lock(&workers->mutex);
    pthread_cond_broadcast(&workers->wake);
    pthread_mutex_unlock(&workers->mutex);
}

static void *worker_main(void *argument) {
    Worker *worker = argument;
    stack_t before = crash_use_stack((char *)worker->scratch + WORKER_SCRATCH_BYTES);
    worker->workers->arrived++;
    for (int idle = 0; !worker->workers->stopping;) {
        if (run_piece(worker->workers, worker->scratch)) {
            idle = 0;
        } else if (++idle < YIELDS_BEFORE_SLEEP) {
            sched_yield();
        } else {
            sleep_until_needed(worker->workers);
            idle = 0;
        }
    }
    sigaltstack(&before, NULL);
    return NULL;
}

Workers *workers_start(int threads) {
    Workers *workers = calloc(1, sizeof *workers + (size_t)threads * sizeof(Worker));
    if (!workers) return NULL;
    pthread_mutex_init(&workers->mutex, NULL);
    pthread_cond_init(&workers->wake, NULL);
    for (int i = 0; i < threads; i++) {
        Worker *worker = &workers->each[i];
        *worker = (Worker){
            .workers = workers,
            .scratch = aligned_alloc(64, WORKER_SCRATCH_BYTES + (i > 0 ? CRASH_STACK_BYTES : 0))};
        if (!worker->scratch ||
            (i > 0 && pthread_create(&worker->thread, NULL, worker_main, worker) != 0)) {
            free(worker->scratch);
            worker->scratch = NULL;
            workers_stop(workers);
            return NULL;
        }
        workers->threads++;
    }
    // A thread allocates as it starts, and a fork meanwhile could inherit the allocator's lock.
    while (workers->arrived < threads - 1) sched_yield();
    return workers;
}

void workers_stop(Workers *workers) {
    if (!workers) return;
    workers->stopping = true;
    wake_sleepers(workers);
    for (int i = 0; i < workers->threads; i++) {
        if (i > 0) pthread_join(workers->each[i].thread, NULL);
        free(workers->each[i].scratch);
    }
    pthread_mutex_destroy(&workers->mutex);
    pthread_cond_destroy(&workers->wake);
    free(workers);
}

int workers_run(Workers *workers, WorkerTask *task, const void *args, int64_t count, int64_t cost) {
    void *scratch = workers->each[0].scratch;
    int64_t piece = MAX(DIVIDE_UP(PIECE_NANOSECONDS, MAX(cost, 1)),
                        count / ((int64_t)workers->threads * PIECES_PER_THREAD));
    if (workers->threads == 1 || count < 2 * piece)
        return workers_call(task, args, 0, count, scratch);
    workers->task = task;
    workers->args = args;
    workers->count = count;
    workers->piece = piece;
    workers->unfinished = DIVIDE_UP(count, piece);
    workers->unclaimed = DIVIDE_UP(count, piece);
    wake_sleepers(workers);
    while (run_piece(workers, scratch)) continue;
    while (workers->unfinished > 0) sched_yield();
    return workers->crash ? atomic_exchange(&workers->crash, 0) : 0;
}
