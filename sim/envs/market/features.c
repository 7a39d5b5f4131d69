// A feature that depends on the whole history is a scan in three launches: each stretch of bars by
// itself, then one pass over the stretches, then each stretch again from what precedes it.
#include "sim/envs/market/features.h"

#include "sim/envs/market/running.h"
#include "sim/envs/market/windows.h"

enum { STRETCH = 1024, SCALING_LANES = 64 };

typedef struct {
    float low[FEATURES], high[FEATURES];
} Extremes;

// Totals of a stretch's own bars at first, and after the carry of all bars before it.
typedef struct {
    RunningTotals totals;
    Extremes extremes;
} Stretch;

typedef struct {
    const Bar *bars;
    MarketRow *rows;
    Stretch *stretches;
    int64_t count, stretch_count;
} FeatureArgs;

HL_FN int64_t stretch_end(const FeatureArgs *a, int64_t stretch) {
    return MIN((stretch + 1) * STRETCH, a->count);
}

HL_FN void market_total(const FeatureArgs *a, int64_t stretch) {
    RunningTotals totals = totals_of_nothing();
    for (int64_t i = stretch * STRETCH; i < stretch_end(a, stretch); i++)
        totals_add(&totals, totals_of_bar(a->bars + i, i));
    a->stretches[stretch].totals = totals;
}
ITEM_KERNEL(market_total, FeatureArgs)

HL_FN void market_carry_totals(const FeatureArgs *a, int64_t only) {
    RunningTotals before = totals_of_nothing();
    for (int64_t stretch = only; stretch < a->stretch_count; stretch++) {
        RunningTotals own = a->stretches[stretch].totals;
        a->stretches[stretch].totals = before;
        totals_add(&before, own);
    }
}
ITEM_KERNEL(market_carry_totals, FeatureArgs)

// The moving averages are not carried between stretches: they start AVERAGES_MEMORY bars early.
HL_FN void market_follow(const FeatureArgs *a, int64_t stretch) {
    int64_t begin = stretch * STRETCH, warm_start = MAX(begin - AVERAGES_MEMORY, 0);
    RunningTotals totals = a->stretches[stretch].totals;
    RunningAverages averages = {0, 0, {0, 0}, {0, 0}, 0, 0, 0, {0, 0, 0}, 0, {0, 0}, 0};
    for (int64_t i = warm_start; i < stretch_end(a, stretch); i++) {
        averages_advance(&averages, a->bars + i, i - warm_start);
        if (i < begin) continue;
        totals_add(&totals, totals_of_bar(a->bars + i, i));
        averages_write(&averages, a->rows + i);
        if (i >= MARKET_WARM_UP) totals_write(&totals, a->bars + i, i, a->rows + i);
    }
}
ITEM_KERNEL(market_follow, FeatureArgs)

// Neighbouring threads read nearly the same bars, so those come from the cache.
HL_FN void market_windows(const FeatureArgs *a, int64_t item) {
    const Bar *bar = a->bars + FIRST_KST + item;
    float *out = a->rows[FIRST_KST + item].features;
    window_changes(bar, out);
    window_volumes(bar, out);
    window_ranges(bar, out);
    window_momentum(bar, out);
    window_bands(bar, out);
}
ITEM_KERNEL(market_windows, FeatureArgs)

HL_FN void market_signals(const FeatureArgs *a, int64_t item) {
    window_signals(a->rows + MARKET_WARM_UP + item);
}
ITEM_KERNEL(market_signals, FeatureArgs)

// A lane for each feature, so that rows are read and written whole. Without `scales` it finds the
// stretch's extremes. With it, x becomes (x - low) / (high - low) by the extremes so far.
HL_FN void sweep_stretch(const FeatureArgs *a, int64_t stretch, bool scales, HlTeam team) {
    Extremes *kept = &a->stretches[stretch].extremes, *so_far = (Extremes *)team.scratch;
    HL_EACH (team, j, FEATURES) {
        so_far->low[j] = scales ? kept->low[j] : INFINITY;
        so_far->high[j] = scales ? kept->high[j] : -INFINITY;
    }
    for (int64_t i = MAX(stretch * STRETCH, MARKET_WARM_UP); i < stretch_end(a, stretch); i++) {
        float *features = a->rows[i].features;
        INDEPENDENT
        HL_EACH (team, j, FEATURES) {
            float x = features[j], low = MIN(so_far->low[j], x), high = MAX(so_far->high[j], x);
            so_far->low[j] = low;
            so_far->high[j] = high;
            if (scales) features[j] = high > low ? (x - low) / (high - low) : 0.0f;
        }
    }
    HL_EACH (team, j, FEATURES) {
        kept->low[j] = so_far->low[j];
        kept->high[j] = so_far->high[j];
    }
}

HL_FN void market_extremes(const FeatureArgs *a, int64_t stretch, HlTeam team) {
    sweep_stretch(a, stretch, false, team);
}
TEAM_KERNEL(market_extremes, FeatureArgs, SCALING_LANES)

HL_FN void market_carry_extremes(const FeatureArgs *a, int64_t feature) {
    float low = INFINITY, high = -INFINITY;
    for (int64_t stretch = 0; stretch < a->stretch_count; stretch++) {
        Extremes *kept = &a->stretches[stretch].extremes;
        float own_low = kept->low[feature], own_high = kept->high[feature];
        kept->low[feature] = low;
        kept->high[feature] = high;
        low = MIN(low, own_low);
        high = MAX(high, own_high);
    }
}
ITEM_KERNEL(market_carry_extremes, FeatureArgs)

HL_FN void market_scale(const FeatureArgs *a, int64_t stretch, HlTeam team) {
    sweep_stretch(a, stretch, true, team);
}
TEAM_KERNEL(market_scale, FeatureArgs, SCALING_LANES)

#if !HL_GPU
size_t market_features_bytes(int64_t bars) {
    return (size_t)bars * sizeof(MarketRow) + (size_t)DIVIDE_UP(bars, STRETCH) * sizeof(Stretch);
}

void market_features_compute(Queue *queue, const Bar *bars, int64_t count, MarketRow *rows) {
    FeatureArgs a = {bars, rows, (Stretch *)(rows + count), count, DIVIDE_UP(count, STRETCH)};
    // A stretch is a long job for a thread, so its warps are spread over the multiprocessors.
    Grid threads = {a.stretch_count, 32, .cost = 30 * STRETCH};
    Grid teams = grid_teams(a.stretch_count, SCALING_LANES, sizeof(Extremes), 30 * STRETCH);
    queue_launch(queue, &market_total_kernel, threads, &a);
    queue_launch(queue, &market_carry_totals_kernel, grid_items(1, 1), &a);
    queue_launch(queue, &market_follow_kernel, threads, &a);
    queue_launch(queue, &market_windows_kernel, grid_items(count - FIRST_KST, 500), &a);
    queue_launch(queue, &market_signals_kernel, grid_items(count - MARKET_WARM_UP, 30), &a);
    queue_launch(queue, &market_extremes_kernel, teams, &a);
    queue_launch(queue, &market_carry_extremes_kernel, grid_items(FEATURES, 1), &a);
    queue_launch(queue, &market_scale_kernel, teams, &a);
}
#endif
