// An LSTM through all its steps in one launch, forward or backward. A block keeps the weights in
// shared memory, and takes 16 sequences. Its warps meet once in each step, to exchange the hidden
// vectors or the gates' gradients.
#include "kernels/nn/tensor/lstm.cuh"

typedef struct {
    const LstmJob *job;
    int32_t first, unit; // the block's first sequence, and the lane's first unit
    int32_t pitch;       // of the rows in shared memory, in words
    uint32_t *weights, *rows;
    bool has_units; // a narrower LSTM in the same launch leaves some warps without
} SequenceBlock;

// Finds the block's job, loads its weights, and clears the rows.
template <bool REORDERED> HL_FN SequenceBlock sequences_open(const RowJobs &a) {
    int32_t j = 0;
    while ((int32_t)blockIdx.x >= a.ends[j]) j++;
    const Bf16Matrix w = a.jobs[j].lstm.weights;
    const int32_t thread = (int32_t)threadIdx.x, vectors = ROUND_UP(w.columns, 16) / 8;
    SequenceBlock b = {&a.jobs[j].lstm,
                       ((int32_t)blockIdx.x - (j ? a.ends[j - 1] : 0)) * SEQUENCE_ROWS,
                       thread / 32 * 8 + sum_column(0, 0),
                       BF16_PITCH(8 * vectors),
                       (uint32_t *)shared_memory(),
                       nullptr,
                       thread / 32 * 8 < a.jobs[j].lstm.units};
    b.rows = b.weights + w.rows * b.pitch;
    const int32_t count = (w.rows + 2 * SEQUENCE_ROWS) * vectors, together = 8;
    NO_UNROLL
    for (int32_t first = thread; first < count; first += together * (int32_t)blockDim.x) {
        uint4 loaded[together];
        UNROLL
        for (int32_t k = 0; k < together; k++) {
            const uint32_t i = first + k * blockDim.x;
            const int32_t row = (int32_t)(i / vectors);
            loaded[k] = bf16_load(w, REORDERED ? neighbour_order(row) : row, i % vectors * 8);
        }
        UNROLL
        for (int32_t k = 0; k < together; k++) {
            const uint32_t i = first + k * blockDim.x;
            if (i < (uint32_t)count)
                ((uint4 *)(b.weights + i / vectors * b.pitch))[i % vectors] = loaded[k];
        }
    }
    __syncthreads();
    return b;
}

HL_FN uint32_t *step_rows(const SequenceBlock &b, int32_t step) {
    return b.rows + step % 2 * SEQUENCE_ROWS * b.pitch;
}

// The lane's address for loading a step's rows as the first operand.
HL_FN const uint32_t *operand_row(const SequenceBlock &b, int32_t step) {
    return step_rows(b, step) + lane_id() % 16 * b.pitch + lane_id() / 16 * 4;
}

// A row is x, the hidden vector and the feedback. This is one vector of 8 numbers in it.
typedef struct {
    const uint16_t *source; // at the first step; null if the thread has no such vector
    int64_t stride;         // from one step to the next
    int32_t place;          // in shared memory
} RowVector;

// Numbers the vectors of the rows, without those of the hidden vector.
HL_FN RowVector row_vector(const SequenceBlock &b, int32_t index) {
    const LstmJob &l = *b.job;
    const int32_t row = index % SEQUENCE_ROWS;
    int32_t column = index / SEQUENCE_ROWS * 8;
    if (column >= l.x.columns) column += l.units;
    const Bf16Matrix m = column < l.x.columns ? l.x : l.hidden;
    const int32_t own = column < l.x.columns ? column : column - l.x.columns;
    const bool exists = own < m.columns && b.first + row < l.sequences;
    return {exists ? m.data + (int64_t)(b.first + row) * m.pitch + own : nullptr,
            (int64_t)l.sequences * m.pitch, row * b.pitch + column / 2};
}

