#include "kernels/nn/ops/lstm_cell.h"

#include "kernels/nn/ops/standardize.h"

typedef struct {
    float input, forget, candidate, output;
} Gates;

HL_FN void lstm_begin(const LstmBegin *a, int64_t row, int32_t j) {
    a->hidden[row * a->columns + j] = a->states[row * a->stride + j];
    a->cells[row * a->columns + j] = a->states[row * a->stride + a->columns + j];
}
CELL_KERNEL(lstm_begin, LstmBegin)

HL_FN float sigmoid(float x) { return fmaf(hl_tanh(0.5f * x), 0.5f, 0.5f); }

HL_FN Gates gates_at(const float *first, int64_t size) {
    Gates g = {first[0], first[size], first[2 * size], first[3 * size]};
    return g;
}

HL_FN void gates_put(float *first, int64_t size, Gates g) {
    first[0] = g.input;
    first[size] = g.forget;
    first[2 * size] = g.candidate;
    first[3 * size] = g.output;
}

// a + b c
HL_FN Gates gates_add(Gates a, Gates b, float c) {
    Gates g = {fmaf(b.input, c, a.input), fmaf(b.forget, c, a.forget),
               fmaf(b.candidate, c, a.candidate), fmaf(b.output, c, a.output)};
    return g;
}

// Stores the activations of `sums` and the biases, and gives the new cell.
HL_FN float open_gates(const LstmStep *a, int64_t row, int32_t j, Gates sums) {
    int64_t size = a->columns;
    sums = gates_add(sums, gates_at(a->biases + j, size), 1.0f);
    sums = gates_add(sums, gates_at(a->more_biases + j, size), a->more_weight);
    Gates g = {sigmoid(sums.input), sigmoid(sums.forget + a->forget_bias), hl_tanh(sums.candidate),
               sigmoid(sums.output)};
    gates_put(a->gates + 4 * size * row + j, size, g);
    return fmaf(g.forget, a->cells[row * size + j], g.input * g.candidate);
}

HL_FN bool next_starts(const LstmStep *a, int64_t row) {
    return a->next_starts && a->next_starts[row];
}

// `shown` is the cell as the output sees it. A choice clears the state, since 0 times NaN would
// not.
HL_FN void emit(const LstmStep *a, int64_t row, int32_t j, float cell, float shown, bool clears) {
    int64_t size = a->columns, at = row * size + j;
    float cell_tanh = hl_tanh(shown), output = a->gates[4 * size * row + 3 * size + j] * cell_tanh;
    a->cell_tanh[at] = cell_tanh;
    a->outputs[at] = output;
    a->next_hidden[row * a->next_stride + j] = clears ? 0.0f : output;
    a->next_cells[row * a->next_stride + j] = clears ? 0.0f : cell;
}

// Most of the feedback is the zeros of a one-hot action.
HL_FN void add_feedback(const LstmStep *a, int64_t row, float *sums, HlTeam team) {
    for (int32_t k = 0; k < a->feedbacks; k++) {
        float x = a->feedback[row * a->feedback_stride + k];
        const float *weights = a->feedback_weights + (int64_t)k * 4 * a->columns;
        if (x == 0.0f) continue;
        INDEPENDENT
        HL_EACH (team, i, 4 * a->columns) sums[i] = fmaf(x, weights[i], sums[i]);
    }
}

HL_FN void step_unit(const LstmStep *a, int64_t row, int32_t j, bool clears) {
    int64_t size = a->columns, at = 4 * size * row + j;
    float cell = open_gates(
        a, row, j,
        gates_add(gates_at(a->gates + at, size), gates_at(a->recurrent + at, size), 1.0f));
    emit(a, row, j, cell, cell, clears);
}

// The gradient of what `emit` was shown. The output gate's goes to *by_output.
HL_FN float emit_back(const LstmStep *a, int64_t row, int32_t j, bool linked, float *by_output) {
    int64_t size = a->columns, at = row * size + j;
    float later = a->hidden_grads[at], grad = a->output_grads[at] + (linked ? later : 0.0f);
    float cell_tanh = a->cell_tanh[at], gate = a->gates[4 * size * row + 3 * size + j];
    *by_output = grad * cell_tanh * gate * (1.0f - gate);
    return grad * gate * fmaf(-cell_tanh, cell_tanh, 1.0f);
}

