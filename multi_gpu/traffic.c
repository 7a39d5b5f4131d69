// The kernel that stamps a collective's number and time into host memory.
#include "multi_gpu/traffic.h"

#include "kernels/device/timer.h"

HL_FN void traffic_stamp(const Stamp *a, int64_t index) {
    Traffic *traffic = a->traffic + index;
    traffic->operation = a->operation;
    if (!a->edge) return;
    traffic->nanoseconds += (uint64_t)(int64_t)a->edge * global_nanoseconds();
    traffic->bytes += a->bytes;
}
ITEM_KERNEL(traffic_stamp, Stamp)
