// A block's tile of a matrix product in bf16. Each warp takes half the rows, and 32 columns.
//
// Slices of both operands pass from global memory through registers into shared memory, so the
// next slice is on its way while the tensor cores work on this one.
#ifndef KERNELS_NN_TENSOR_PRODUCT_CUH
#define KERNELS_NN_TENSOR_PRODUCT_CUH

#include "kernels/device/tiles.cuh"
#include "kernels/nn/tensor/jobs.h"

// A warp's part of the tile.
template <int TILE> struct TileSums { Sums at[TILE / 32][2]; };

template <int TILE> HL_FN int32_t warp_row() {
    return (int32_t)(threadIdx.x / 32 % 2 * (TILE / 2));
}
HL_FN int32_t warp_column() { return (int32_t)(threadIdx.x / 64 * 32); }

// The tensor cores give a lane 2 of every 8 columns. If the second operand's rows are taken in this
// order, the lane's 8 of every 32 columns are neighbours in the result, and fill one store.
HL_FN int32_t neighbour_order(int32_t row) {
    return (row & ~30) | (row & 6) << 2 | (row & 24) >> 2;
}

// The lane's 8 neighbours in one of its two rows, from the blocks of 32 columns.
HL_FN void neighbours_get(float (&v)[8], const Sums &left, const Sums &right, int32_t lower) {
    UNROLL
    for (int32_t i = 0; i < 4; i++)
        v[i] = left[i / 2][2 * lower + i % 2], v[4 + i] = right[i / 2][2 * lower + i % 2];
}

HL_FN uint4 pack_eight(const float (&v)[8]) {
    return make_uint4(pack_bf16(v[0], v[1]), pack_bf16(v[2], v[3]), pack_bf16(v[4], v[5]),
                      pack_bf16(v[6], v[7]));
}

HL_FN void unpack_eight(float (&v)[8], uint4 packed) {
    const uint32_t words[4] = {packed.x, packed.y, packed.z, packed.w};
    UNROLL
    for (int32_t i = 0; i < 8; i++) v[i] = i % 2 ? high_half(words[i / 2]) : low_half(words[i / 2]);
}

// The 8 numbers at this place, or zeros outside the matrix.
HL_FN uint4 bf16_load(const Bf16Matrix &m, int32_t row, int32_t column) {
    uint4 loaded = make_uint4(0, 0, 0, 0);
    if ((row < m.rows) & (column < m.columns))
        loaded = *(const uint4 *)(m.data + (int64_t)row * m.pitch + column);
    return loaded;
}

// A thread's share of the slices of one operand, each of which has 4,096 numbers.
template <int TILE, int COLUMNS, bool REORDERED> struct Slices {
    enum { ACROSS = COLUMNS / 8, STEP = PRODUCT_LANES(TILE) / ACROSS, COUNT = 256 / TILE };
    typedef uint32_t (*Shared)[BF16_PITCH(COLUMNS)];
    Bf16Matrix rest; // from the thread's first vector of the next slice on
    uint4 vectors[COUNT];

    // Eight threads store together. In a narrow slice, rows that lie four apart share no banks.
    static __device__ __forceinline__ int32_t own_row() {
        const int32_t row = (int32_t)(threadIdx.x / ACROSS);
        return ACROSS == 4 ? (row & ~7) | (row & 1) << 2 | (row & 6) >> 1 : row;
    }

    __device__ __forceinline__ void skip(int32_t rows, int32_t columns) {
        rest.data += (int64_t)rows * rest.pitch + columns;
        rest.rows -= rows, rest.columns -= columns;
    }

    __device__ __forceinline__ void open(const Bf16Matrix &m, int32_t row, int32_t column) {
        rest = m;
        skip(row + (REORDERED ? neighbour_order(own_row()) : own_row()),
             column + (int32_t)(threadIdx.x % ACROSS * 8));
    }

    __device__ __forceinline__ void fetch() {
        UNROLL
        for (int32_t i = 0; i < COUNT; i++)
            vectors[i] = bf16_load(rest, REORDERED ? neighbour_order(STEP * i) : STEP * i, 0);
    }

    __device__ __forceinline__ void store(Shared shared) const {
        UNROLL
        for (int32_t i = 0; i < COUNT; i++)
            ((uint4 *)shared[own_row() + STEP * i])[threadIdx.x % ACROSS] = vectors[i];
    }
};

typedef enum {
    BY_ROWS,           // a b'
    BY_ROWS_REORDERED, // a b', with b's rows in neighbour_order
    BY_COLUMNS         // a' b
} ProductKind;

// Adds the tile at (row, column) of the product. Under BY_COLUMNS, column m of `ones` gets the sums
// of a's columns for the warp's block m, unless `ones` is null.
template <ProductKind KIND, int TILE>
HL_FN void product_add(TileSums<TILE> &sums, const Bf16Matrix a, const Bf16Matrix b, int32_t row,
                       int32_t column, float (*ones)[4] = nullptr) {
    const bool transposed = KIND == BY_COLUMNS;
    const int32_t W = TILE / 32, DEPTH = 4096 / TILE, COLUMNS = transposed ? TILE : DEPTH;
    const int32_t depth = transposed ? a.rows : a.columns;
    const int32_t top = warp_row<TILE>(), left = warp_column();
    const bool works = row + top < (transposed ? a.columns : a.rows) &&
                       column + left < (transposed ? b.columns : b.rows);
    Slices<TILE, COLUMNS, false> next_a;
    Slices<TILE, COLUMNS, KIND == BY_ROWS_REORDERED> next_b;
    next_a.open(a, transposed ? 0 : row, transposed ? row : 0);
    next_b.open(b, transposed ? 0 : column, transposed ? column : 0);
    next_a.fetch(), next_b.fetch();
    NO_UNROLL
    for (int32_t k = 0; k < depth; k += DEPTH) {
        uint8_t *stage = (uint8_t *)shared_memory() + (k & DEPTH) * (PRODUCT_BYTES / 2 / DEPTH);
        const auto shared_a = (typename decltype(next_a)::Shared)stage;
        const auto shared_b = (typename decltype(next_a)::Shared)(stage + PRODUCT_BYTES / 4);
        next_a.store(shared_a), next_b.store(shared_b);
        next_a.skip(transposed ? DEPTH : 0, transposed ? 0 : DEPTH);
        next_b.skip(transposed ? DEPTH : 0, transposed ? 0 : DEPTH);
        next_a.fetch(), next_b.fetch();
        __syncthreads();
        UNROLL
        for (int32_t i = 0; i < DEPTH; i += 16) {
            if (!works || (i == 32 && k + i >= depth)) break;
            Block x, y[2];
            UNROLL
            for (int32_t n = 0; n < 2; n++) {
                if (transposed) load_matrices_transposed(y[n], down(shared_b, i, left + 16 * n));
                else load_matrices(y[n], across(shared_b, left + 16 * n, i));
            }
            UNROLL
            for (int32_t m = 0; m < W; m++) {
                if (transposed) load_matrices_transposed(x, across(shared_a, i, top + 16 * m));
                else load_matrices(x, down(shared_a, top + 16 * m, i));
                multiply(sums.at[m][0], x, y[0]);
                multiply(sums.at[m][1], x, y[1]);
                const uint32_t one = lane_id() / 4 == m ? BOTH_ONES : 0u;
                if (transposed && ones) mma_16x8x16(*ones, x, one, one);
            }
        }
    }
    __syncthreads();
}

#endif
