// Wraps a call from a program into the library. hotloop needs the C locale, and sets OpenMP's
// thread count for oneDNN; both are restored when the call returns.
#ifndef LIBRARY_CALL_H
#define LIBRARY_CALL_H

#include <locale.h>

#include "hotloop/hotloop.h"
#include "kernels/device/device.h"
#include "train/config/settings.h"

typedef struct {
    locale_t ours, theirs;
    int openmp_threads;
    Error error;
} Call;

// Each begin needs an end, whatever it returns. The end returns `ok`; `error` may be NULL.
bool call_begin(Call *call);
bool call_end(Call *call, bool ok, HlError *error);

// Refuses an argument that is NULL.
#define CALL_NEEDS(argument, error) ((argument) || FAIL_INPUT(error, #argument " is NULL"))

// From a list that ends with NULL, or is NULL.
Assignments call_assignments(const char *const *list);
bool call_open_device(Device *device, const char *request, int32_t threads, Error *error);

#endif
