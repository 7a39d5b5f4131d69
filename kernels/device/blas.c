#include "kernels/device/blas.h"

#include "kernels/device/numbers.h"

HL_FN void product_mixed(const MixedProduct *p, int64_t index) {
    int64_t row = index / p->n, column = index % p->n;
    float sum = p->add ? number_load(p->c, index, p->narrow_result) : 0.0f;
    for (int64_t i = 0; i < p->k; i++)
        sum = fmaf(
            number_load(p->a, p->a_transposed ? i * p->m + row : row * p->k + i, p->narrow),
            number_load(p->b, p->b_transposed ? column * p->k + i : i * p->n + column, p->narrow),
            sum);
    number_store(p->c, index, sum, p->narrow_result);
}
ITEM_KERNEL(product_mixed, MixedProduct)

HL_FN void product_plain(const Product *p, int64_t index) {
    const MixedProduct mixed = product_as_mixed(p);
    product_mixed(&mixed, index);
}
ITEM_KERNEL(product_plain, Product)

#if !HL_GPU
#include <stdio.h>

void blas_plan(Blas *blas, Memory *memory, const Device *device) {
    if (device->is_gpu) MEMORY_ADD(memory, blas->workspace, BLAS_WORKSPACE_BYTES);
}

bool blas_open(Blas *blas, Queue *queue, Error *error) {
    snprintf(blas->name, sizeof blas->name, "plain loops");
#ifdef HOTLOOP_CUDA
    if (queue->device->is_gpu) return blas_open_cublas(blas, queue, error);
#endif
    (void)queue;
    return blas_open_onednn(blas, error);
}

void blas_close(Blas *blas) {
    if (blas->close) blas->close(blas->library);
    *blas = (Blas){0};
}

void blas_multiply(const Blas *blas, Queue *queue, const Product *product) {
    if (blas->multiply) blas->multiply(blas->library, queue, product, blas->bf16);
    else
        product_plain_launch(queue, grid_items((int64_t)product->m * product->n, product->k),
                             product);
}

void blas_multiply_mixed(const Blas *blas, Queue *queue, const MixedProduct *product) {
    if (blas->multiply_mixed) blas->multiply_mixed(blas->library, queue, product, blas->bf16);
    else
        product_mixed_launch(queue, grid_items((int64_t)product->m * product->n, product->k),
                             product);
}
#endif
