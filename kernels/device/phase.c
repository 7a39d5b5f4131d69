// The kernel that records a change of phase.
#include "kernels/device/phase.h"

#include "kernels/device/timer.h"

HL_FN void phase_change(const PhaseChange *a, int64_t index) {
    PhaseTimer *timer = a->timer + index;
    PhaseMark now = {global_nanoseconds(), a->phase};
    if (timer->count)
        timer->totals[timer->latest.phase] += now.nanoseconds - timer->latest.nanoseconds;
    if (timer->count < TIMER_MARKS) timer->marks[timer->count] = now;
    timer->latest = now;
    timer->count++;
}
ITEM_KERNEL(phase_change, PhaseChange)
