// The tensor cores' products, and the loads and stores of their 8x8 matrices.
//
// In a register that holds an 8x8 matrix, lane l has columns 2 (l % 4) and 2 (l % 4) + 1 of row
// l / 4. The peer test `cutlass-machine` holds these layouts against NVIDIA's own tables.
#include <cstring>

#include "tests/emulator/bf16.h"
#include "tests/emulator/machine/warp.h"

namespace emulator::machine {

// D = A B + C, where A is 16 x DEPTH and B is DEPTH x 8, both in bf16. A's registers go down and
// then across, and B's hold its transpose. C and D have a register for each half of a lane's pair,
// first for rows 0 to 7. Products of bf16 are exact in a float. The order of their sum is open,
// and here it is that of threads/warp.cpp.
template <int DEPTH> static void multiply(Warp &w, const Instruction &in) {
    w.require_all_lanes();
    const Row *a = &w.rows[in.operands[1].row], *b = &w.rows[in.operands[2].row],
              *c = &w.rows[in.operands[3].row];
    Row d[4];
    float even[4][WARP_LANES] = {}, odd[4][WARP_LANES] = {};
    for (int k = 0; k < DEPTH / 2; k++) {
        // For each lane, the k-th pair of its two rows of A and of its two columns of B.
        uint32_t left[2][WARP_LANES], right[2][WARP_LANES];
        for (int i = 0; i < 2; i++) {
            const uint32_t *rows = &a[k / 4 * 2 + i].lanes[k % 4],
                           *columns = &b[k / 4].lanes[4 * i + k % 4];
#pragma GCC unroll 32
            EACH_LANE (l) left[i][l] = rows[l / 4 * 4], right[i][l] = columns[l % 4 * 8];
        }
        for (int i = 0; i < 4; i++)
            EACH_LANE (l) {
                const uint32_t x = left[i / 2][l], y = right[i % 2][l];
                even[i][l] += from_bf16(x) * from_bf16(y);
                odd[i][l] += from_bf16(x >> 16) * from_bf16(y >> 16);
            }
    }
    for (int i = 0; i < 4; i++)
        EACH_LANE (l)
            d[i].lanes[l] = __builtin_bit_cast(uint32_t, __builtin_bit_cast(float, c[i].lanes[l]) +
                                                             (even[i][l] + odd[i][l]));
    for (int i = 0; i < 4; i++) w.write_row(in.operands[0], i, d[i]);
}

// In these two, lane l names the 16 bytes of row l % 8 of matrix l / 8.
template <bool TRANSPOSED> static void load_matrices(Warp &w, const Instruction &in) {
    w.require_all_lanes();
    w.locate(Access::load, Warp::Space::shared, in.operands[1], 16);
    w.access.matrices = true;
    for (int matrix = 0; matrix < 4; matrix++) {
        uint16_t rows[8][8], columns[8][8];
        for (int row = 0; row < 8; row++) memcpy(rows[row], w.access.places[8 * matrix + row], 16);
        for (int i = 0; TRANSPOSED && i < 64; i++) columns[i / 8][i % 8] = rows[i % 8][i / 8];
        Row result;
        memcpy(result.lanes, TRANSPOSED ? columns : rows, sizeof result.lanes);
        w.write_row(in.operands[0], matrix, result);
    }
}

static void store_matrices(Warp &w, const Instruction &in) {
    w.require_all_lanes();
    const auto *rows = (const uint8_t *)&w.rows[in.operands[1].row];
    w.locate(Access::store, Warp::Space::shared, in.operands[0], 16, rows);
    w.access.matrices = true;
    EACH_LANE (l) memcpy(w.access.places[l], rows + 16 * l, 16);
}

const std::initializer_list<Opcode> tensor_opcodes = {
    {"HMMA.16816.F32.BF16", "", Unit::tensor, multiply<16>},
    {"HMMA.1688.F32.BF16", "", Unit::half_tensor, multiply<8>},
    {"LDSM.16.M88.4", "", Unit::load_store, load_matrices<false>},
    {"LDSM.16.MT88.4", "", Unit::load_store, load_matrices<true>},
    {"STSM.16.M88.4", "", Unit::load_store, store_matrices}};

} // namespace emulator::machine
