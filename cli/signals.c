#include "cli/signals.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/stop_signals.h"
#include "cli/launcher.h"

// A signal handler can reach nothing but globals.
volatile sig_atomic_t interruption;
static char notice[256];
static bool heeds_second;
static double first_time;

static void note_signal(int number) {
    if (interruption) {
        if (heeds_second && signal_forces_exit(number, first_time)) _exit(128 + number);
        return;
    }
    first_time = clock_seconds();
    interruption = number;
    if (write(STDERR_FILENO, notice, strlen(notice)) < 0) return;
}

void catch_signals(const Arguments *a, const Ranks *ranks, const char *awaited) {
    // The process that forked the ranks passes signals on, and kills them at the second.
    heeds_second = !ranks || launcher_is_external(a);
    if (ranks_lead(ranks))
        snprintf(notice, sizeof notice,
                 "%shotloop: waiting for %s to end, to save and stop; a second signal exits at "
                 "once and keeps the last checkpoint\n",
                 isatty(STDERR_FILENO) ? "\n" : "", awaited);
    // A signal that is handled on the thread's own stack corrupts a matrix product of oneDNN 2.6.
    // Every thread that computes has a second stack: see base/crash.h.
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART | SA_ONSTACK};
    signals_that_stop(&action.sa_mask);
    for (int number = 1; number < SIGRTMIN; number++)
        if (sigismember(&action.sa_mask, number)) sigaction(number, &action, NULL);
    // A closed pipe, as after `| head`, must not cost a run its checkpoint.
    signal(SIGPIPE, SIG_IGN);
}
