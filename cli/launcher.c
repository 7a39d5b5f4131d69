#include "cli/launcher.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#include "cli/signals.h"

// These take no lock on a stream, which the blocked thread may hold.
static void say_failure(const Ranks *ranks, const Error *error) {
    dprintf(STDERR_FILENO, "hotloop: rank %d: %s\n", ranks_place(ranks).index, error->message);
}

static void report_hang(const Ranks *ranks, const char *what) {
    dprintf(STDERR_FILENO,
            "hotloop: rank %d: stopping, but still in %s; if mpirun leaves no time to save, send "
            "it SIGUSR1 instead\n",
            ranks_place(ranks).index, what);
}

static void give_up(const Ranks *ranks, const Error *error) {
    say_failure(ranks, error);
    _exit(ERROR_RUNTIME);
}

bool launcher_is_external(const Arguments *a) {
    return !flag_text(a, "--independent") && ranks_launched() > 1;
}

int launcher_devices(const Arguments *a, const char *fallback, int on_cpu) {
    const char *request = flag_text(a, "--device") ? flag_text(a, "--device") : fallback;
    if (flag_text(a, "--gpus") || launcher_is_external(a)) return 1;
    Error absent;
    int gpus = device_is_any_gpu(request) ? ranks_count_gpus(&absent) : 0;
    return gpus ? gpus : strncasecmp(request, "cuda", 4) == 0 ? 1 : MAX(on_cpu, 1);
}

static bool count_processes(const Arguments *a, int *count, Error *error) {
    const char *gpus = flag_text(a, "--gpus"), *device = flag_text(a, "--device");
    if (!gpus) return true;
    int64_t wanted = 0;
    if (strcasecmp(gpus, "all") != 0 && !flag_integer(a, "--gpus", 1, 1e6, &wanted, error))
        return FAIL_INPUT(error, "--gpus must be a whole number from 1, or all, not '%.100s'",
                          gpus);
    if (launcher_is_external(a))
        return FAIL_INPUT(error,
                          "this is one of %d tasks, each of which takes one GPU; leave out --gpus, "
                          "start one task, or give --independent",
                          ranks_launched());
    if (device && !device_is_any_gpu(device))
        return FAIL_INPUT(error,
                          "--gpus cannot be combined with --device %.100s; choose GPUs with "
                          "CUDA_VISIBLE_DEVICES, and start ranks on CPUs with mpirun",
                          device);
    int present = ranks_count_gpus(error);
    if (!present) return FAIL_WITHIN(error, "cannot use --gpus %s", gpus);
    if (!wanted) wanted = present;
    if (wanted > 1) *count = (int)wanted;
    return wanted <= present ||
           FAIL_INPUT(error, "--gpus %d is more than the %d that CUDA sees%s", (int)wanted, present,
                      getenv("CUDA_VISIBLE_DEVICES") ? " under CUDA_VISIBLE_DEVICES" : "");
}

// A failure on all ranks is reported once. A launcher may kill every task as soon as one ends, so
// all output is written before the ranks close.
static int work_as_rank(const Arguments *a, Launcher launcher, Ranks *ranks, Error *error) {
    int status = launcher.work(a, ranks, launcher.context, error);
    bool failed = status == ERROR_RUNTIME || status == ERROR_INPUT;
    if (!ranks_agree(ranks, !failed, "the end of the command", error)) status = (int)error->kind;
    if (ranks_broken(ranks)) say_failure(ranks, error);
    if (ranks_broken(ranks) || !ranks_lead(ranks) || ranks_pass_to_parent(ranks, error))
        error->message[0] = '\0';
    status = finish_output(status, error);
    ranks_close(ranks);
    return status;
}

int launcher_run(const Arguments *a, Launcher launcher, Error *error) {
    RankSettings settings = {launcher.timeout, &interruption, NULL, give_up};
    if (!count_processes(a, &launcher.processes, error)) return (int)error->kind;
    bool launched = launcher_is_external(a);
    if (!launched && launcher.processes == 0)
        return launcher.work(a, NULL, launcher.context, error);

    int status = 0;
    *error = (Error){0};
    if (launched) settings.report_hang = report_hang;
    Ranks *ranks = launched ? ranks_join(&settings, error)
                            : ranks_fork(launcher.processes, &settings, &status, error);
    if (!ranks) return launched ? (int)error->kind : status;
    bool is_first = launched && ranks_lead(ranks);
    status = work_as_rank(a, launcher, ranks, error);
    if (!is_first) exit(status);
    return status;
}
