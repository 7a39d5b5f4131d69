// The double-precision GEMM kernel of CMA-ES, for a GPU and for a CPU's vectors.
#include "kernels/evolve/cma_gemm.h"

// A team computes a tile, out of patches whose sums stay in registers. On a GPU each lane has one
// patch, whose columns are spread out so that a warp reads shared memory without bank conflicts.
#if HL_GPU
enum { ROWS = 8, VECTORS = 4, SPREAD = STRIP_WIDTH / VECTORS };
typedef double Doubles;
#define MULTIPLY_ADD fma
#elif defined(__AVX512F__)
#include <immintrin.h>
enum { ROWS = 8, VECTORS = 2, SPREAD = 1 };
typedef __m512d Doubles;
#define MULTIPLY_ADD(a, b, c) _mm512_fmadd_pd(_mm512_set1_pd(a), b, c)
#elif defined(__FMA__)
#include <immintrin.h>
enum { ROWS = 4, VECTORS = 2, SPREAD = 1 };
typedef __m256d Doubles;
#define MULTIPLY_ADD(a, b, c) _mm256_fmadd_pd(_mm256_set1_pd(a), b, c)
#else
enum { ROWS = 4, VECTORS = 4, SPREAD = 1 };
typedef double Doubles;
#define MULTIPLY_ADD fma
#endif

// Rows of both operands that are held at once, in shared memory or in the L1 cache.
enum { GEMM_LANES = 128, GPU_DEPTH = 16, CPU_DEPTH = 32 };

typedef struct {
    Doubles sums[ROWS][VECTORS];
} Patch;

typedef struct {
    const double *a, *b, *from;
    double *out, keep;
    int32_t rows, columns, depth;
} GemmTile;

HL_FN void patch_load(Patch *patch, const double *from, int32_t at, double keep) {
    const Doubles zero = {0};
    UNROLL
    for (int32_t i = 0; i < ROWS; i++) {
        UNROLL
        for (int32_t j = 0; j < VECTORS; j++) {
            if (!from) patch->sums[i][j] = zero;
            else
                patch->sums[i][j] =
                    keep * ((const Doubles *)(from + at + i * STRIP_WIDTH))[j * SPREAD];
        }
    }
}

HL_FN void patch_add(Patch *patch, const double *a, const double *b, int32_t depth) {
    GPU_UNROLL(4)
    for (int32_t k = 0; k < depth; k++, a += STRIP_WIDTH, b += STRIP_WIDTH) {
        UNROLL
        for (int32_t i = 0; i < ROWS; i++) {
            UNROLL
            for (int32_t j = 0; j < VECTORS; j++)
                patch->sums[i][j] =
                    MULTIPLY_ADD(a[i], ((const Doubles *)b)[j * SPREAD], patch->sums[i][j]);
        }
    }
}

HL_FN void patch_store(const Patch *patch, double *out) {
    UNROLL
    for (int32_t i = 0; i < ROWS; i++) {
        UNROLL
        for (int32_t j = 0; j < VECTORS; j++)
            ((Doubles *)(out + i * STRIP_WIDTH))[j * SPREAD] = patch->sums[i][j];
    }
}

#if HL_GPU
enum { STAGED = GPU_DEPTH * STRIP_WIDTH, FETCHED = STAGED / GEMM_LANES };

