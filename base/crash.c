#include "base/crash.h"

#include <setjmp.h>
#include <string.h>

#include "base/common.h"

static _Thread_local sigjmp_buf *volatile landing;

static void handle_crash(int number) {
    if (landing) siglongjmp(*landing, number);
    signal(number, SIG_DFL);
    raise(number);
}

stack_t crash_use_stack(void *stack) {
    stack_t before;
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = CRASH_STACK_BYTES}, &before);
    return before;
}

void crash_catch(void) {
    static char stack[CRASH_STACK_BYTES];
    crash_use_stack(stack);
    // The signal is not blocked in its handler, so a guard need not save the mask: a system call.
    struct sigaction action = {.sa_handler = handle_crash, .sa_flags = SA_ONSTACK | SA_NODEFER};
    const int numbers[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};
    for (int i = 0; i < COUNT_OF(numbers); i++) sigaction(numbers[i], &action, NULL);
}

int crash_guard(void (*body)(void *context), void *context) {
    sigjmp_buf here, *outer = landing;
    int number = sigsetjmp(here, false);
    if (number == 0) landing = &here, body(context);
    landing = outer;
    return number;
}

bool crash_fail(int signal, const char *file, Error *error) {
    const char *cause = signal == SIGFPE ? "an integer division by zero" : strsignal(signal);
    return file ? FAIL_DIVERGED(error,
                                "%s crashed with signal %d (%s); `hotloop check-env` with the same "
                                "options looks for the line",
                                file, signal, cause)
                : FAIL_RUNTIME(error, "a kernel crashed with signal %d (%s)", signal, cause);
}