HL_FN void sequences_forward(const SequenceBlock &b) {
    const LstmJob l = *b.job;
    const int32_t thread = (int32_t)threadIdx.x, lanes = (int32_t)blockDim.x;

    RowVector inputs[SEQUENCE_LOADS];
    UNROLL
    for (int32_t i = 0; i < SEQUENCE_LOADS; i++) inputs[i] = row_vector(b, thread + i * lanes);
    uint4 next[SEQUENCE_LOADS] = {};
    UNROLL
    for (int32_t i = 0; i < SEQUENCE_LOADS; i++)
        if (inputs[i].source) next[i] = *(const uint4 *)inputs[i].source;
    float biases[8];
    gate_biases(l, b.unit, biases);
    float2 cells[2] = {}, hidden[2] = {};
    bool live[2];
    uint32_t cut[2] = {};
    UNROLL
    for (int32_t i = 0; i < 2; i++) {
        live[i] = b.has_units && b.first + sum_row(2 * i) < l.sequences;
        if (!live[i]) continue;
        hidden[i] = first_pair(l, STATE_HIDDEN, b.first + sum_row(2 * i), b.unit);
        cells[i] = first_pair(l, STATE_CELLS, b.first + sum_row(2 * i), b.unit);
        cut[i] = is_cut(l, 0, b.first + sum_row(2 * i));
    }
    UNROLL
    for (int32_t i = 0; i < 2; i++) {
        const uint32_t pair = pack_bf16(hidden[i].x, hidden[i].y);
        if (live[i]) b.rows[sum_row(2 * i) * b.pitch + (l.x.columns + b.unit) / 2] = pair;
        if (live[i] && l.gates)
            *(uint32_t *)(bf16_rows(l.hidden, b.first + sum_row(2 * i), 1).data + b.unit) = pair;
    }
    const uint32_t *weights = b.weights + lane_id() / 8 % 2 * 4 +
                              (thread / 32 * 32 + lane_id() % 8 + lane_id() / 16 * 8) * b.pitch;

    NO_UNROLL
    for (int32_t step = 0; step < l.steps; step++) {
        UNROLL
        for (int32_t i = 0; i < SEQUENCE_LOADS; i++)
            if (inputs[i].source) *(uint4 *)(step_rows(b, step) + inputs[i].place) = next[i];
        const bool linked[2] = {!cut[0], !cut[1]};
        UNROLL
        for (int32_t i = 0; i < SEQUENCE_LOADS; i++)
            if (inputs[i].source && step + 1 < l.steps)
                next[i] = *(const uint4 *)(inputs[i].source + (step + 1) * inputs[i].stride);
        UNROLL
        for (int32_t i = 0; i < 2; i++)
            if (live[i]) cut[i] = is_cut(l, step + 1, b.first + sum_row(2 * i));
        Sums sums[2];
        UNROLL
        for (int32_t i = 0; i < 16; i++) sums[i / 8][i / 4 % 2][i % 4] = biases[i / 4 * 2 + i % 2];
        __syncthreads();
        GPU_UNROLL(4)
        for (int32_t k = 0; b.has_units && k < b.pitch - 4; k += 8) {
            Block x, y;
            load_matrices(x, operand_row(b, step) + k);
            UNROLL
            for (int32_t n = 0; n < 2; n++) {
                load_matrices(y, weights + 16 * n * b.pitch + k);
                multiply(sums[n], x, y);
            }
        }
        uint32_t *rows = step_rows(b, step + 1);
        UNROLL
        for (int32_t i = 0; i < 2; i++) {
            float gates[8];
            neighbours_get(gates, sums[0], sums[1], i);
            if (live[i])
                rows[sum_row(2 * i) * b.pitch + (l.x.columns + b.unit) / 2] = cells_forward(
                    l, step, b.first + sum_row(2 * i), b.unit, linked[i], gates, cells[i]);
        }
    }
}

HL_FN void sequences_backward(const SequenceBlock &b) {
    const LstmJob l = *b.job;
    const uint32_t *weights =
        b.weights + (threadIdx.x / 32 * 8 + lane_id() % 8) * b.pitch + lane_id() / 8 * 4;
    SavedCells next[2];
    float2 cell_grads[2] = {};
    bool live[2];
    UNROLL
    for (int32_t i = 0; i < 2; i++) {
        live[i] = b.has_units && b.first + sum_row(2 * i) < l.sequences;
        if (live[i]) next[i] = cells_load(l, l.steps - 1, b.first + sum_row(2 * i), b.unit);
    }
    NO_UNROLL
    for (int32_t step = l.steps - 1; step >= 0; step--) {
        const SavedCells saved[2] = {next[0], next[1]};
        UNROLL
        for (int32_t i = 0; i < 2; i++)
            if (live[i] && step > 0)
                next[i] = cells_load(l, step - 1, b.first + sum_row(2 * i), b.unit);
        // Two sums halve the chain of products that wait for each other.
        Sums sums = {};
        __syncthreads();
        GPU_UNROLL(4)
        for (int32_t k = 0; b.has_units && k < 2 * l.units; k += 16) {
            Block x, y;
            load_matrices(y, weights + k);
            UNROLL
            for (int32_t half = 0; half < 2; half++) {
                load_matrices(x, operand_row(b, step + 1) + k + 8 * half);
                mma_16x8x16(sums[half], x, y[2 * half], y[2 * half + 1]);
            }
        }
        UNROLL
        for (int32_t i = 0; i < 2; i++) {
            if (!live[i]) continue;
            const float hidden_grads[2] = {sums[0][2 * i] + sums[1][2 * i],
                                           sums[0][2 * i + 1] + sums[1][2 * i + 1]};
            const uint4 grads = cells_backward(saved[i], hidden_grads, cell_grads[i]);
            *(uint4 *)(step_rows(b, step) + sum_row(2 * i) * b.pitch + 2 * b.unit) = grads;
            *(uint4 *)(l.gates + 4 * unit_index(l, step, b.first + sum_row(2 * i), b.unit)) = grads;
        }
    }
}

GPU_KERNEL(lstm_forward_sequences_gpu, RowJobs, 4 * SEQUENCE_MAX_UNITS, 1) {
#if HAS_TENSOR_CORES
    sequences_forward(sequences_open<true>(args));
#else
    __trap();
#endif
}

GPU_KERNEL(lstm_backward_sequences_gpu, RowJobs, 4 * SEQUENCE_MAX_UNITS, 1) {
#if HAS_TENSOR_CORES
    sequences_backward(sequences_open<false>(args));
#else
    __trap();
#endif
}
