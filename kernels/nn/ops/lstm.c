// A layer of LSTM over sequences, forward and backward through time. The inputs' product and every
// weight's gradient take one matrix product for all steps. No gradient passes to the first states.
#include "kernels/nn/ops/elementwise.h"
#include "kernels/nn/ops/lstm_cell.h"

#if !HL_GPU
#include <stdio.h>

#include "kernels/nn/ops/packed_weights.h"

typedef struct {
    float *hidden, *cells; // [steps + 1][sequences]: what each step starts from
    float *gates, *recurrent, *cell_tanh, *hidden_grads, *cell_grads;
    float *input_norms, *recurrent_norms, *cell_norms, *scales, *gain_grads;
    PackedWeights input_weights, recurrent_weights;
} LstmBuffers;

static void add_params(Net *net, const Op *op, int32_t index, bool glorot, uint32_t stream) {
    const Lstm *lstm = &op->lstm;
    const LstmKind *kind = &lstm->kind;
    const int32_t size = kind->size, gates = 4 * size, inputs = op->layer.inputs;
    const int32_t normed = kind->normalized ? size : 0;
    const float bound = glorot ? sqrtf(6.0f / (float)(inputs + kind->feedbacks + size + gates))
                               : 1.0f / sqrtf((float)size);
    const Init uniform = {INIT_UNIFORM, .scale = bound}, one = {INIT_CONSTANT, .scale = 1};
    const struct {
        const char *name;
        int64_t offset;
        int32_t rank, rows, columns;
        Init init;
    } tensors[] = {{"weight_ih", op->layer.weights, 2, gates, inputs, uniform},
                   {"weight_hh", lstm->recurrent.weights, 2, gates, size, uniform},
                   {"weight_feedback", lstm->feedback_weights, 2, kind->feedbacks, gates, uniform},
                   {"bias_ih", op->layer.biases, 1, 1, gates, glorot ? (Init){0} : uniform},
                   {"bias_hh", lstm->recurrent.biases, 1, kind->two_biases, gates, uniform},
                   {"gain_ih", lstm->gains + GAINS_INPUT * size, 1, 1, 4 * normed, one},
                   {"gain_hh", lstm->gains + GAINS_RECURRENT * size, 1, 1, 4 * normed, one},
                   {"gain_cell", lstm->gains + GAINS_CELL * size, 1, 1, normed, one},
                   {"bias_cell", lstm->gains + SHIFTS_CELL * size, 1, 1, normed, {0}}};
    for (int i = 0; i < COUNT_OF(tensors); i++) {
        if (!tensors[i].rows || !tensors[i].columns) continue;
        char suffix[32];
        snprintf(suffix, sizeof suffix, ".%s_l%d", tensors[i].name, index);
        Param *p = net_add_param(net, suffix, tensors[i].offset, tensors[i].rows,
                                 tensors[i].columns, tensors[i].init);
        p->rank = tensors[i].rank;
        p->init.stream = stream + 8 * (uint32_t)index + (uint32_t)i;
    }
}

Value net_lstm(Net *net, Value x, LstmKind kind, const char *name, int32_t index, bool glorot,
               uint32_t stream) {
    Op *op = net_add_op(net, OP_LSTM, x, name);
    Lstm *lstm = &op->lstm;
    const int32_t inputs = op->out.channels;
    const int64_t gates = 4 * (int64_t)kind.size;
    op->out.channels = kind.size;
    op->layer = (Layer){.inputs = inputs, .outputs = 4 * kind.size};
    *lstm =
        (Lstm){kind, {.inputs = kind.size, .outputs = 4 * kind.size}, .state = net->state_floats};
    op->layer.weights = net_reserve(net, gates * inputs);
    op->layer.biases = net_reserve(net, gates);
    lstm->recurrent.weights = net_reserve(net, gates * kind.size);
    lstm->recurrent.biases = net_reserve(net, kind.two_biases ? gates : 0);
    lstm->feedback_weights = net_reserve(net, gates * kind.feedbacks);
    lstm->gains = net_reserve(net, kind.normalized ? (int64_t)GAIN_UNITS * kind.size : 0);
    add_params(net, op, index, glorot, stream);
    op->input_flop = 2.0 * (double)gates * inputs;
    op->flop = op->input_flop + 2.0 * (double)gates * (kind.size + kind.feedbacks);
    net->state_floats += 2 * kind.size;
    net->feedbacks = MAX(net->feedbacks, kind.feedbacks);
    return net->op_count - 1;
}

