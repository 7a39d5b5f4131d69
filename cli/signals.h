// The signals that ask a training to stop.
#ifndef CLI_SIGNALS_H
#define CLI_SIGNALS_H

#include <signal.h>

#include "cli/cli.h"

// The first stop signal that was caught, or 0.
extern volatile sig_atomic_t interruption;

// At the first signal rank 0 says that it waits for `awaited`. A second ends the process at once.
void catch_signals(const Arguments *arguments, const Ranks *ranks, const char *awaited);

#endif
