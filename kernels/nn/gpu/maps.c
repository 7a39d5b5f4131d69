#include "kernels/nn/gpu/maps.h"

#include "kernels/nn/ops/elementwise.h"

HL_FN Float8 rectify(Float8 x) {
    EACH_OF_8 (k) x.at[k] = activate(OP_RELU, x.at[k]);
    return x;
}

HL_FN void finish(const Epilogue *a, int64_t i, int32_t column, bool bf16) {
    Float8 x = float8_load(a->sums, i, bf16 && a->bf16_sums);
    if (a->skip) x = float8_add(x, float8_load(a->skip, i, bf16));
    if (a->biases) x = float8_add(x, float8_load(a->biases, column, bf16));
    float8_store(a->out, i, a->relu ? rectify(x) : x, bf16);
}

HL_FN void map_epilogue(const Epilogue *a, int64_t pixel, int32_t column) {
    FOR_DTYPE(a->bf16, finish, a, pixel * a->columns + column, column);
}
CELL_KERNEL(map_epilogue, Epilogue)

// As in PyTorch, the first of equals wins, and NaN beats any number. A tap outside the map reads
// the edge again, so that all nine loads are made at once.
HL_FN void pool_forward(const Pooling *a, int64_t row, int32_t column, bool bf16) {
    const Extent in = a->in_extent;
    const ChannelGroup at = channel_group_of(a->out_extent, column);
    const int32_t top = at.y * POOL_STRIDE - a->top, left = at.x * POOL_STRIDE - a->left;
    const void *map = numbers_at(a->in, row * extent_size(in), bf16);
    Float8 best = float8_of(0);
    uint32_t argmax[8] = {0};
    UNROLL
    for (int32_t i = 0; i < POOL_SIDE * POOL_SIDE; i++) {
        int32_t y = MIN(MAX(top + i / POOL_SIDE, 0), in.height - 1);
        int32_t x = MIN(MAX(left + i % POOL_SIDE, 0), in.width - 1);
        Float8 values = float8_load(map, channel_group_index(in, y, x, at.eight), bf16);
        EACH_OF_8 (k) {
            bool wins = i == 0 || values.at[k] > best.at[k] || isnan(values.at[k]);
            best.at[k] = wins ? values.at[k] : best.at[k];
            argmax[k] = wins ? (uint32_t)((y - top) * POOL_SIDE + x - left) : argmax[k];
        }
    }
    const int64_t i = row * a->columns + column;
    uint64_t bytes = 0;
    EACH_OF_8 (k) bytes |= (uint64_t)argmax[k] << 8 * k;
    if (a->argmax) ((uint64_t *)a->argmax)[i] = bytes;
    if (a->out) float8_store(a->out, i, best, bf16);
    if (a->relu) float8_store(a->relu, i, rectify(best), bf16);
}

HL_FN void map_pool_forward(const Pooling *a, int64_t row, int32_t column) {
    FOR_DTYPE(a->bf16, pool_forward, a, row, column);
}
CELL_KERNEL(map_pool_forward, Pooling)

