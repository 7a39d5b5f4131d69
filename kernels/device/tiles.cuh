// Matrices of bf16 numbers in shared memory and in a warp's registers, in blocks of 16 x 16.
#ifndef KERNELS_DEVICE_TILES_CUH
#define KERNELS_DEVICE_TILES_CUH

#include "kernels/device/numbers.h"

#define ALL_LANES 0xffffffffu

HL_FN int32_t lane_id() { return (int32_t)(threadIdx.x % 32); }

// A block, as the first operand of a product. With g = lane / 4 and c = 2 (lane % 4), its words
// hold columns c and c + 1 of row g, of row g + 8, and then the same eight columns further on.
typedef uint32_t Block[4];

// A block of sums. Half h holds columns 8h + c and 8h + c + 1 of row g, then of row g + 8.
typedef float Sums[2][4];

HL_FN int32_t sum_row(int32_t i) { return lane_id() / 4 + i / 2 * 8; }
HL_FN int32_t sum_column(int32_t half, int32_t i) { return 8 * half + 2 * (lane_id() % 4) + i % 2; }

// The lane's address for moving the block at (row, column) as four quarters. `down` takes the
// lower left quarter second, and `across` the upper right one.
template <int PITCH> HL_FN uint32_t *down(uint32_t (*matrix)[PITCH], int32_t row, int32_t column) {
    return &matrix[row + lane_id() % 16][column / 2 + lane_id() / 16 * 4];
}

template <int PITCH>
HL_FN uint32_t *across(uint32_t (*matrix)[PITCH], int32_t row, int32_t column) {
    return &matrix[row + lane_id() % 8 + lane_id() / 16 * 8][column / 2 + lane_id() / 8 % 2 * 4];
}

// c += a b. To get b from a matrix that holds its transpose, load it `across`; from one that holds
// b itself, load it `down` and transposed.
HL_FN void multiply(Sums &c, const Block &a, const Block &b) {
    mma_16x8x16(c[0], a, b[0], b[1]);
    mma_16x8x16(c[1], a, b[2], b[3]);
}

HL_FN float low_half(uint32_t pair) { return hl_bits_float(pair << 16); }
HL_FN float high_half(uint32_t pair) { return hl_bits_float(pair & 0xffff0000u); }

// Pairs of bf16 numbers. Adding negative zero changes nothing.
#define BOTH_ONES 0x3f803f80u
#define BOTH_SIGNS 0x80008000u

HL_FN void block_square(Block &block) {
    UNROLL
    for (int32_t i = 0; i < 4; i++) block[i] = fma_bf16x2(block[i], block[i], BOTH_SIGNS);
}

// The 16 M rows that one warp works on.
template <int M, int COLUMNS> struct Rows { Block at[M][COLUMNS / 16]; };

template <int M, int COLUMNS, int PITCH>
HL_FN void rows_load(Rows<M, COLUMNS> &rows, uint32_t (*matrix)[PITCH]) {
    UNROLL
    for (int32_t m = 0; m < M; m++) {
        UNROLL
        for (int32_t k = 0; k < COLUMNS / 16; k++)
            load_matrices(rows.at[m][k], down(matrix, 16 * m, 16 * k));
    }
}

template <int M, int PITCH>
HL_FN void rows_store(uint32_t (*matrix)[PITCH], int32_t column, const Rows<M, 16> &rows) {
    UNROLL
    for (int32_t m = 0; m < M; m++) store_matrices(down(matrix, 16 * m, column), rows.at[m][0]);
}

#endif
