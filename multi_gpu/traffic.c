#include "multi_gpu/traffic.h"

#if !HL_GPU
#include "base/clock.h"

static uint64_t global_nanoseconds(void) { return (uint64_t)(clock_seconds() * 1e9); }
#endif

HL_FN void traffic_stamp(const Stamp *a, int64_t index) {
    Traffic *traffic = a->traffic + index;
    traffic->operation = a->operation;
    if (!a->edge) return;
    traffic->nanoseconds += (uint64_t)(int64_t)a->edge * global_nanoseconds();
    traffic->bytes += a->bytes;
}
ITEM_KERNEL(traffic_stamp, Stamp)
