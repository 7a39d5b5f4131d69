// Runs another program, with no shell.
#ifndef BASE_PROCESS_H
#define BASE_PROCESS_H

#include "base/error.h"

// `words` ends with NULL, and its first is looked up on PATH. All output goes to the file `log`.
// Gives the exit status, or 128 plus a signal. If the program cannot start it is -1, with errno
// set.
int process_run(const char *const *words, const char *log);

#endif