// A thread takes 2 x 2 inputs from a window's corner on. They lie in that window and the three
// before it, and gather from those, so no sum needs an atomic.
HL_FN void pool_backward(const Pooling *a, int64_t row, int32_t column, bool bf16) {
    const Extent in = a->in_extent, out = a->out_extent;
    const ChannelGroup at = channel_group_of(pooling_squares(a), column);
    Float8 sums[4] = {float8_of(0), float8_of(0), float8_of(0), float8_of(0)};
    UNROLL
    for (int32_t window = 0; window < 4; window++) {
        const int32_t y = at.y - window / 2, x = at.x - window % 2;
        const bool exists = channel_group_exists(out, y, x);
        const int64_t from =
            row * group_count(out) + (exists ? channel_group_index(out, y, x, at.eight) : 0);
        const uint64_t argmax = ((const uint64_t *)a->argmax)[from] | (exists ? 0 : UINT64_MAX);
        const Float8 grads = float8_load(a->out, from, bf16);
        UNROLL
        for (int32_t i = 0; i < 4; i++) {
            const int32_t down = window / 2 * POOL_STRIDE + i / 2;
            const int32_t across = window % 2 * POOL_STRIDE + i % 2;
            if (down >= POOL_SIDE || across >= POOL_SIDE) continue;
            EACH_OF_8 (k) {
                if ((uint8_t)(argmax >> 8 * k) == down * POOL_SIDE + across)
                    sums[i].at[k] += grads.at[k];
            }
        }
    }
    UNROLL
    for (int32_t i = 0; i < 4; i++) {
        const int32_t y = at.y * POOL_STRIDE + i / 2 - a->top;
        const int32_t x = at.x * POOL_STRIDE + i % 2 - a->left;
        if (channel_group_exists(in, y, x))
            float8_store(a->in, row * group_count(in) + channel_group_index(in, y, x, at.eight),
                         sums[i], bf16);
    }
}

HL_FN void map_pool_backward(const Pooling *a, int64_t row, int32_t column) {
    FOR_DTYPE(a->bf16, pool_backward, a, row, column);
}
CELL_KERNEL(map_pool_backward, Pooling)

// Without an optional array it rereads the gradients: a branch would serialise the loads.
HL_FN Float8 dense_grads(const ReluBackward *a, int64_t i, bool bf16) {
    Float8 grads = float8_load(a->grads, i, bf16);
    const Float8 inputs = float8_load(a->relu ? a->relu : a->grads, i, bf16);
    const Float8 skip = float8_load(a->skip ? a->skip : a->grads, i, bf16);
    EACH_OF_8 (k) {
        grads.at[k] = a->relu && !(inputs.at[k] > 0) ? 0 : grads.at[k];
        grads.at[k] += a->skip ? skip.at[k] : 0;
    }
    return grads;
}

// A lane keeps the same eight channels, and has the loads of two pixels in flight.
HL_FN void gate(const ReluBackward *a, int64_t index, HlTeam team, bool bf16) {
    const int64_t step = (int64_t)a->teams * team.lanes;
    const bool changes = a->relu || a->skip;
    Float8 sum = float8_of(0);
    for (int64_t i = index * team.lanes + team.lane; i < a->vectors; i += 2 * step) {
        const bool pair = i + step < a->vectors;
        const Float8 first = dense_grads(a, i, bf16),
                     second = dense_grads(a, pair ? i + step : i, bf16);
        if (changes) float8_store(a->grads, i, first, bf16);
        if (changes && pair) float8_store(a->grads, i + step, second, bf16);
        sum = float8_add(sum, pair ? float8_add(first, second) : first);
    }
    float8_store(team.scratch, team.lane, sum, false);
    hl_sync(team);
    HL_EACH (team, channel, a->channels) {
        float total = 0;
        for (int32_t i = channel; i < 8 * team.lanes; i += a->channels)
            total += ((const float *)team.scratch)[i];
        a->sums[index * a->channels + channel] = total;
    }
}

HL_FN void map_relu_backward(const ReluBackward *a, int64_t index, HlTeam team) {
    FOR_DTYPE(a->bf16, gate, a, index, team);
}
OCCUPANCY_TEAM_KERNEL(map_relu_backward, ReluBackward, RELU_LANES, RELU_TEAMS_PER_PROCESSOR)

HL_FN void dense_relu_backward(const DenseReluBackward *a, int64_t band, int32_t column) {
    float sum = 0;
    NO_UNROLL
    for (int64_t row = band; row < a->rows; row += a->bands) {
        const int64_t i = row * a->columns + column;
        const float given = a->grads[i], grad = a->features[i] > 0 ? given : 0;
        number_store(a->dense_grads, i, grad, a->bf16);
        sum += grad;
    }
    a->sums[band * a->columns + column] = sum;
}
CELL_KERNEL(dense_relu_backward, DenseReluBackward)
