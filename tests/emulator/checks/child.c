#include "tests/emulator/checks/child.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

// Null in the program that runs on a real GPU.
__attribute__((weak)) void emulator_forgive_fork(void);

bool child_start(Child *child) {
    FILE *errors = tmpfile();
    pid_t pid = errors ? fork() : -1;
    if (pid < 0) exit(EXIT_FAILURE);
    if (pid == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        dup2(fileno(errors), STDERR_FILENO);
        dup2(fileno(errors), STDOUT_FILENO);
        fclose(errors);
        if (emulator_forgive_fork) emulator_forgive_fork();
        return true;
    }
    *child = (Child){.status = -1};
    waitpid(pid, &child->status, 0);
    if (pread(fileno(errors), child->errors, sizeof child->errors - 1, 0) < 0) exit(EXIT_FAILURE);
    fclose(errors);
    return false;
}

void child_exit(const Test *t) { _exit(t->failed); }
