// The ways in which a GPU runs a trunk in bf16. The suite kernels/trunk covers fp32.
#include <stdlib.h>

#include "tests/support/trunks.h"

#define HAS_BF16 (t->queue->device->capability >= 80)

#define CHECK_METHOD(shape, text)                                                                  \
    do {                                                                                           \
        const char *method = trunk_check(t, shape);                                                \
        CHECK_THAT(strstr(method, text), "the method is '%s'", method);                            \
    } while (0)

static const TrunkCase nature = {TRUNK_NATURE, 44, 52, 4, 4, 40, .rows = 3, .bf16 = true};
static const TrunkCase impala = {TRUNK_IMPALA, 13, 10, 3, 1, 24, .rows = 3, .bf16 = true};

static bool has_cudnn(Test *t) {
    char name[32];
    Cudnn *cudnn = HAS_BF16 ? cudnn_open(t->queue, name, &t->error) : NULL;
    cudnn_close(cudnn);
    return cudnn != NULL;
}

static void check_all_cudnn(Test *t, TrunkCase shape) {
    const char *method = trunk_check(t, shape);
    CHECK_THAT(!strncmp(method, "cuDNN 9", 7) && !strchr(method, ','), "the method is '%s'",
               method);
}

TEST(cudnn_matches_the_reference) {
    SKIP_UNLESS(has_cudnn(t));
    check_all_cudnn(t, nature);
    check_all_cudnn(t, impala);
    // Several bands of lines, which do not start at multiples of 16 bytes.
    check_all_cudnn(t, (TrunkCase){TRUNK_NATURE, 83, 37, 6, 2, 7, .rows = 3, .bf16 = true});
}

// Pieces of two rows leave one over.
TEST(cudnn_takes_large_tensors_in_pieces) {
    SKIP_UNLESS(has_cudnn(t));
    TrunkCase shape = nature;
    shape.rows = 5;
    shape.limits = (TrunkLimits){16 << 20, 3 * 11 * 13 * 64, true};
    check_all_cudnn(t, shape);
}

// With room for one row of the largest layer, and so for several of the others.
TEST(patches_match_the_reference_in_chunks) {
    SKIP_UNLESS(HAS_BF16);
    TrunkCase shapes[] = {nature, impala};
    for (int i = 0; i < COUNT_OF(shapes); i++) {
        shapes[i].limits = (TrunkLimits){1, 1 << 20, false};
        CHECK_METHOD(shapes[i], "patches (cuDNN is off)");
    }
}

TEST(plain_loops_stand_in_for_cublas) {
    SKIP_UNLESS(HAS_BF16);
    TrunkCase shape = {TRUNK_NATURE, 36, 36, 1, 1, 8, .rows = 2, .bf16 = true, .plain = true};
    shape.limits = (TrunkLimits){1, 1 << 20, false};
    CHECK_METHOD(shape, "patches");
}

TEST(a_second_run_gives_the_same_bits) {
    SKIP_UNLESS(HAS_BF16);
    const TrunkProblem *p = trunk_problem(t, nature);
    TrunkResult first = trunk_problem_run(t, p, true), second = trunk_problem_run(t, p, true);
    CHECK(first.gradient && second.gradient);
    CHECK(test_distance(first.gradient, second.gradient, p->size) == 0);
}

static void restore_cudnn(void *unused) {
    (void)unused;
    unsetenv("HOTLOOP_EMULATOR_CUDNN");
}

TEST(trouble_with_cudnn_is_worked_around_and_named) {
    SKIP_UNLESS(test_is_emulated(t) && has_cudnn(t));
    const TrunkCase small = {TRUNK_NATURE, 36, 44, 1, 1, 8, .rows = 2, .bf16 = true};
    const char *const troubles[][2] = {
        {"0", "patches (cannot load libcudnn_graph.so.9"},
        {"declines", "patches for 3 of 8 products (cnn.2: cuDNN has no deterministic engine)"},
        {"wrong", "patches (cnn.0: cuDNN gave a wrong result"},
        {"fails", "patches (cnn.0: cuDNN failed"}};
    test_defer(t, restore_cudnn, t);
    for (int i = 0; i < COUNT_OF(troubles); i++) {
        setenv("HOTLOOP_EMULATOR_CUDNN", troubles[i][0], 1);
        CHECK_METHOD(small, troubles[i][1]);
    }
    setenv("HOTLOOP_EMULATOR_CUDNN", "unfused", 1);
    CHECK_METHOD(impala, "biases added apart");
}
