#include "tests/support/trunks.h"

#include <stdio.h>
#include <stdlib.h>

#include "hotloop/random.h"
#include "kernels/device/graph.h"

static int64_t weight_count(const Layer *layer) { return (int64_t)layer->inputs * layer->outputs; }

static int64_t image_size(TrunkCase s) { return (int64_t)s.height * s.width * s.channels; }

// As at the start of an episode, some of the earlier frames are missing.
static bool is_missing(TrunkCase s, int32_t row, int32_t frame) {
    return row % 3 == 2 && frame < DIVIDE_UP(s.depth, 2);
}

static void paint(TrunkCase s, uint8_t *plane, HlRng *rng) {
    for (int32_t i = 0; i < s.height * s.width; i++)
        plane[i] = (uint8_t)(s.scenery ? 87 : hl_rng_below(rng, 256));
    for (int block = 0; s.scenery && block < 2; block++) {
        int32_t top = hl_rng_below(rng, s.height), left = hl_rng_below(rng, s.width);
        for (int32_t y = top; y < MIN(top + 5, s.height); y++)
            memset(plane + y * s.width + left, 200 + block, MIN(2, s.width - left));
    }
}

TrunkProblem *trunk_problem(Test *t, TrunkCase s) {
    TrunkProblem *p = test_allocate(t, sizeof *p);
    p->shape = s;
    p->size = 16; // another network's
    if (!trunk_lay_out(&p->trunk, s.kind, s.height, s.width, s.channels, s.features, &p->size,
                       &t->error))
        abort();
    p->parameters = test_random(t, p->size, 1, 1);
    for (int32_t i = 0; i < p->trunk.depth; i++) {
        const Layer *layer = &p->trunk.layers[i].layer;
        TrunkLayer *own = &p->trunk.layers[i];
        if (s.same) own->pool.top = own->in.height % 2, own->pool.left = own->in.width % 2;
        float scale = sqrtf((s.kind == TRUNK_NATURE ? 6.0f : 3.0f) / (float)layer->inputs);
        for (int64_t j = 0; j < weight_count(layer); j++)
            p->parameters[layer->weights + j] *= scale;
        for (float *bias = p->parameters + layer->biases;
             bias < p->parameters + layer->biases + layer->outputs; bias++)
            *bias = 0.1f * *bias + s.bias;
    }
    p->grads = test_random(t, (int64_t)s.rows * s.features, 1, 2);
    p->images = test_allocate(t, s.rows * image_size(s));
    HlRng rng = hl_rng(3, 255, 0, 0);
    for (int32_t i = 0; i < s.rows * s.channels; i++)
        if (!is_missing(s, i / s.channels, i % s.channels / (s.channels / s.depth)))
            paint(s, p->images + (int64_t)i * s.height * s.width, &rng);
    return p;
}

ReferenceTrunk trunk_problem_reference(Test *t, const TrunkProblem *p) {
    const TrunkCase s = p->shape;
    ReferenceTrunk reference = {s.kind == TRUNK_IMPALA, s.same, s.height, s.width, s.channels,
                                .features = s.features};
    for (int32_t i = 0; i < p->trunk.depth; i++) {
        const Layer *layer = &p->trunk.layers[i].layer;
        int64_t count = weight_count(layer), all = count + layer->outputs;
        double *values = test_allocate(t, 2 * sizeof(double) * all);
        for (int64_t j = 0; j < all; j++)
            values[j] =
                p->parameters[j < count ? layer->weights + trunk_torch_index(&p->trunk, i, j)
                                        : layer->biases + j - count];
        reference.parameters.weights[i] = values;
        reference.parameters.biases[i] = values + count;
        reference.gradient.weights[i] = values + all;
        reference.gradient.biases[i] = values + all + count;
    }
    return reference;
}

