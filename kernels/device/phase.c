#include "kernels/device/phase.h"

#include "kernels/device/timer.h"

HL_FN void phase_change(const PhaseChange *a, int64_t index) {
    Track *track = a->track + index;
    Mark now = {global_nanoseconds(), a->phase};
    if (track->count)
        track->totals[track->latest.phase] += now.nanoseconds - track->latest.nanoseconds;
    if (track->count < TRACK_MARKS) track->marks[track->count] = now;
    track->latest = now;
    track->count++;
}
ITEM_KERNEL(phase_change, PhaseChange)
