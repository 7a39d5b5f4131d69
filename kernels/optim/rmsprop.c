#include "kernels/optim/rmsprop.h"

// Gives the move without momentum.
HL_FN float rmsprop_move(const RmsProp *a, float learning_rate, int64_t i) {
    float gradient = a->gradient[i];
    float square = fmaf(1.0f - a->decay, gradient * gradient - a->squares[i], a->squares[i]);
    a->squares[i] = flush_tiny(square);
    return learning_rate * gradient / sqrtf(square + a->epsilon);
}

HL_FN void rmsprop_apply(const RmsProp *a, int64_t chunk, HlTeam team) {
    RmsPropStep step = *a->step;
    int64_t first = chunk * GRADIENT_CHUNK;
    if (step.apply && !a->velocities) {
        INDEPENDENT
        HL_EACH (team, i, GRADIENT_CHUNK)
            a->parameters[first + i] -= rmsprop_move(a, step.learning_rate, first + i);
    } else if (step.apply) {
        INDEPENDENT
        HL_EACH (team, i, GRADIENT_CHUNK) {
            float *velocity = a->velocities + first + i;
            *velocity = flush_tiny(
                fmaf(a->momentum, *velocity, rmsprop_move(a, step.learning_rate, first + i)));
            a->parameters[first + i] -= *velocity;
        }
    }
}
TEAM_KERNEL(rmsprop_apply, RmsProp, GRADIENT_CHUNK)
