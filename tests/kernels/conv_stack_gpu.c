// The ways in which a GPU runs a stack of convolutions in bf16.
#include "kernels/device/cudnn.h"
#include "tests/support/nets.h"

#define HAS_BF16 (t->queue->device->capability >= 80)
#define CHECK_METHOD(net, c, text)                                                                 \
    do {                                                                                           \
        const char *method = net_check(t, net, c);                                                 \
        CHECK_THAT(strstr(method, text), "the method is '%s'", method);                            \
    } while (0)

static const Net *nature(Test *t) { return test_trunk(t, TRUNK_NATURE, (Extent){44, 52, 4}, 40); }
static const Net *impala(Test *t) { return test_trunk(t, TRUNK_IMPALA, (Extent){13, 10, 3}, 24); }
static const NetCase stacked = {3, .frames = 4, .bf16 = true}, single = {3, .bf16 = true};
// It has room for one row of the largest layer, and so for several of the others.
static const ConvLimits without_cudnn = {1, 1 << 20, false};

static bool has_cudnn(Test *t) {
    char name[32];
    Cudnn *cudnn = HAS_BF16 ? cudnn_open(t->queue, name, &t->error) : NULL;
    cudnn_close(cudnn);
    return cudnn != NULL;
}

static void check_all_cudnn(Test *t, const Net *net, NetCase c) {
    const char *method = net_check(t, net, c);
    CHECK_THAT(!strncmp(method, "cuDNN 9", 7) && !strchr(method, ','), "the method is '%s'",
               method);
}

TEST(cudnn_matches_the_reference) {
    SKIP_UNLESS(has_cudnn(t));
    check_all_cudnn(t, nature(t), stacked);
    check_all_cudnn(t, impala(t), single);
    // Several bands of lines, which do not start at multiples of 16 bytes.
    check_all_cudnn(t, test_trunk(t, TRUNK_NATURE, (Extent){83, 37, 6}, 7),
                    (NetCase){3, .frames = 2, .bf16 = true});
}

// Pieces of two rows leave one over.
TEST(cudnn_takes_large_tensors_in_pieces) {
    SKIP_UNLESS(has_cudnn(t));
    check_all_cudnn(
        t, nature(t),
        (NetCase){5, .frames = 4, .bf16 = true, .limits = {16 << 20, 3 * 11 * 13 * 64, true}});
}

TEST(im2col_matches_the_reference_in_chunks) {
    SKIP_UNLESS(HAS_BF16);
    NetCase cases[] = {stacked, single};
    cases[0].limits = cases[1].limits = without_cudnn;
    CHECK_METHOD(nature(t), cases[0], "im2col (cuDNN is off)");
    CHECK_METHOD(impala(t), cases[1], "im2col (cuDNN is off)");
}

TEST(plain_loops_stand_in_for_cublas) {
    SKIP_UNLESS(HAS_BF16);
    const NetCase c = {2, .bf16 = true, .without_cublas = true, .limits = without_cudnn};
    CHECK_METHOD(test_trunk(t, TRUNK_NATURE, (Extent){36, 36, 1}, 8), c, "im2col");
}

TEST(a_second_run_gives_the_same_bits) {
    SKIP_UNLESS(HAS_BF16);
    const Net *net = nature(t);
    const NetRun *first = net_run(t, net, stacked, true), *second = net_run(t, net, stacked, true);
    CHECK(first->gradient && second->gradient);
    CHECK(test_distance(first->gradient, second->gradient, net->size) == 0);
}

static void restore_cudnn(void *unused) {
    (void)unused;
    unsetenv("HOTLOOP_EMULATOR_CUDNN");
}

TEST(trouble_with_cudnn_is_worked_around_and_named) {
    SKIP_UNLESS(test_is_emulated(t) && has_cudnn(t));
    const Net *small = test_trunk(t, TRUNK_NATURE, (Extent){36, 44, 1}, 8);
    const NetCase c = {2, .bf16 = true};
    const char *const troubles[][2] = {
        {"0", "im2col (cannot load libcudnn_graph.so.9"},
        {"declines", "im2col for 3 of 8 products (trunk.cnn.2: cuDNN has no deterministic engine)"},
        {"wrong", "im2col (trunk.cnn.0: cuDNN gave a wrong result"},
        {"fails", "im2col (trunk.cnn.0: cuDNN failed"}};
    test_defer(t, restore_cudnn, t);
    for (int i = 0; i < COUNT_OF(troubles); i++) {
        setenv("HOTLOOP_EMULATOR_CUDNN", troubles[i][0], 1);
        CHECK_METHOD(small, c, troubles[i][1]);
    }
    setenv("HOTLOOP_EMULATOR_CUDNN", "unfused", 1);
    CHECK_METHOD(impala(t), single, "biases added apart");
}
