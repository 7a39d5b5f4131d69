#include "kernels/nn/ops/lstm.h"

#include "kernels/nn/ops/elementwise.h"

void lstm_lay_out(Lstm *lstm, LstmKind kind, int32_t inputs, int64_t *size) {
    int64_t gates = 4 * (int64_t)kind.size;
    *lstm = (Lstm){kind, .input = {inputs, 4 * kind.size, 0, 0},
                   .recurrent = {kind.size, 4 * kind.size, 0, 0}};
    lstm->input.weights = parameters_reserve(size, gates * inputs);
    lstm->input.biases = parameters_reserve(size, gates);
    lstm->recurrent.weights = parameters_reserve(size, gates * kind.size);
    lstm->recurrent.biases = parameters_reserve(size, kind.two_biases ? gates : 0);
    lstm->feedback_weights = parameters_reserve(size, gates * kind.feedbacks);
    lstm->gains = parameters_reserve(size, kind.normalized ? (int64_t)GAIN_UNITS * kind.size : 0);
}

void lstm_plan(LstmPass *p, const Lstm *lstm, int32_t steps, int32_t sequences, bool backward,
               Memory *memory) {
    *p = (LstmPass){lstm, steps, sequences, .inputs = NULL};
    double step = (double)sequences * lstm->kind.size, all = step * steps;
    double normed = lstm->kind.normalized ? all : 0;
    MEMORY_ADD(memory, p->outputs, all);
    MEMORY_ADD(memory, p->hidden, all + step);
    MEMORY_ADD(memory, p->cells, all + step);
    MEMORY_ADD(memory, p->gates, 4 * all);
    MEMORY_ADD(memory, p->recurrent, 4 * step);
    MEMORY_ADD(memory, p->cell_tanh, all);
    if (normed > 0) {
        MEMORY_ADD(memory, p->input_norms, 4 * normed);
        MEMORY_ADD(memory, p->recurrent_norms, 4 * normed);
        MEMORY_ADD(memory, p->cell_norms, normed);
        MEMORY_ADD(memory, p->scales, 3.0 * steps * sequences);
    }
    if (!backward) return;
    MEMORY_ADD(memory, p->output_grads, all);
    MEMORY_ADD(memory, p->hidden_grads, step)->zeroed = true;
    MEMORY_ADD(memory, p->cell_grads, step)->zeroed = true;
    if (normed > 0) MEMORY_ADD(memory, p->gain_grads, GAIN_UNITS * normed);
}

// NULL stays NULL.
static float *from(float *array, int64_t offset) { return array ? array + offset : NULL; }

static LstmStep step_at(const LstmPass *p, const float *parameters, int32_t t) {
    const Lstm *lstm = p->lstm;
    const LstmKind *kind = &lstm->kind;
    int64_t row = (int64_t)t * p->sequences, at = row * kind->size;
    int64_t next = at + (int64_t)p->sequences * kind->size;
    return (LstmStep){.columns = kind->size,
                      .biases = parameters + lstm->input.biases,
                      .more_biases =
                          parameters + (kind->two_biases ? lstm->recurrent : lstm->input).biases,
                      .more_weight = kind->two_biases,
                      .forget_bias = kind->forget_bias,
                      .feedback = kind->feedbacks ? p->feedback + row * p->feedback_stride : NULL,
                      .feedback_weights = parameters + lstm->feedback_weights,
                      .feedbacks = kind->feedbacks,
                      .feedback_stride = p->feedback_stride,
                      .gates = p->gates + 4 * at,
                      .recurrent = p->recurrent,
                      .cells = p->cells + at,
                      .cell_tanh = p->cell_tanh + at,
                      .outputs = p->outputs + at,
                      .next_starts = t + 1 < p->steps ? p->starts + row + p->sequences : NULL,
                      .next_hidden = p->hidden + next,
                      .next_cells = p->cells + next,
                      .next_stride = kind->size,
                      .output_grads = from(p->output_grads, at),
                      .hidden_grads = p->hidden_grads,
                      .cell_grads = p->cell_grads,
                      .gains = parameters + lstm->gains,
                      .input_norms = from(p->input_norms, 4 * at),
                      .recurrent_norms = from(p->recurrent_norms, 4 * at),
                      .cell_norms = from(p->cell_norms, at),
                      .scales = from(p->scales, 3 * row),
                      .gain_grads = from(p->gain_grads, GAIN_UNITS * at)};
}

