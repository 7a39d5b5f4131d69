#include "kernels/rl/statistics.h"

#include "hotloop/maths.h"

HL_FN void statistics_conclude(const Statistics *s, int64_t index) {
    const StatisticSum nothing = {0, 0, 0};
    StatisticSum all = nothing;
    for (int64_t i = index; i < rank_count(s->rank) * statistics_per_rank(s); i += s->count) {
        all.whole += s->sums[i].whole;
        all.fraction += s->sums[i].fraction;
        all.count += s->sums[i].count;
        s->sums[i] = nothing;
    }
    double total = (double)(int64_t)all.whole + (double)all.fraction / 4294967296.0;
    s->means[index] = all.count ? total / (double)all.count : hl_bits_float(0x7fc00000u);
}
SHARED_ITEM_KERNEL(statistics_conclude, Statistics)
