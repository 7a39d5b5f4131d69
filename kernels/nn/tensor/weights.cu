// The gradients of all weights and biases: products over parts of the rows, and then their sums.
#include "kernels/nn/tensor/product.cuh"

// The block's job, and its index within that.
HL_FN const WeightJob &job_of_block(const WeightJobs &a, int32_t *index) {
    int32_t j = 0;
    while ((int32_t)blockIdx.x >= a.ends[j]) j++;
    *index = (int32_t)blockIdx.x - (j ? a.ends[j - 1] : 0);
    return a.jobs[j];
}

template <int TILE> HL_FN void weight_parts(const WeightJobs &a) {
#if HAS_TENSOR_CORES
    int32_t index;
    const WeightJob &job = job_of_block(a, &index);
    const int32_t outputs = job.grads.columns, inputs = job.inputs.columns;
    const int32_t across = DIVIDE_UP(inputs, TILE), tiles = across * DIVIDE_UP(outputs, TILE);
    const int32_t split = index / tiles, first = split * a.split_rows;
    const int32_t count = MIN(a.split_rows, job.grads.rows - first);
    int32_t row = index % tiles / across * TILE, column = index % across * TILE;
    const bool has_biases = column + warp_column() == 0;
    TileSums<TILE> sums = {};
    float biases[4] = {};
    product_add<BY_COLUMNS>(sums, bf16_rows(job.grads, first, count),
                            bf16_rows(job.inputs, first, count), row, column,
                            has_biases ? &biases : nullptr);

    const int32_t pitch = part_pitch(&job.inputs);
    row += warp_row<TILE>() + sum_row(0), column += warp_column() + sum_column(0, 0);
    UNROLL
    for (int32_t i = 0; i < TILE / 16; i++) {
        if (row + 8 * i >= outputs) break;
        float *part = job.parts + ((int64_t)split * outputs + row + 8 * i) * pitch;
        UNROLL
        for (int32_t j = 0; j < 4; j++) {
            const float *pair = &sums.at[i / 2][j / 2][j % 2][i % 2 * 2];
            if (column + 8 * j < inputs)
                *(float2 *)(part + column + 8 * j) = make_float2(pair[0], pair[1]);
        }
        if (has_biases && lane_id() % 4 == i / 4) part[inputs] = biases[i % 2 * 2 + i / 2 % 2];
    }
#else
    __trap();
#endif
}

GPU_KERNEL(weight_parts_small_gpu, WeightJobs, PRODUCT_LANES(SMALL_TILE), 4) {
    weight_parts<SMALL_TILE>(args);
}
GPU_KERNEL(weight_parts_large_gpu, WeightJobs, PRODUCT_LANES(LARGE_TILE), 2) {
    weight_parts<LARGE_TILE>(args);
}

// A thread for each number of a part.
GPU_KERNEL(weight_sums_gpu, WeightJobs, SUM_LANES, 1) {
    int32_t index;
    const WeightJob &job = job_of_block(args, &index);
    const int32_t pitch = part_pitch(&job.inputs), i = index * SUM_LANES + (int32_t)threadIdx.x;
    const int32_t row = i / pitch, column = i % pitch, size = job.grads.columns * pitch;
    const bool is_bias = column == job.inputs.columns;
    const int64_t at = is_bias ? view_source(row, job.weights.rows, job.weights.row_units)
                               : view_index(&job.weights, row, column);
    if (i >= size || at < 0) return;
    float sum = 0.0f;
    for (int32_t first = 0; first < args.splits; first += 16) {
        float loaded[16];
        UNROLL
        for (int32_t k = 0; k < 16; k++)
            loaded[k] = first + k < args.splits ? job.parts[(int64_t)(first + k) * size + i] : 0.0f;
        UNROLL
        for (int32_t k = 0; k < 16; k++) sum += loaded[k];
    }
    if (!is_bias) job.weights.data[at] = sum;
    if (is_bias && job.biases) job.biases[at] = sum;
    if (is_bias && job.more_biases) job.more_biases[at] = sum;
}