// The next rows travel from memory to registers while the staged ones are multiplied.
HL_FN void tile_multiply(GemmTile tile, HlTeam team) {
    double *a = (double *)team.scratch, *b = a + STAGED, next_a[FETCHED], next_b[FETCHED];
    int32_t row = team.lane / SPREAD * ROWS, column = team.lane % SPREAD;
    Patch patch;
    patch_load(&patch, tile.from, row * STRIP_WIDTH + column, tile.keep);
    for (int32_t k = -GPU_DEPTH; k < tile.depth; k += GPU_DEPTH) {
        UNROLL
        for (int32_t i = 0; i < FETCHED; i++) {
            int64_t at = (int64_t)(k + GPU_DEPTH) * STRIP_WIDTH + i * GEMM_LANES + team.lane;
            bool inside = at < (int64_t)tile.depth * STRIP_WIDTH;
            next_a[i] = inside ? tile.a[at] : 0.0;
            next_b[i] = inside ? tile.b[at] : 0.0;
        }
        if (k >= 0 && row < tile.rows)
            patch_add(&patch, a + row, b + column, MIN(GPU_DEPTH, tile.depth - k));
        hl_sync(team);
        UNROLL
        for (int32_t i = 0; i < FETCHED; i++) {
            a[i * GEMM_LANES + team.lane] = next_a[i];
            b[i * GEMM_LANES + team.lane] = next_b[i];
        }
        hl_sync(team);
    }
    if (row < tile.rows) patch_store(&patch, tile.out + row * STRIP_WIDTH + column);
}
#else
enum { COLUMNS = VECTORS * (sizeof(Doubles) / sizeof(double)), LINE = 64 / sizeof(double) };
enum { AHEAD = CPU_DEPTH * ROWS * COLUMNS / STRIP_WIDTH }; // doubles that each patch prefetches

HL_FN void tile_multiply(GemmTile tile, HlTeam team) {
    (void)team;
    int64_t end = (int64_t)tile.depth * STRIP_WIDTH;
    for (int64_t k = 0; k < tile.depth; k += CPU_DEPTH) {
        const double *a = tile.a + k * STRIP_WIDTH, *b = tile.b + k * STRIP_WIDTH;
        int64_t next = (k + CPU_DEPTH) * STRIP_WIDTH;
        for (int32_t row = 0; row < tile.rows; row += ROWS) {
            for (int32_t column = 0; column < tile.columns; column += COLUMNS) {
                for (int32_t i = 0; i < AHEAD && next < end; i += LINE, next += LINE) {
                    __builtin_prefetch(tile.a + next, 0, 2);
                    __builtin_prefetch(tile.b + next, 0, 2);
                }
                Patch patch;
                patch_load(&patch, tile.from, row * STRIP_WIDTH + column, tile.keep);
                patch_add(&patch, a + row, b + column, (int32_t)MIN(CPU_DEPTH, tile.depth - k));
                patch_store(&patch, tile.out + row * STRIP_WIDTH + column);
            }
        }
        tile.from = tile.out;
        tile.keep = 1;
    }
}
#endif

// The last strips come first: in a triangle they have the most work.
HL_FN void tiled_gemm(const TiledGemm *p, int64_t index, HlTeam team) {
    int64_t down = strip_count(p->end_row - p->first_row);
    int64_t strip = strip_count(p->columns) - 1 - index / down, column = strip * STRIP_WIDTH;
    int64_t row = p->first_row + index % down * STRIP_WIDTH;
    if (p->out.height == 0 && row > column) return;

    GemmTile tile;
    tile.a = strip_row(p->a, row / STRIP_WIDTH, p->first_k);
    tile.b = strip_row(p->b, strip, p->first_k);
    tile.out = strip_row(p->out, strip, row);
    tile.from = p->from ? p->from + (tile.out - p->out.cells) : NULL;
    tile.keep = p->fade ? p->keep * *p->fade : p->keep;
    tile.rows = (int32_t)MIN(STRIP_WIDTH, p->end_row - row);
    tile.columns = (int32_t)MIN(STRIP_WIDTH, p->columns - column);
    tile.depth =
        (int32_t)(p->b.height ? p->end_k : MIN(p->end_k, column + STRIP_WIDTH)) - p->first_k;
    tile_multiply(tile, team);
}
TEAM_KERNEL(tiled_gemm, TiledGemm, GEMM_LANES)

#if !HL_GPU
void tiled_gemm_run(const TiledGemm *p, Queue *queue) {
    int32_t rows = p->end_row - p->first_row, first_column = p->out.height ? 0 : p->first_row;
    int64_t cost = (int64_t)(p->end_k - p->first_k) * MIN(rows, STRIP_WIDTH) *
                   MIN(p->columns, STRIP_WIDTH) / 24;
    Grid grid = grid_teams(strip_count(rows) * strip_count(p->columns - first_column), GEMM_LANES,
                           sizeof(double[2][GPU_DEPTH][STRIP_WIDTH]), cost);
    tiled_gemm_launch(queue, grid, p);
}
#endif
