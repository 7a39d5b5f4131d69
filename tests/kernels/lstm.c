// The LSTM against a restatement in double precision, and that one's finite differences.
#include "kernels/nn/ops/lstm.h"
#include "tests/support/harness.h"

enum { STEPS = 8, SEQUENCES = 3, ROWS = STEPS * SEQUENCES, INPUTS = 5, MOST = 40, FEEDBACKS = 2 };

typedef struct {
    Lstm lstm;
    LstmPass pass;
    Memory memory;
    Blas blas;
    MlpData data;
    int64_t size;
    // On the host. The inputs follow the parameters.
    float *values, *states, *feedback, *grads;
    uint8_t starts[ROWS];
} Rig;

static void close_rig(void *rig) {
    blas_close(&((Rig *)rig)->blas);
    memory_release(&((Rig *)rig)->memory);
}

static Rig *open_rig(Test *t, LstmKind kind) {
    Rig *r = test_allocate(t, sizeof *r);
    test_defer(t, close_rig, r);
    lstm_lay_out(&r->lstm, kind, INPUTS, &r->size);
    lstm_plan(&r->pass, &r->lstm, STEPS, SEQUENCES, true, &r->memory);
    blas_plan(&r->blas, &r->memory, t->queue->device);
    if (!memory_commit(&r->memory, t->queue, &t->error)) return NULL;
    blas_open(&r->blas, t->queue, &t->error);
    r->values = test_random(t, r->size + ROWS * INPUTS, 0.6f, 1);
    r->states = test_random(t, SEQUENCES * 2 * kind.size, 1, 2);
    r->feedback = test_random(t, ROWS * FEEDBACKS, 1, 3);
    r->grads = test_random(t, ROWS * kind.size, 1, 4);
    r->feedback[5] = 0;
    r->starts[4 * SEQUENCES] = r->starts[1 * SEQUENCES + 2] = r->starts[7 * SEQUENCES + 2] = 1;
    return r;
}

// Gives the outputs, and leaves the gradient of the parameters and then of the inputs.
static const float *run(Test *t, Rig *r, const float **gradient) {
    LstmPass *p = &r->pass;
    size_t bytes = sizeof(float) * (size_t)(r->size + ROWS * INPUTS);
    size_t outputs = sizeof(float) * ROWS * (size_t)r->lstm.kind.size;
    float ones[ROWS];
    for (int i = 0; i < ROWS; i++) ones[i] = 1;
    r->data =
        (MlpData){&r->blas, test_buffer(t, r->values, bytes), test_buffer(t, ones, sizeof ones),
                  test_buffer(t, test_allocate(t, bytes), bytes)};
    p->inputs = r->data.parameters + r->size;
    p->input_grads = r->data.gradient + r->size;
    p->state_stride = 2 * r->lstm.kind.size;
    p->states = test_buffer(t, r->states, sizeof(float) * SEQUENCES * (size_t)p->state_stride);
    p->starts = test_buffer(t, r->starts, ROWS);
    p->feedback = test_buffer(t, r->feedback, sizeof(float) * ROWS * FEEDBACKS);
    p->feedback_stride = FEEDBACKS;
    p->output_grads = test_buffer(t, r->grads, outputs);
    lstm_forward(p, &r->data, false, t->queue);
    lstm_backward(p, &r->data, t->queue);
    *gradient = test_fetch(t, r->data.gradient, bytes);
    return test_fetch(t, p->outputs, outputs);
}

static void normalize(double *x, int count, const double *gains) {
    double mean = 0, variance = 0;
    for (int i = 0; i < count; i++) mean += x[i] / count;
    for (int i = 0; i < count; i++) variance += pow(x[i] - mean, 2) / count;
    for (int i = 0; i < count; i++) x[i] = gains[i] * (x[i] - mean) / sqrt(variance + 1e-5);
}

static void multiply(double *y, const Layer *layer, const double *values, const double *x) {
    for (int i = 0; i < layer->outputs; i++) {
        y[i] = 0;
        for (int k = 0; k < layer->inputs; k++)
            y[i] += values[layer->weights + i * layer->inputs + k] * x[k];
    }
}

static double logistic(double x) { return 1 / (1 + exp(-x)); }

