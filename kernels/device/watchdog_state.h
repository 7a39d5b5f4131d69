// State shared between a device's waits and the watchdog thread, which detects a hung wait.
#ifndef KERNELS_DEVICE_WATCHDOG_STATE_H
#define KERNELS_DEVICE_WATCHDOG_STATE_H

#include <stdatomic.h>

#include "base/error.h"

typedef struct WatchdogState {
    atomic_ullong progress; // waits that have ended
    bool device_failed;     // a wait found that the device had failed
    atomic_bool cancelled;  // once set, every wait fails with `cause`
    Error cause;
} WatchdogState;

#endif
