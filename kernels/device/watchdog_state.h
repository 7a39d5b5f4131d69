// What a device's waits share with another thread, which watches for one that never ends.
#ifndef KERNELS_DEVICE_WATCHDOG_STATE_H
#define KERNELS_DEVICE_WATCHDOG_STATE_H

#include <stdatomic.h>

#include "base/error.h"

typedef struct WatchdogState {
    atomic_ullong progress; // waits that have ended
    bool device_failed;     // one of them found that the device had failed
    atomic_bool cancelled;  // then `cause` is set, and fails every wait
    Error cause;
} WatchdogState;

#endif
