// Samples the candidates of CMA-ES: genome = mean + sigma U^T z.
#include "kernels/evolve/cholesky.h"
#include "kernels/evolve/cma.h"

// A row is a quad of genes within a strip of members.
HL_FN void cma_sample_normals(const Cma *cma, int64_t row, int32_t column) {
    int64_t strip = row / cma_quads(cma), quad = row % cma_quads(cma);
    float normals[4];
    noise_normals(&cma->population, strip * STRIP_WIDTH + column, (int32_t)quad, normals);
    double *out = strip_row(cma->normals, strip, 4 * quad) + column;
    UNROLL
    for (int32_t i = 0; i < 4; i++) out[i * STRIP_WIDTH] = normals[i];
}
CELL_KERNEL(cma_sample_normals, Cma)

HL_FN void store_gene(const Cma *cma, int64_t member, int64_t gene, double offset) {
    cma->genomes[member * cma->population.stride + gene] =
        (float)fma(cma->step->sigma, offset, cma->mean[gene]);
}

HL_FN void cma_place_full(const Cma *cma, int64_t member, int32_t gene) {
    store_gene(cma, member, gene, *tiled_cell(cma->offsets, member, gene));
}
CELL_KERNEL(cma_place_full, Cma)

HL_FN void cma_place_diagonal(const Cma *cma, int64_t member, int32_t quad) {
    float normals[4];
    noise_normals(&cma->population, member, quad, normals);
    UNROLL
    for (int32_t i = 0; i < 4; i++) {
        int64_t gene = 4 * (int64_t)quad + i;
        store_gene(cma, member, gene, cma_deviation(cma, gene) * normals[i]);
    }
}
CELL_KERNEL(cma_place_diagonal, Cma)

#if !HL_GPU
static void launch_cells(Queue *queue, const Kernel *kernel, Cma cma, int64_t rows, int32_t columns,
                         int64_t cost) {
    cma.columns = columns;
    queue_launch(queue, kernel, grid_items(rows * columns, cost), &cma);
}

void cma_sample(const Cma *cma, Queue *queue) {
    int32_t genes = cma->population.length, size = cma->population.size;
    if (cma->diagonal) {
        launch_cells(queue, &cma_place_diagonal_kernel, *cma, size, cma_quads(cma), 10);
        return;
    }
    cholesky_factorise(cma->covariance, cma->factor, genes, queue);
    launch_cells(queue, &cma_sample_normals_kernel, *cma, strip_count(size) * cma_quads(cma),
                 MIN(size, STRIP_WIDTH), 10);
    TiledGemm offsets = {.out = cma->offsets,
                         .a = cma->normals,
                         .b = cma->factor,
                         .end_row = size,
                         .columns = genes,
                         .end_k = genes};
    tiled_gemm_run(&offsets, queue);
    launch_cells(queue, &cma_place_full_kernel, *cma, size, genes, 1);
}
#endif