static FrameStack upload_images(Test *t, const TrunkProblem *p) {
    const TrunkCase s = p->shape;
    const int64_t pixels = (int64_t)s.height * s.width, each = s.channels / s.depth;
    const int64_t stride = ROUND_UP(pixels * each, 16), count = (int64_t)s.rows * s.depth;
    const int64_t total = (count - 1) * stride + pixels * each;
    uint8_t *bytes = test_allocate(t, total);
    for (int64_t i = 0; i < count * each * pixels; i++)
        bytes[i / pixels / each * stride + i % pixels * each + i / pixels % each] = p->images[i];
    const uint8_t *stored = test_buffer(t, bytes, total);
    const uint8_t **frames = test_allocate(t, sizeof *frames * count);
    for (int32_t i = 0; i < count; i++)
        frames[i] = is_missing(s, i / s.depth, i % s.depth) ? NULL : stored + i * stride;
    return (FrameStack){test_buffer(t, frames, sizeof *frames * count), s.depth};
}

typedef struct {
    TrunkPass pass;
    FrameStack images;
    Blas blas;
    Memory memory;
    Graph graph;
    float *parameters, *gradient;
} Run;

static void run_body(void *context, Queue *queue) {
    Run *run = context;
    trunk_load(&run->pass, queue);
    trunk_forward(&run->pass, run->images, queue);
    if (run->pass.backward) trunk_backward(&run->pass, run->images, queue);
}

static void run_twice(Test *t, const TrunkProblem *p, Run *run, TrunkResult *result) {
    Queue *queue = t->queue;
    TrunkPass *pass = &run->pass;
    const size_t bytes = sizeof(float) * p->size;
    const size_t feature_bytes = sizeof(float) * p->shape.rows * p->shape.features;
    CHECK_OK(memory_commit(&run->memory, queue, &t->error));
    if (queue->device->is_gpu && !p->shape.plain) CHECK_OK(blas_open(&run->blas, queue, &t->error));
    CHECK_OK(trunk_open(pass, &run->blas, run->parameters, run->gradient, queue, &t->error));
    graph_record(&run->graph, queue, 1, run_body, run);
    for (int round = 0; round < 2; round++) {
        const float *values = round == 0 ? test_random(t, p->size, 0.1f, 4) : p->parameters;
        CHECK_OK(queue_upload(queue, run->parameters, values, bytes, &t->error));
        if (pass->backward)
            CHECK_OK(queue_upload(queue, pass->grads, p->grads, feature_bytes, &t->error));
        graph_run(&run->graph, queue);
    }
    CHECK_OK(queue_wait(queue, &t->error));
    result->features = test_fetch(t, pass->features, feature_bytes);
    if (pass->backward) result->gradient = test_fetch(t, run->gradient, bytes);
    for (int32_t i = 0; pass->backward && pass->gpu.bf16 && i < p->trunk.depth; i++) {
        const TrunkLayer *layer = &p->trunk.layers[i];
        const GpuLayer *own = &pass->gpu.layers[i];
        if (i > 0)
            result->inputs[i] = test_fetch(t, own->inputs, 2 * pass->rows * extent_size(layer->in));
        if (own->argmax)
            result->argmax[i] = test_fetch(t, own->argmax, pass->rows * extent_size(layer->out));
    }
    snprintf(result->method, sizeof result->method, "%s", pass->method);
}

TrunkResult trunk_problem_run(Test *t, const TrunkProblem *p, bool backward) {
    Run *run = test_allocate(t, sizeof *run);
    const Device *device = t->queue->device;
    run->images = upload_images(t, p);
    run->blas.bf16 = p->shape.bf16;
    blas_plan(&run->blas, &run->memory, device);
    trunk_plan_within(&run->pass, &p->trunk, p->shape.rows, backward, device, p->shape.bf16,
                      p->shape.limits.workspace_bytes ? p->shape.limits : TRUNK_LIMITS,
                      &run->memory);
    MEMORY_ADD(&run->memory, run->parameters, p->size);
    if (backward) MEMORY_ADD(&run->memory, run->gradient, p->size)->zeroed = true;
    TrunkResult result = {0};
    run_twice(t, p, run, &result);
    graph_close(&run->graph, t->queue);
    trunk_close(&run->pass);
    blas_close(&run->blas);
    memory_release(&run->memory);
    return result;
}