static Grid sequence_teams(const LstmPass *p) {
    int32_t size = p->lstm->kind.size;
    return grid_teams(p->sequences, MIN(ROUND_UP(size, 32), LSTM_LANES), TEAM_SUM_SCRATCH,
                      4 * (int64_t)size);
}

void lstm_forward(const LstmPass *p, const MlpData *data, bool advances, Queue *queue) {
    const Lstm *lstm = p->lstm;
    int32_t size = lstm->kind.size;
    int64_t units = (int64_t)p->sequences * size;
    lstm_begin_launch(queue, grid_items(units, 1),
                      &(LstmBegin){size, p->state_stride, p->states, p->hidden, p->cells});
    blas_gemm(data->blas, queue,
              &(Gemm){p->gates, p->inputs, data->parameters + lstm->input.weights,
                      p->steps * p->sequences, 4 * size, lstm->input.inputs, .b_transposed = true});
    for (int32_t t = 0; t < p->steps; t++) {
        blas_gemm(data->blas, queue,
                  &(Gemm){p->recurrent, p->hidden + t * units,
                          data->parameters + lstm->recurrent.weights, p->sequences, 4 * size, size,
                          .b_transposed = true});
        LstmStep step = step_at(p, data->parameters, t);
        if (advances && t + 1 == p->steps) {
            step.next_hidden = p->states;
            step.next_cells = p->states + size;
            step.next_stride = p->state_stride;
        }
        queue_launch(queue, lstm->kind.normalized ? &lstm_normed_step_kernel : &lstm_step_kernel,
                     sequence_teams(p), &step);
    }
}

void lstm_backward(const LstmPass *p, const MlpData *data, Queue *queue) {
    const Lstm *lstm = p->lstm;
    const LstmKind *kind = &lstm->kind;
    int32_t size = kind->size, rows = p->steps * p->sequences, inputs = lstm->input.inputs;
    const float *by_input = kind->normalized ? p->input_norms : p->gates;
    const float *by_state = kind->normalized ? p->recurrent_norms : p->gates;
    for (int32_t t = p->steps - 1; t >= 0; t--) {
        LstmStep step = step_at(p, data->parameters, t);
        queue_launch(queue,
                     kind->normalized ? &lstm_normed_step_back_kernel : &lstm_step_back_kernel,
                     sequence_teams(p), &step);
        if (t > 0)
            blas_gemm(data->blas, queue,
                      &(Gemm){p->hidden_grads, by_state + (int64_t)t * p->sequences * 4 * size,
                              data->parameters + lstm->recurrent.weights, p->sequences, size,
                              .k = 4 * size});
    }

    float *gradient = data->gradient;
    blas_gemm(data->blas, queue,
              &(Gemm){gradient + lstm->recurrent.weights, by_state, p->hidden, 4 * size, size, rows,
                      .a_transposed = true});
    blas_gemm(data->blas, queue,
              &(Gemm){gradient + lstm->input.weights, by_input, p->inputs, 4 * size, inputs, rows,
                      .a_transposed = true});
    mlp_sum_rows(data, gradient + lstm->input.biases, p->gates, rows, 4 * size, queue);
    if (kind->two_biases)
        repeat_row_launch(queue, grid_items(4 * (int64_t)size, 1),
                          &(Elementwise){gradient + lstm->recurrent.biases,
                                         gradient + lstm->input.biases, .columns = 4 * size});
    if (kind->feedbacks)
        blas_gemm(data->blas, queue,
                  &(Gemm){gradient + lstm->feedback_weights, p->feedback, p->gates, kind->feedbacks,
                          4 * size, rows, .a_transposed = true});
    if (kind->normalized)
        mlp_sum_rows(data, gradient + lstm->gains, p->gain_grads, rows, GAIN_UNITS * size, queue);
    if (p->input_grads)
        blas_gemm(data->blas, queue,
                  &(Gemm){p->input_grads, by_input, data->parameters + lstm->input.weights, rows,
                          inputs, .k = 4 * size});
}
