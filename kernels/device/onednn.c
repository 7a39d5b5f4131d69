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
    const Product *product;
    int64_t tile_rows, column_tiles;
    atomic_int *failure;
} Tiles;

enum { TILE_COLUMNS = 256 };

static void multiply_tiles(const void *args, int64_t begin, int64_t end, void *scratch) {
    (void)scratch;
    const Tiles *tiles = args;
    const Product *p = tiles->product;
    if (tiles->onednn->set_threads) tiles->onednn->set_threads(1);
    for (int64_t tile = begin; tile < end; tile++) {
        int64_t row = tile / tiles->column_tiles * tiles->tile_rows;
        int64_t column = tile % tiles->column_tiles * TILE_COLUMNS;
        int status = tiles->onednn->sgemm(
            p->a_transposed ? 'T' : 'N', p->b_transposed ? 'T' : 'N',
            MIN(tiles->tile_rows, p->m - row), MIN(TILE_COLUMNS, p->n - column), p->k, 1.0f,
            p->a + (p->a_transposed ? row : row * p->k), p->a_transposed ? p->m : p->k,
            p->b + (p->b_transposed ? column * p->k : column), p->b_transposed ? p->k : p->n, 0.0f,
            p->c + row * p->n + column, p->n);
        if (status != 0) *tiles->failure = status;
    }
}

static void onednn_multiply(void *library, Queue *queue, const Product *p, bool bf16) {
    (void)bf16;
    if (!queue_is_sound(queue)) return;
    atomic_int failure = 0;
    // Tall tiles repack b less often; short ones give a small product to several cores.
    int64_t rows = p->m >= 2048 ? 256 : p->m >= 256 ? 64 : 32;
    Tiles tiles = {library, p, rows, DIVIDE_UP(p->n, TILE_COLUMNS), &failure};
    queue->launches++;
    workers_run(queue->device->workers, multiply_tiles, &tiles,
                DIVIDE_UP(p->m, rows) * tiles.column_tiles,
                rows * MIN(p->n, TILE_COLUMNS) * p->k / 32);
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
    blas->multiply = onednn_multiply;
    blas->close = free;
    const int *version = found.version();
    snprintf(blas->name, sizeof blas->name, "oneDNN %d.%d.%d", version[0], version[1], version[2]);
    return true;
}
