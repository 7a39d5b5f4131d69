#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/printable.h"

void error_set(Error *error, ErrorKind kind, const char *format, ...) {
    char message[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    error->kind = kind;
    error->diverged = false;
    printable_copy(error->message, sizeof error->message, message);
}

void error_prefix(Error *error, const char *format, ...) {
    char context[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    Error inner = *error;
    error_set(error, inner.kind, "%s: %s", context, inner.message);
    error->diverged = inner.diverged;
}
