// The signals that ask a run to save and stop.
#ifndef BASE_STOP_SIGNALS_H
#define BASE_STOP_SIGNALS_H

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/clock.h"

// SIGHUP is left out where it is ignored, as under nohup.
static inline void signals_that_stop(sigset_t *set) {
    struct sigaction hangup;
    sigaction(SIGHUP, NULL, &hangup);
    sigemptyset(set);
    sigaddset(set, SIGINT);
    sigaddset(set, SIGTERM);
    sigaddset(set, SIGUSR1);
    if (hangup.sa_handler != SIG_IGN) sigaddset(set, SIGHUP);
}

// Whether a repeated signal means "exit now, without saving". A closing terminal sends its signal
// twice, and so does `timeout`, in quick succession.
static inline bool signal_forces_exit(int number, double first_time) {
    return number != SIGHUP && clock_seconds() > first_time + 0.1;
}

#endif
