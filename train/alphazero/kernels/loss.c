// Encodes boards under their symmetries, and computes the loss and its gradient.
#include "train/alphazero/kernels/loss.h"

#include "kernels/device/numbers.h"

HL_FN void boards_encode(const EncodeBoards *a, int64_t board, int32_t cell) {
    const float *planes = a->observations + board * obs_stride(&a->rules.obs) + cell * a->planes;
    if (a->examples) cell = a->cells[a->examples[board].symmetry * a->columns + cell];
    for (int32_t first = 0; first < a->planes; first += 8) {
        Float8 values;
        bool finite = true;
        EACH_OF_8 (k) {
            values.at[k] = first + k < a->planes ? planes[first + k] : 0.0f;
            finite &= hl_is_finite(values.at[k]);
        }
        if (!finite) atomic_raise(a->rules.fault, GAME_BAD_OBSERVATION);
        float8_store(a->inputs, ((board * a->columns + cell) * a->channels + first) / 8, values,
                     a->bf16);
    }
}
CELL_KERNEL(boards_encode, EncodeBoards)

HL_FN void alphazero_loss(const AlphaZeroLoss *a, int64_t index, HlTeam team) {
    const Example example = a->examples[index];
    const int32_t moves = a->replay.rules.moves, *places = a->moves + example.symmetry * moves;
    const float *outputs = a->outputs + index * a->stride;
    const float *policy = a->replay.policies + example.record * moves;
    float *grads = a->grads + index * a->stride, most = LOWEST;
    HL_EACH (team, move, moves) most = larger(most, outputs[move]);
    most = lanes_max(most);
    double sum = 0, loss = 0, entropy = 0;
    HL_EACH (team, move, moves) sum += hl_exp(outputs[move] - most);
    const float offset = most + hl_log((float)lanes_sum(sum));
    HL_EACH (team, move, moves) {
        const float log_p = outputs[places[move]] - offset, p = hl_exp(log_p);
        grads[places[move]] = a->weight * (p - policy[move]);
        loss -= policy[move] * log_p;
        entropy -= p * log_p;
    }
    loss = lanes_sum(loss), entropy = lanes_sum(entropy);
    if (team.lane != 0) return;
    const float result = a->replay.results[example.record], value = hl_tanh(outputs[moves]);
    const bool known = result == result;
    const float residual = known ? value - result : 0.0f;
    grads[moves] = a->weight * 2.0f * residual * (1.0f - value * value);
    float *terms = a->terms + index * ALPHAZERO_TERMS;
    terms[ALPHAZERO_POLICY] = a->weight * (float)loss;
    terms[ALPHAZERO_VALUE] = a->weight * residual * residual;
    terms[ALPHAZERO_RESULTS] = known ? a->weight : 0.0f;
    terms[ALPHAZERO_ENTROPY] = a->weight * (float)entropy;
}
WARP_KERNEL(alphazero_loss, AlphaZeroLoss)
