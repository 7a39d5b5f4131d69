// Matrix products through oneDNN.
//
// dnnl_sgemm rounds differently with other thread counts, so each call gets one thread and one
// tile of the result, and the tiles follow from the product's shape alone.
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/device/backend.h"
#include "kernels/device/blas.h"
#include "kernels/device/library.h"
#include "kernels/device/workers.h"

typedef struct {
    int (*sgemm)(char transpose_a, char transpose_b, int64_t m, int64_t n, int64_t k, float alpha,
                 const float *a, int64_t a_stride, const float *b, int64_t b_stride, float beta,
                 float *c, int64_t c_stride);
    const int *(*version)(void); // starts with major, minor and patch
    void (*set_threads)(int);    // OpenMP's, for the calling thread; NULL in a sequential build
} OneDnn;

typedef struct {
    const OneDnn *onednn;
    const Gemm *gemm;
    int64_t tile_rows, tile_columns, column_tiles;
    atomic_int *failure;
} Tiles;

// oneDNN reads a transposed `a` in place, at half its speed once the rows lie a page apart and
// compete for a few cache sets. So a tile's part of it is gathered first.
enum { PAGE_FLOATS = 1024 };

static bool gather(float *to, const Gemm *p, int64_t row, int64_t rows) {
    size_t bytes = sizeof(float) * (size_t)rows;
    if (!p->a_transposed || p->m < PAGE_FLOATS / 2 || bytes * (size_t)p->k > WORKER_SCRATCH_BYTES)
        return false;
    for (int64_t i = 0; i < p->k; i++) memcpy(to + i * rows, p->a + i * p->m + row, bytes);
    return true;
}

static void multiply_tiles(const void *args, int64_t begin, int64_t end, void *scratch) {
    const Tiles *tiles = args;
    const Gemm *p = tiles->gemm;
    if (tiles->onednn->set_threads) tiles->onednn->set_threads(1);
    for (int64_t tile = begin; tile < end; tile++) {
        int64_t row = tile / tiles->column_tiles * tiles->tile_rows;
        int64_t column = tile % tiles->column_tiles * tiles->tile_columns;
        int64_t rows = MIN(tiles->tile_rows, p->m - row);
        const float *a = p->a + (p->a_transposed ? row : row * p->k);
        int64_t a_stride = p->a_transposed ? p->m : p->k;
        if (gather(scratch, p, row, rows)) a = scratch, a_stride = rows;
        int status = tiles->onednn->sgemm(
            p->a_transposed ? 'T' : 'N', p->b_transposed ? 'T' : 'N', rows,
            MIN(tiles->tile_columns, p->n - column), p->k, 1.0f, a, a_stride,
            p->b + (p->b_transposed ? column * p->k : column), p->b_transposed ? p->k : p->n, 0.0f,
            p->c + row * p->n + column, p->n);
        if (status != 0) *tiles->failure = status;
    }
}

static void onednn_multiply(void *library, Queue *queue, const Gemm *p, bool bf16) {
    (void)bf16;
    if (!queue_is_ok(queue)) return;
    atomic_int failure = 0;
    // Tall tiles repack b less often; short ones spread a small GEMM over several cores.
    int64_t rows = p->m >= 2048 ? 256 : p->m >= 256 ? 64 : 32;
    // One step of an LSTM's backward pass would otherwise be a single slow tile.
    int64_t columns = p->m <= rows && p->n <= 256 && p->k >= 512 ? 64 : 256;
    Tiles tiles = {library, p, rows, columns, DIVIDE_UP(p->n, columns), &failure};
    queue->launches++;
    workers_run(queue->device->workers, multiply_tiles, &tiles,
                DIVIDE_UP(p->m, rows) * tiles.column_tiles, rows * MIN(p->n, columns) * p->k / 32);
    if (failure)
        error_set(&queue->error, ERROR_RUNTIME, "oneDNN failed with status %d", (int)failure);
}

bool blas_open_onednn(Blas *blas, Error *error) {
    OneDnn found = {0};
    const LibrarySymbol symbols[] = {{"dnnl_sgemm", &found.sgemm},
                                     {"dnnl_version", &found.version}};
    void *library = library_open("libdnnl.so.2", symbols, COUNT_OF(symbols), error);
    if (!library) library = library_open("libdnnl.so.3", symbols, COUNT_OF(symbols), error);
    if (!library) return FAIL_WITHIN(error, "oneDNN 2 or 3 is missing");
    void *set_threads = dlsym(library, "omp_set_num_threads");
    memcpy(&found.set_threads, &set_threads, sizeof set_threads);

    blas->library = malloc(sizeof found);
    if (!blas->library) return FAIL_RUNTIME(error, "out of memory");
    memcpy(blas->library, &found, sizeof found);
    blas->run_gemm = onednn_multiply;
    blas->close = free;
    const int *version = found.version();
    snprintf(blas->name, sizeof blas->name, "oneDNN %d.%d.%d", version[0], version[1], version[2]);
    return true;
}