static void plan(Step *s, Memory *memory) {
    LstmBuffers *b = s->state;
    const PassShape *shape = &s->pass->shape;
    const double step = (double)shape->sequences * s->width, all = step * shape->steps;
    const double normed = s->op->lstm.kind.normalized ? all : 0;
    packed_weights_plan(&b->input_weights, s->pass, &s->op->layer, s->in->op->has_gradient, memory);
    packed_weights_plan(&b->recurrent_weights, s->pass, &s->op->lstm.recurrent, true, memory);
    MEMORY_ADD(memory, b->hidden, all + step);
    MEMORY_ADD(memory, b->cells, all + step);
    MEMORY_ADD(memory, b->gates, 4 * all);
    MEMORY_ADD(memory, b->recurrent, 4 * step);
    MEMORY_ADD(memory, b->cell_tanh, all);
    MEMORY_ADD(memory, b->input_norms, 4 * normed);
    MEMORY_ADD(memory, b->recurrent_norms, 4 * normed);
    MEMORY_ADD(memory, b->cell_norms, normed);
    MEMORY_ADD(memory, b->scales, 3 * normed / s->width);
    if (!shape->training) return;
    MEMORY_ADD(memory, b->hidden_grads, step)->zeroed = true;
    MEMORY_ADD(memory, b->cell_grads, step)->zeroed = true;
    MEMORY_ADD(memory, b->gain_grads, GAIN_UNITS * normed);
}

static void load(const Step *s, const float *parameters, Queue *queue) {
    const LstmBuffers *b = s->state;
    packed_weights_load(&b->input_weights, parameters, &s->op->layer, queue);
    packed_weights_load(&b->recurrent_weights, parameters, &s->op->lstm.recurrent, queue);
}

// NULL stays NULL.
static float *from(float *array, int64_t offset) { return array ? array + offset : NULL; }

static LstmStep step_at(const Step *s, int32_t t) {
    const NetPass *p = s->pass;
    const LstmBuffers *b = s->state;
    const Lstm *lstm = &s->op->lstm;
    const LstmKind *kind = &lstm->kind;
    const int64_t row = (int64_t)t * p->shape.sequences, at = row * kind->size;
    const int64_t next = at + (int64_t)p->shape.sequences * kind->size;
    const NumberRows feedback = pass_feedback(p);
    return (LstmStep){
        .columns = kind->size,
        .biases = p->parameters + s->op->layer.biases,
        .more_biases = p->parameters + (kind->two_biases ? lstm->recurrent : s->op->layer).biases,
        .more_weight = kind->two_biases,
        .forget_bias = kind->forget_bias,
        .feedback = kind->feedbacks ? (float *)feedback.data + row * feedback.pitch : NULL,
        .feedback_weights = p->parameters + lstm->feedback_weights,
        .feedbacks = kind->feedbacks,
        .feedback_stride = feedback.pitch,
        .gates = b->gates + 4 * at,
        .recurrent = b->recurrent,
        .cells = b->cells + at,
        .cell_tanh = b->cell_tanh + at,
        .outputs = s->y + at,
        .next_starts = t + 1 < p->shape.steps ? p->starts + row + p->shape.sequences : NULL,
        .next_hidden = b->hidden + next,
        .next_cells = b->cells + next,
        .next_stride = kind->size,
        .output_grads = from(s->dy, at),
        .hidden_grads = b->hidden_grads,
        .cell_grads = b->cell_grads,
        .gains = p->parameters + lstm->gains,
        .input_norms = from(b->input_norms, 4 * at),
        .recurrent_norms = from(b->recurrent_norms, 4 * at),
        .cell_norms = from(b->cell_norms, at),
        .scales = from(b->scales, 3 * row),
        .gain_grads = from(b->gain_grads, GAIN_UNITS * at)};
}

