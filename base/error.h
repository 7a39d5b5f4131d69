// A function that can fail returns false (or NULL) and fills an Error. Only cli/ prints one.
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <stdbool.h>

// The values are the program's exit codes.
typedef enum { ERROR_NONE = 0, ERROR_RUNTIME = 1, ERROR_INPUT = 2 } ErrorKind;

typedef struct {
    ErrorKind kind;
    char message[1024]; // the cause, the place and a hint; safe for a terminal
    bool diverged;      // the run's own numbers or code are at fault, and not the machine
} Error;

#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

void error_set(Error *error, ErrorKind kind, const char *format, ...) PRINTF_LIKE(3);
// Puts "context: " before the message.
void error_prefix(Error *error, const char *format, ...) PRINTF_LIKE(2);

static inline bool error_false(void) { return false; }

static inline bool error_diverged(Error *error) { return error->diverged = true, false; }

// All four are false, so that `return FAIL_INPUT(error, ...)` is a whole failure path.
#define FAIL_INPUT(error, ...) (error_set(error, ERROR_INPUT, __VA_ARGS__), error_false())
#define FAIL_RUNTIME(error, ...) (error_set(error, ERROR_RUNTIME, __VA_ARGS__), error_false())
#define FAIL_DIVERGED(error, ...)                                                                  \
    (error_set(error, ERROR_RUNTIME, __VA_ARGS__), error_diverged(error))
#define FAIL_WITHIN(error, ...) (error_prefix(error, __VA_ARGS__), error_false())

#endif
