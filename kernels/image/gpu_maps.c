#include "kernels/image/gpu_maps.h"

HL_FN Eight rectify(Eight x) {
    EACH_OF_EIGHT (k) x.at[k] = activate(ACTIVATION_RELU, x.at[k]);
    return x;
}

HL_FN void finish(const Finishing *a, int64_t i, int32_t column, bool narrow) {
    Eight x = eight_load(a->sums, i, narrow && a->narrow_sums);
    if (a->skip) x = eight_add(x, eight_load(a->skip, i, narrow));
    if (a->biases) x = eight_add(x, eight_load(a->biases, column, narrow));
    eight_store(a->out, i, a->relu ? rectify(x) : x, narrow);
}

HL_FN void map_finish(const Finishing *a, int64_t pixel, int32_t column) {
    FOR_WIDTH(a->narrow, finish, a, pixel * a->columns + column, column);
}
CELL_KERNEL(map_finish, Finishing)

// As in PyTorch, the first of equals wins, and NaN beats any number. A tap outside the map reads
// the edge again, so that all nine loads are made at once.
HL_FN void pool_forward(const Pooling *a, int64_t row, int32_t column, bool narrow) {
    const Extent in = a->in_extent;
    const Spot at = spot_of(a->out_extent, column);
    const int32_t top = at.y * POOL_STRIDE - a->top, left = at.x * POOL_STRIDE - a->left;
    const void *map = numbers_at(a->in, row * extent_size(in), narrow);
    Eight best = eight_of(0);
    uint32_t winner[8] = {0};
    UNROLL
    for (int32_t i = 0; i < POOL_SIDE * POOL_SIDE; i++) {
        int32_t y = MIN(MAX(top + i / POOL_SIDE, 0), in.height - 1);
        int32_t x = MIN(MAX(left + i % POOL_SIDE, 0), in.width - 1);
        Eight values = eight_load(map, spot_index(in, y, x, at.eight), narrow);
        EACH_OF_EIGHT (k) {
            bool wins = i == 0 || values.at[k] > best.at[k] || isnan(values.at[k]);
            best.at[k] = wins ? values.at[k] : best.at[k];
            winner[k] = wins ? (uint32_t)((y - top) * POOL_SIDE + x - left) : winner[k];
        }
    }
    const int64_t i = row * a->columns + column;
    uint64_t bytes = 0;
    EACH_OF_EIGHT (k) bytes |= (uint64_t)winner[k] << 8 * k;
    if (a->winners) ((uint64_t *)a->winners)[i] = bytes;
    if (a->out) eight_store(a->out, i, best, narrow);
    if (a->rectified) eight_store(a->rectified, i, rectify(best), narrow);
}

HL_FN void map_pool_forward(const Pooling *a, int64_t row, int32_t column) {
    FOR_WIDTH(a->narrow, pool_forward, a, row, column);
}
CELL_KERNEL(map_pool_forward, Pooling)

// A thread takes 2 x 2 inputs from a window's corner on. They lie in that window and the three
// before it, and gather from those, so no sum needs an atomic.
HL_FN void pool_backward(const Pooling *a, int64_t row, int32_t column, bool narrow) {
    const Extent in = a->in_extent, out = a->out_extent;
    const Spot at = spot_of(pooling_squares(a), column);
    Eight sums[4] = {eight_of(0), eight_of(0), eight_of(0), eight_of(0)};
    UNROLL
    for (int32_t window = 0; window < 4; window++) {
        const int32_t y = at.y - window / 2, x = at.x - window % 2;
        const bool exists = spot_exists(out, y, x);
        const int64_t from = row * spot_count(out) + (exists ? spot_index(out, y, x, at.eight) : 0);
        const uint64_t winners = ((const uint64_t *)a->winners)[from] | (exists ? 0 : UINT64_MAX);
        const Eight slopes = eight_load(a->out, from, narrow);
        UNROLL
        for (int32_t i = 0; i < 4; i++) {
            const int32_t down = window / 2 * POOL_STRIDE + i / 2;
            const int32_t across = window % 2 * POOL_STRIDE + i % 2;
            if (down >= POOL_SIDE || across >= POOL_SIDE) continue;
            EACH_OF_EIGHT (k) {
                if ((uint8_t)(winners >> 8 * k) == down * POOL_SIDE + across)
                    sums[i].at[k] += slopes.at[k];
            }
        }
    }
    UNROLL
    for (int32_t i = 0; i < 4; i++) {
        const int32_t y = at.y * POOL_STRIDE + i / 2 - a->top;
        const int32_t x = at.x * POOL_STRIDE + i % 2 - a->left;
        if (spot_exists(in, y, x))
            eight_store(a->in, row * spot_count(in) + spot_index(in, y, x, at.eight), sums[i],
                        narrow);
    }
}

HL_FN void map_pool_backward(const Pooling *a, int64_t row, int32_t column) {
    FOR_WIDTH(a->narrow, pool_backward, a, row, column);
}
CELL_KERNEL(map_pool_backward, Pooling)

// In place of a missing array it reads the slopes again: a branch would part the loads.
HL_FN Eight gated(const Gating *a, int64_t i, bool narrow) {
    Eight slopes = eight_load(a->slopes, i, narrow);
    const Eight inputs = eight_load(a->rectified ? a->rectified : a->slopes, i, narrow);
    const Eight skip = eight_load(a->skip ? a->skip : a->slopes, i, narrow);
    EACH_OF_EIGHT (k) {
        slopes.at[k] = a->rectified && !(inputs.at[k] > 0) ? 0 : slopes.at[k];
        slopes.at[k] += a->skip ? skip.at[k] : 0;
    }
    return slopes;
}

// A lane stays with its eight channels, and has two places' loads in flight.
HL_FN void gate(const Gating *a, int64_t index, HlTeam team, bool narrow) {
    const int64_t step = (int64_t)a->teams * team.lanes;
    const bool changes = a->rectified || a->skip;
    Eight sum = eight_of(0);
    for (int64_t i = index * team.lanes + team.lane; i < a->eights; i += 2 * step) {
        const bool pair = i + step < a->eights;
        const Eight first = gated(a, i, narrow), second = gated(a, pair ? i + step : i, narrow);
        if (changes) eight_store(a->slopes, i, first, narrow);
        if (changes && pair) eight_store(a->slopes, i + step, second, narrow);
        sum = eight_add(sum, pair ? eight_add(first, second) : first);
    }
    eight_store(team.scratch, team.lane, sum, false);
    hl_sync(team);
    HL_EACH (team, channel, a->channels) {
        float total = 0;
        for (int32_t i = channel; i < 8 * team.lanes; i += a->channels)
            total += ((const float *)team.scratch)[i];
        a->sums[index * a->channels + channel] = total;
    }
}

HL_FN void map_gate(const Gating *a, int64_t index, HlTeam team) {
    FOR_WIDTH(a->narrow, gate, a, index, team);
}
CROWDED_TEAM_KERNEL(map_gate, Gating, GATE_LANES, GATE_TEAMS_PER_PROCESSOR)

HL_FN void features_gate(const FeatureGating *a, int64_t band, int32_t column) {
    float sum = 0;
    NO_UNROLL
    for (int64_t row = band; row < a->rows; row += a->bands) {
        const int64_t i = row * a->columns + column;
        const float given = a->slopes[i], slope = a->features[i] > 0 ? given : 0;
        number_store(a->gated, i, slope, a->narrow);
        sum += slope;
    }
    a->sums[band * a->columns + column] = sum;
}
CELL_KERNEL(features_gate, FeatureGating)