// In bf16 a few close calls of ReLUs and pools go the other way, and each moves the gradient of so
// few rows far. So the reference makes its own choices for the features, and for the gradient
// follows those of the device.
typedef struct {
    const Trunk *trunk;
    const TrunkResult *result;
    int64_t row;
} Choices;

static int64_t place_of(Extent extent, int64_t row, int i) {
    const int pixels = extent_pixels(extent);
    return (row * pixels + i % pixels) * extent.channels + i / pixels;
}

static bool was_open(const void *context, int layer, int i) {
    const Choices *c = context;
    if (layer == c->trunk->depth) return c->result->features[c->row * c->trunk->features + i] > 0;
    return (int16_t)c->result->inputs[layer][place_of(c->trunk->layers[layer].in, c->row, i)] > 0;
}

static int past_argmax(const void *context, int layer, int i) {
    const Choices *c = context;
    return c->result->argmax[layer][place_of(c->trunk->layers[layer].out, c->row, i)];
}

static void compare(Test *t, const TrunkProblem *p, const TrunkResult *result) {
    const TrunkCase s = p->shape;
    const bool bf16 = result->inputs[1] != NULL;
    const double tolerance = bf16 ? 3e-2 : 2e-5;
    const ReferenceTrunk reference = trunk_problem_reference(t, p);
    Choices choices = {&p->trunk, result, 0};
    ReferenceTrunk follower = reference;
    follower.is_open = was_open, follower.argmax = past_argmax, follower.context = &choices;
    double *row = test_allocate(t, sizeof(double) * s.features);
    float *features = test_allocate(t, sizeof(float) * s.rows * s.features);
    for (int64_t i = 0; i < s.rows; choices.row = ++i) {
        const uint8_t *image = p->images + i * image_size(s);
        const float *grads = p->grads + i * s.features;
        if (bf16) reference_trunk(&follower, image, row, grads);
        reference_trunk(&reference, image, row, bf16 ? NULL : grads);
        for (int32_t j = 0; j < s.features; j++) features[i * s.features + j] = (float)row[j];
    }
    CHECK_NEAR(test_distance(result->features, features, (int64_t)s.rows * s.features), 0,
               tolerance);

    float *expected = test_allocate(t, sizeof(float) * p->size);
    for (int32_t i = 0; i < p->trunk.depth; i++) {
        const Layer *layer = &p->trunk.layers[i].layer;
        for (int64_t j = 0; j < weight_count(layer); j++)
            expected[layer->weights + trunk_torch_index(&p->trunk, i, j)] =
                (float)reference.gradient.weights[i][j];
        double size = 0;
        for (int32_t j = 0; j < layer->outputs; j++)
            size += fabsf(expected[layer->biases + j] = (float)reference.gradient.biases[i][j]);
        double weights = test_distance(result->gradient + layer->weights, expected + layer->weights,
                                       ROUND_UP(weight_count(layer), 16));
        double biases = test_distance(result->gradient + layer->biases, expected + layer->biases,
                                      ROUND_UP(layer->outputs, 16));
        CHECK_THAT(size > 0 && weights <= tolerance && biases <= tolerance,
                   "%s on %d x %d x %d by %s: gradients are off by %g and %g",
                   p->trunk.layers[i].name, s.height, s.width, s.channels, result->method, weights,
                   biases);
    }
    CHECK(test_distance(result->gradient, expected, 16) == 0);
}

const char *trunk_check(Test *t, TrunkCase shape) {
    const TrunkProblem *problem = trunk_problem(t, shape);
    TrunkResult *result = test_allocate(t, sizeof *result);
    *result = trunk_problem_run(t, problem, true);
    if (result->features) compare(t, problem, result);
    return result->method;
}