static Grid sequence_teams(const Step *s) {
    return grid_teams(s->pass->shape.sequences, MIN(ROUND_UP(s->width, 32), LSTM_LANES),
                      TEAM_SUM_SCRATCH, 4 * (int64_t)s->width);
}

static void forward(const Step *s, bool advances, Queue *queue) {
    const NetPass *p = s->pass;
    const LstmBuffers *b = s->state;
    const Lstm *lstm = &s->op->lstm;
    const int32_t size = s->width, sequences = p->shape.sequences;
    const int64_t units = (int64_t)sequences * size;
    float *states = p->states + lstm->state;
    lstm_begin_launch(queue, grid_items(units, 1),
                      &(LstmBegin){size, p->net->state_floats, states, b->hidden, b->cells});
    blas_gemm(p->blas, queue,
              &(Gemm){b->gates, s->x, p->parameters + s->op->layer.weights, p->rows, 4 * size,
                      s->op->layer.inputs, .b_transposed = true,
                      .packed_b = b->input_weights.forward});
    for (int32_t t = 0; t < p->shape.steps; t++) {
        blas_gemm(p->blas, queue,
                  &(Gemm){b->recurrent, b->hidden + t * units,
                          p->parameters + lstm->recurrent.weights, sequences, 4 * size, size,
                          .b_transposed = true, .packed_b = b->recurrent_weights.forward});
        LstmStep step = step_at(s, t);
        if (advances && t + 1 == p->shape.steps) {
            step.next_hidden = states;
            step.next_cells = states + size;
            step.next_stride = p->net->state_floats;
        }
        queue_launch(queue, lstm->kind.normalized ? &lstm_normed_step_kernel : &lstm_step_kernel,
                     sequence_teams(s), &step);
    }
}

static void backward(const Step *s, Queue *queue) {
    const NetPass *p = s->pass;
    const LstmBuffers *b = s->state;
    const Layer *input = &s->op->layer;
    const Lstm *lstm = &s->op->lstm;
    const LstmKind *kind = &lstm->kind;
    const int32_t size = kind->size, gates = 4 * size, sequences = p->shape.sequences;
    const float *by_input = kind->normalized ? b->input_norms : b->gates;
    const float *by_state = kind->normalized ? b->recurrent_norms : b->gates;
    for (int32_t t = p->shape.steps - 1; t >= 0; t--) {
        const LstmStep step = step_at(s, t);
        queue_launch(queue,
                     kind->normalized ? &lstm_normed_step_back_kernel : &lstm_step_back_kernel,
                     sequence_teams(s), &step);
        if (t > 0)
            blas_gemm(p->blas, queue,
                      &(Gemm){b->hidden_grads, by_state + (int64_t)t * sequences * gates,
                              p->parameters + lstm->recurrent.weights, sequences, size, .k = gates,
                              .packed_b = b->recurrent_weights.backward});
    }

    float *gradient = p->gradient;
    blas_gemm(p->blas, queue,
              &(Gemm){gradient + lstm->recurrent.weights, by_state, b->hidden, gates, size, p->rows,
                      .a_transposed = true});
    blas_gemm(p->blas, queue,
              &(Gemm){gradient + input->weights, by_input, s->x, gates, input->inputs, p->rows,
                      .a_transposed = true});
    pass_sum_rows(p, gradient + input->biases, b->gates, gates, queue);
    if (kind->two_biases)
        repeat_row_launch(queue, grid_items(gates, 1),
                          &(Elementwise){gradient + lstm->recurrent.biases,
                                         gradient + input->biases, .columns = gates});
    if (kind->feedbacks)
        blas_gemm(p->blas, queue,
                  &(Gemm){gradient + lstm->feedback_weights, p->feedback, b->gates, kind->feedbacks,
                          gates, p->rows, .a_transposed = true});
    if (kind->normalized)
        pass_sum_rows(p, gradient + lstm->gains, b->gain_grads, GAIN_UNITS * size, queue);
    if (s->dx)
        blas_gemm(p->blas, queue,
                  &(Gemm){s->dx, by_input, p->parameters + input->weights, p->rows, input->inputs,
                          .k = gates, .packed_b = b->input_weights.backward});
}

const OpType lstm_op = {sizeof(LstmBuffers), .plan = plan, .load = load, .forward = forward,
                        .backward = backward};
#endif