static void plain_step(const Rig *r, const double *values, int row, double *hidden, double *cell) {
    const Lstm *lstm = &r->lstm;
    const LstmKind *kind = &lstm->kind;
    const double *gains = values + lstm->gains;
    int n = kind->size;
    double z[4 * MOST] = {0}, again[4 * MOST] = {0}, shown[MOST] = {0};
    multiply(z, &lstm->input, values, values + r->size + row * INPUTS);
    multiply(again, &lstm->recurrent, values, hidden);
    if (kind->normalized) normalize(z, 4 * n, gains), normalize(again, 4 * n, gains + 4 * n);
    for (int i = 0; i < 4 * n; i++) {
        z[i] += again[i] + values[lstm->input.biases + i];
        if (kind->two_biases) z[i] += values[lstm->recurrent.biases + i];
        for (int k = 0; k < kind->feedbacks; k++)
            z[i] +=
                r->feedback[row * FEEDBACKS + k] * values[lstm->feedback_weights + k * 4 * n + i];
    }
    for (int j = 0; j < n; j++)
        shown[j] = cell[j] =
            logistic(z[n + j] + kind->forget_bias) * cell[j] + logistic(z[j]) * tanh(z[2 * n + j]);
    if (kind->normalized) normalize(shown, n, gains + 8 * n);
    for (int j = 0; j < n; j++)
        hidden[j] =
            logistic(z[3 * n + j]) * tanh(shown[j] + (kind->normalized ? gains[9 * n + j] : 0));
}

// Gives the sum of the outputs times their gradients.
static double plain_loss(const Rig *r, const double *values, float *outputs) {
    int n = r->lstm.kind.size;
    double loss = 0;
    for (int s = 0; s < SEQUENCES; s++) {
        double hidden[MOST] = {0}, cell[MOST] = {0};
        for (int j = 0; j < n; j++)
            hidden[j] = r->states[2 * n * s + j], cell[j] = r->states[2 * n * s + n + j];
        for (int row = s; row < ROWS; row += SEQUENCES) {
            for (int j = 0; r->starts[row] && j < n; j++) hidden[j] = cell[j] = 0;
            plain_step(r, values, row, hidden, cell);
            for (int j = 0; j < n; j++) {
                outputs[row * n + j] = (float)hidden[j];
                loss += hidden[j] * r->grads[row * n + j];
            }
        }
    }
    return loss;
}

// Every `stride`-th number is checked.
static void check_kind(Test *t, LstmKind kind, int stride) {
    Rig *r = open_rig(t, kind);
    CHECK_OK(r);
    const float *gradient, *found = run(t, r, &gradient);
    int64_t count = r->size + ROWS * INPUTS;
    double *values = test_allocate(t, sizeof *values * (size_t)count);
    float expected[ROWS * MOST];
    for (int64_t i = 0; i < count; i++) values[i] = r->values[i];
    plain_loss(r, values, expected);
    CHECK_NEAR(test_distance(found, expected, ROWS * kind.size), 0, 1e-5);
    for (int64_t i = 0; i < count; i += stride) {
        values[i] = r->values[i] + 1e-6;
        double above = plain_loss(r, values, expected);
        values[i] = r->values[i] - 1e-6;
        double grad = (above - plain_loss(r, values, expected)) / 2e-6;
        values[i] = r->values[i];
        CHECK_THAT(fabs(gradient[i] - grad) <= 2e-4 * (1 + fabs(grad)), "number %d has %g, not %g",
                   (int)i, gradient[i], grad);
    }
}

TEST(outputs_and_gradients_are_the_reference_s) {
    check_kind(t, (LstmKind){6, .two_biases = true}, 1);
    check_kind(t, (LstmKind){MOST, FEEDBACKS, .forget_bias = 1}, 37);
}

TEST(also_with_layer_normalisation) {
    check_kind(t, (LstmKind){7, .two_biases = true, .normalized = true}, 1);
    check_kind(t, (LstmKind){MOST, FEEDBACKS, .normalized = true, .forget_bias = 1}, 37);
}

// Sequence 0 starts an episode at step 4.
static void check_separation(Test *t, bool normalized) {
    enum { SIZE = 6, LATER = 4 * SEQUENCES };
    Rig *r = open_rig(t, (LstmKind){SIZE, .normalized = normalized});
    CHECK_OK(r);
    memset(r->grads, 0, sizeof(float) * LATER * SIZE);
    const float *gradient, *before = run(t, r, &gradient);
    for (int row = 0; row < ROWS; row += SEQUENCES) {
        CHECK((gradient[r->size + row * INPUTS] == 0) == (row < LATER));
        if (row < LATER) r->values[r->size + row * INPUTS] += 3;
    }
    const float *after = run(t, r, &gradient);
    for (int row = 0; row < ROWS; row += SEQUENCES)
        CHECK((memcmp((const char *)(before + row * SIZE), (const char *)(after + row * SIZE),
                      sizeof(float) * SIZE) == 0) == (row >= LATER));
}

TEST(nothing_crosses_the_start_of_an_episode) {
    check_separation(t, false);
    check_separation(t, true);
}
