#include "tests/support/trunks.h"

#define ON_CPU (!t->queue->device->is_gpu)

static double reference_loss(const ReferenceTrunk *reference, const TrunkProblem *p) {
    double features[8], loss = 0;
    reference_trunk(reference, p->images, features, NULL);
    for (int i = 0; i < reference->features; i++) loss += features[i] * p->grads[i];
    return loss;
}

// Along a random direction through each layer's weights and biases, which lie together.
static void check_differences(Test *t, TrunkCase shape) {
    const TrunkProblem *p = trunk_problem(t, shape);
    const ReferenceTrunk reference = trunk_problem_reference(t, p);
    reference_trunk(&reference, p->images, (double[8]){0}, p->grads);
    for (int32_t i = 0; i < p->trunk.depth; i++) {
        const Layer *layer = &p->trunk.layers[i].layer;
        const int64_t count = (layer->inputs + 1LL) * layer->outputs;
        const float *direction = test_random(t, count, 1, 10 + i);
        double grad = 0, losses[3];
        for (int64_t j = 0; j < count; j++) grad += reference.gradient.weights[i][j] * direction[j];
        for (int step = 0; step < 3; step++) {
            for (int64_t j = 0; j < count; j++)
                reference.parameters.weights[i][j] += (step == 1 ? -2e-8 : 1e-8) * direction[j];
            if (step < 2) losses[step] = reference_loss(&reference, p);
        }
        CHECK(fabs(grad) > 1e-3);
        CHECK_NEAR((losses[0] - losses[1]) / 2e-8, grad, 1e-4 * fabs(grad));
    }
}

TEST(the_reference_agrees_with_finite_differences) {
    SKIP_UNLESS(ON_CPU);
    check_differences(t, (TrunkCase){TRUNK_NATURE, 44, 37, 2, 1, 8, .rows = 1});
    check_differences(t, (TrunkCase){TRUNK_IMPALA, 10, 7, 3, 1, 8, .rows = 1});
}

TEST(the_layout_is_pytorchs) {
    Trunk trunk;
    int64_t size = 0, shape[4];
    CHECK_OK(trunk_lay_out(&trunk, TRUNK_NATURE, 84, 84, 4, 512, &size, &t->error));
    // Stable-Baselines3's CnnPolicy with six actions, less its two heads.
    CHECK(size == 1687719 - 7 * 513 && trunk.depth == 4);
    CHECK(trunk_torch_shape(&trunk, 1, shape) == 4 && !strcmp(trunk.layers[1].name, "cnn.2"));
    CHECK(shape[0] == 64 && shape[1] == 32 && shape[2] == 4 && shape[3] == 4);
    CHECK(trunk_torch_shape(&trunk, 3, shape) == 2 && shape[0] == 512 && shape[1] == 3136);
    size = 0;
    CHECK_OK(trunk_lay_out(&trunk, TRUNK_IMPALA, 72, 96, 3, 256, &size, &t->error));
    CHECK(size == 9728 + 41632 + 46240 + 884992 && trunk.depth == 16);
}

TEST(impossible_shapes_are_refused) {
    Trunk trunk;
    int64_t size = 0;
    Error *error = &t->error;
    CHECK_REFUSED(trunk_lay_out(&trunk, TRUNK_NATURE, 84, 35, 4, 512, &size, error), "too small");
    CHECK_REFUSED(trunk_lay_out(&trunk, TRUNK_IMPALA, 1025, 8, 3, 256, &size, error), "too large");
    CHECK_REFUSED(trunk_lay_out(&trunk, TRUNK_NATURE, 84, 84, 65, 512, &size, error), "channels");
    CHECK_REFUSED(trunk_lay_out(&trunk, TRUNK_NATURE, 84, 84, 4, 0, &size, error), "features");
    CHECK_REFUSED(trunk_lay_out(&trunk, TRUNK_NATURE, 999, 999, 4, 4096, &size, error), "features");
    CHECK_REFUSED(trunk_lay_out(&trunk, TRUNK_NATURE, 84, 225, 64, 512, &size, error), "224 wide");
    CHECK(size == 0);
}

TEST(nature_matches_the_reference_in_fp32) {
    trunk_check(t, (TrunkCase){TRUNK_NATURE, 44, 52, 4, 4, 40, .rows = 3});
    trunk_check(t, (TrunkCase){TRUNK_NATURE, 47, 37, 3, 1, 7, .rows = 3});
    trunk_check(t, (TrunkCase){TRUNK_NATURE, 36, 38, 6, 2, 16, .rows = 3, .scenery = true});
}

TEST(impala_matches_the_reference_in_fp32) {
    trunk_check(t, (TrunkCase){TRUNK_IMPALA, 13, 10, 3, 1, 24, .rows = 3});
    trunk_check(t, (TrunkCase){TRUNK_IMPALA, 1, 5, 18, 2, 5, .rows = 3});
}

TEST(pools_take_uneven_padding) {
    trunk_check(t, (TrunkCase){TRUNK_IMPALA, 12, 10, 3, 1, 8, .rows = 2, .same = true});
}

// These reach the paths that skip zeros and repeated patches, and more than one of every block.
TEST(large_shapes_match_the_reference) {
    SKIP_UNLESS(ON_CPU);
    trunk_check(t, (TrunkCase){TRUNK_NATURE, 84, 84, 4, 4, 300, 5, .scenery = true, .bias = -0.1f});
    trunk_check(t, (TrunkCase){TRUNK_NATURE, 36, 36, 1, 1, 9, .rows = 261});
    trunk_check(t, (TrunkCase){TRUNK_NATURE, 36, 40, 64, 4, 9, .rows = 2});
    trunk_check(t, (TrunkCase){TRUNK_IMPALA, 90, 81, 1, 1, 9, .rows = 1});
}

TEST(threads_do_not_change_the_bits) {
    SKIP_UNLESS(ON_CPU);
    const TrunkCase shapes[] = {{TRUNK_NATURE, 52, 60, 4, 4, 200, .rows = 37, .scenery = true},
                                {TRUNK_IMPALA, 24, 20, 3, 1, 200, .rows = 21}};
    for (int i = 0; i < COUNT_OF(shapes); i++) {
        const TrunkProblem *p = trunk_problem(t, shapes[i]);
        TrunkResult shared = trunk_problem_run(t, p, true);
        Queue *own = t->queue;
        CHECK(own->device->processors > t->cpu->device->processors);
        t->queue = t->cpu;
        TrunkResult alone = trunk_problem_run(t, p, true);
        t->queue = own;
        CHECK(shared.features && alone.features);
        CHECK(test_distance(shared.features, alone.features, p->shape.rows * 200) == 0);
        CHECK(test_distance(shared.gradient, alone.gradient, p->size) == 0);
    }
}

TEST(acting_gives_the_features_of_learning) {
    TrunkCase shape = {TRUNK_NATURE, 36, 44, 4, 4, 16, .rows = 2, .bf16 = true};
    TrunkResult learning = trunk_problem_run(t, trunk_problem(t, shape), true);
    shape.depth = 1;
    TrunkResult acting = trunk_problem_run(t, trunk_problem(t, shape), false);
    CHECK(learning.features && acting.features);
    CHECK_NEAR(test_distance(acting.features, learning.features, 2 * 16), 0, ON_CPU ? 0 : 1e-2);
}
