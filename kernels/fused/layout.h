// Sizes in shared memory, on which the tensor kernels and the host that launches them agree.
#ifndef KERNELS_FUSED_LAYOUT_H
#define KERNELS_FUSED_LAYOUT_H

#include "kernels/fused/mlp.h"

// The compiled shapes, as X(hidden, inputs), narrowest first.
#define FUSED_SHAPES(X) X(64, 16) X(64, 32) X(64, 128) X(128, 16) X(128, 32) X(128, 128)

// Multi-run variants exist up to 64 hidden units. More would double the build time.
#define IF_MULTIRUN_64(yes, no) yes
#define IF_MULTIRUN_128(yes, no) no
#define FUSED_KERNEL(name, Args, H)                                                                \
    IF_MULTIRUN_##H(MULTIRUN_DESCRIPTOR, KERNEL_DESCRIPTOR)(name, Args, true, NULL)

// Words in a row of bf16 numbers. An odd count of 16-byte units spreads the eight rows of a
// matrix over all the banks.
#define BF16_PITCH(columns) ((columns) / 2 + 4)
// Row pitches for fp32, padded for the same reason.
#define OUTPUT_PITCH (FUSED_OUTPUTS + 4)
#define HIDDEN_PITCH(H) ((H) + 4)

#define TOWER_BYTES(H, IN)                                                                         \
    (4 * ((H)*BF16_PITCH(IN) + ((H) + FUSED_OUTPUTS) * BF16_PITCH(H) + 4 * (H) + 2 * FUSED_OUTPUTS))
#define NORMALIZER_BYTES(IN) (8 * (IN))

// Before sm_90, and on sm_120 and sm_121, shared memory holds two blocks at most, so there is no
// point in limiting registers to fit more.
#if defined(__CUDA_ARCH__) && (__CUDA_ARCH__ < 900 || __CUDA_ARCH__ / 100 == 12)
#define BLOCKS_THAT_FIT(blocks) MIN(blocks, 2)
#else
#define BLOCKS_THAT_FIT(blocks) (blocks)
#endif

// A rollout block holds both towers, and an area for each warp that steps environments.
enum { ROLLOUT_WARPS = 4 };
#define ROLLOUT_BYTES(H, IN) (2 * TOWER_BYTES(H, IN) + NORMALIZER_BYTES(IN))

// Blocks on one multiprocessor, which bounds their registers. Four of the smallest shape let an
// H100 take 65,536 environments in one wave.
#define ROLLOUT_BLOCKS(H, IN) ((H) == 64 && (IN) == 16 ? 4 : 2)

// Words between two lanes' records.
HL_FN int32_t rollout_row_pitch(const Samples *samples) { return samples->stride | 4; }

HL_FN int32_t rollout_warp_bytes(const Rollout *rollout, int32_t hidden, int32_t inputs) {
    return 32 * 4 *
           (BF16_PITCH(inputs) + OUTPUT_PITCH + rollout_row_pitch(&rollout->samples) +
            (rollout->head.sde_inputs > 0 ? HIDDEN_PITCH(hidden) : 0));
}

// An update block holds one tower and one tile, and has a warp for every 16 hidden units.
enum { UPDATE_SPARE_BYTES = 256 };
#define UPDATE_LANES(H) (2 * (H))
#define UPDATE_BYTES(H, IN)                                                                        \
    (TOWER_BYTES(H, IN) + NORMALIZER_BYTES(IN) + UPDATE_SPARE_BYTES +                              \
     4 * FUSED_TILE * (BF16_PITCH(IN) + 2 * BF16_PITCH(H) + OUTPUT_PITCH))

// Blocks on one multiprocessor, as far as registers go.
#define UPDATE_BLOCKS(H, IN) ((H) > 64 ? 1 : (IN) > 32 ? 2 : 3)

#endif
