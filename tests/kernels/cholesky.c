#include "kernels/evolve/cholesky.h"
#include "tests/support/harness.h"

static size_t triangle_bytes(int32_t n) {
    return sizeof(double) * (size_t)triangle_cells(strip_count(n));
}

// The sum of `rank` random outer products, with genes on scales from 1e-3 to 1e3.
static TiledMatrix random_covariance(Test *t, int32_t n, int64_t rank) {
    TiledMatrix c = {test_allocate(t, triangle_bytes(n)), 0};
    const float *x = test_random(t, n * rank, 1, (uint64_t)n);
    for (int64_t j = 0; j < n; j++) {
        for (int64_t i = 0; i < MIN(n, ROUND_UP(j + 1, STRIP_WIDTH)); i++) {
            double sum = 0;
            for (int64_t k = 0; k < rank; k++) sum += (double)x[i * rank + k] * x[j * rank + k];
            *tiled_cell(c, i, j) = sum * pow(10, (double)(i % 7 + j % 7 - 6));
        }
    }
    return c;
}

static TiledMatrix factorise(Test *t, TiledMatrix c, int32_t n) {
    size_t bytes = triangle_bytes(n);
    TiledMatrix given = {test_buffer(t, c.cells, bytes), 0};
    TiledMatrix factor = {test_buffer(t, test_allocate(t, bytes), bytes), 0};
    // Twice, since CMA-ES reuses a buffer that still holds its last factor.
    for (int i = 0; i < 2; i++) cholesky_factorise(given, factor, n, t->queue);
    return (TiledMatrix){test_fetch(t, factor.cells, bytes), 0};
}

static void check_product(Test *t, int32_t n, int64_t rank) {
    TiledMatrix c = random_covariance(t, n, rank), u = factorise(t, c, n);
    for (int64_t j = 0; j < n; j++) {
        CHECK(*tiled_cell(u, j, j) > 0);
        for (int64_t i = j + 1; i < ROUND_UP(j + 1, STRIP_WIDTH); i++)
            CHECK(*tiled_cell(u, i, j) == 0);
        for (int64_t i = 0; i <= j; i++) {
            double sum = 0, scale = sqrt(*tiled_cell(c, i, i) * *tiled_cell(c, j, j));
            for (int64_t k = 0; k <= i; k++) sum += *tiled_cell(u, k, i) * *tiled_cell(u, k, j);
            double wanted = *tiled_cell(c, i, j) * (i == j ? 1 + CHOLESKY_RIDGE : 1);
            CHECK_THAT(fabs(sum - wanted) <= 1e-13 * scale, "size %d, (%d, %d): %.17g, not %.17g",
                       n, (int)i, (int)j, sum, wanted);
        }
    }
}

TEST(the_factor_multiplies_back_to_the_matrix) {
    const int32_t sizes[] = {1, 2, 7, 63, 64, 65, 129, 200, 449};
    for (int i = 0; i < COUNT_OF(sizes); i++) check_product(t, sizes[i], sizes[i] + 5);
}

TEST(so_does_that_of_a_singular_matrix) {
    check_product(t, 3, 1);
    check_product(t, 150, 1);
    check_product(t, 150, 70);
}

TEST(an_indefinite_matrix_has_a_bounded_factor) {
    enum { N = 150 };
    TiledMatrix c = random_covariance(t, N, N);
    for (int64_t i = 0; i < N; i++) *tiled_cell(c, i, i) *= 1e-3;
    TiledMatrix u = factorise(t, c, N);
    for (int64_t j = 0; j < N; j++)
        for (int64_t i = 0; i <= j; i++)
            CHECK(fabs(*tiled_cell(u, i, j)) <= 2 * sqrt(*tiled_cell(c, j, j)));
}