// Replaces the activations by the gradient of their sums, and gives that.
HL_FN Gates gates_back(const LstmStep *a, int64_t row, int32_t j, bool linked, float by_cell,
                       float by_output) {
    int64_t size = a->columns, at = row * size + j;
    float later = a->cell_grads[at], grad = by_cell + (linked ? later : 0.0f);
    Gates g = gates_at(a->gates + 4 * size * row + j, size);
    Gates back = {grad * g.candidate * g.input * (1.0f - g.input),
                  grad * a->cells[at] * g.forget * (1.0f - g.forget),
                  grad * g.input * fmaf(-g.candidate, g.candidate, 1.0f), by_output};
    gates_put(a->gates + 4 * size * row + j, size, back);
    a->cell_grads[at] = grad * g.forget;
    return back;
}

HL_FN bool is_linked(const LstmStep *a, int64_t row) {
    return a->next_starts && !a->next_starts[row];
}

HL_FN void lstm_step(const LstmStep *a, int64_t row, HlTeam team) {
    float *sums = a->gates + row * 4 * a->columns;
    bool clears = next_starts(a, row);
    add_feedback(a, row, sums, team);
    if (a->feedbacks) hl_sync(team);
    INDEPENDENT
    HL_EACH (team, j, a->columns) step_unit(a, row, j, clears);
}
TEAM_KERNEL(lstm_step, LstmStep, LSTM_LANES)

HL_FN void lstm_step_back(const LstmStep *a, int64_t row, HlTeam team) {
    bool linked = is_linked(a, row);
    INDEPENDENT
    HL_EACH (team, j, a->columns) {
        float by_output, by_cell = emit_back(a, row, j, linked, &by_output);
        gates_back(a, row, j, linked, by_cell, by_output);
    }
}
TEAM_KERNEL(lstm_step_back, LstmStep, LSTM_LANES)

HL_FN void lstm_normed_step(const LstmStep *a, int64_t row, HlTeam team) {
    int32_t size = a->columns;
    int64_t at = row * 4 * size;
    float *sums = a->gates + at, *inputs = a->input_norms + at, *states = a->recurrent_norms + at;
    float *cells = a->recurrent + at, *norms = a->cell_norms + row * size; // the product is spent
    float input_scale = standardize(sums, inputs, 4 * size, team);
    float state_scale = standardize(a->recurrent + at, states, 4 * size, team);
    HL_EACH (team, i, 4 * size)
        sums[i] = fmaf(inputs[i], a->gains[i], states[i] * a->gains[GAINS_RECURRENT * size + i]);
    add_feedback(a, row, sums, team);
    hl_sync(team);
    INDEPENDENT
    HL_EACH (team, j, size) cells[j] = open_gates(a, row, j, gates_at(sums + j, size));
    float cell_scale = standardize(cells, norms, size, team);
    bool clears = next_starts(a, row);
    INDEPENDENT
    HL_EACH (team, j, size)
        emit(a, row, j, cells[j],
             fmaf(norms[j], a->gains[GAINS_CELL * size + j], a->gains[SHIFTS_CELL * size + j]),
             clears);
    if (team.lane != 0) return;
    a->scales[3 * row] = input_scale;
    a->scales[3 * row + 1] = state_scale;
    a->scales[3 * row + 2] = cell_scale;
}
TEAM_KERNEL(lstm_normed_step, LstmStep, LSTM_LANES)

HL_FN void lstm_normed_step_back(const LstmStep *a, int64_t row, HlTeam team) {
    int64_t size = a->columns, at = row * 4 * size;
    float *grads = a->gain_grads + row * GAIN_UNITS * size, *norms = a->cell_norms + row * size;
    float *by_output = a->recurrent + at;
    const float *scales = a->scales + 3 * row;
    bool linked = is_linked(a, row);
    INDEPENDENT
    HL_EACH (team, j, a->columns)
        grads[GAINS_CELL * size + j] = grads[SHIFTS_CELL * size + j] =
            emit_back(a, row, j, linked, by_output + j);
    standardize_back(grads + GAINS_CELL * size, norms, a->gains + GAINS_CELL * size, scales[2],
                     a->columns, team);
    INDEPENDENT
    HL_EACH (team, j, a->columns) {
        Gates back = gates_back(a, row, j, linked, norms[j], by_output[j]);
        gates_put(grads + j, size, back);
        gates_put(grads + GAINS_RECURRENT * size + j, size, back);
    }
    hl_sync(team);
    standardize_back(grads, a->input_norms + at, a->gains, scales[0], 4 * a->columns, team);
    standardize_back(grads + GAINS_RECURRENT * size, a->recurrent_norms + at,
                     a->gains + GAINS_RECURRENT * size, scales[1], 4 * a->columns, team);
}
TEAM_KERNEL(lstm_normed_step_back, LstmStep, LSTM_LANES)
