// The weights that a seed starts from.
#include "kernels/nn/init.h"
#include "train/policy/policy.h"

// Each layer has a random stream of its own.
enum { PART_TOWERS = 0, PART_TRUNKS = 2, PART_CORES = 4, PART_ENCODER = 6, PART_CRITIC = 7 };

typedef struct {
    const PolicyDesign *design;
    float *parameters;
    uint64_t seed;
} Drawing;

static uint64_t stream_of(int part, int index) { return (uint64_t)part << 8 | (uint64_t)index; }

static void draw_layer(const Drawing *d, const Layer *layer, float gain, uint64_t stream) {
    switch (d->design->weights) {
    case WEIGHTS_ORTHOGONAL: weights_orthogonal(d->parameters, layer, gain, d->seed, stream); break;
    case WEIGHTS_UNIFORM: weights_uniform(d->parameters, layer, d->seed, stream); break;
    default: weights_truncated(d->parameters, layer, d->seed, stream);
    }
}

static void draw_lstm(const Drawing *d, const Lstm *lstm, int part, int index) {
    const LstmKind *kind = &lstm->kind;
    int32_t gates = 4 * kind->size, inputs = lstm->input.inputs;
    bool glorot = d->design->weights == WEIGHTS_TRUNCATED;
    float bound = glorot ? sqrtf(6.0f / (float)(inputs + kind->feedbacks + kind->size + gates))
                         : 1.0f / sqrtf((float)kind->size);
    const struct {
        int64_t offset;
        int32_t rows, columns;
    } tensors[] = {{lstm->input.weights, gates, inputs},
                   {lstm->recurrent.weights, gates, kind->size},
                   {lstm->feedback_weights, kind->feedbacks, gates},
                   {lstm->input.biases, !glorot, gates},
                   {lstm->recurrent.biases, kind->two_biases, gates}};
    for (int i = 0; i < COUNT_OF(tensors); i++)
        weights_within(d->parameters + tensors[i].offset, tensors[i].rows, tensors[i].columns,
                       bound, d->seed, stream_of(part, 8 * index + i));
    for (int32_t i = 0; kind->normalized && i < SHIFTS_CELL * kind->size; i++)
        d->parameters[lstm->gains + i] = 1.0f;
}

void policy_draw_weights(const Policy *policy, uint64_t seed, float *parameters) {
    const ActorCritic *network = &policy->network;
    const Drawing d = {policy->design, parameters, seed};
    const float root_two = sqrtf(2.0f);
    for (int tower = 0; tower < TOWERS; tower++) {
        const Mlp *mlp = &network->towers[tower];
        for (int i = 0; i < mlp->depth; i++) {
            float gain = i + 1 < mlp->depth ? root_two : tower == POLICY_TOWER ? 0.01f : 1.0f;
            draw_layer(&d, &mlp->layers[i], gain, stream_of(PART_TOWERS + tower, i));
        }
        const Trunk *trunk = &network->trunks[tower];
        for (int i = 0; i < trunk->depth; i++)
            draw_layer(&d, &trunk->layers[i].layer, root_two, stream_of(PART_TRUNKS + tower, i));
        for (int i = 0; tower < core_count(network) && i < network->core_depth; i++)
            draw_lstm(&d, &network->cores[tower][i], PART_CORES + tower, i);
    }
    for (int i = 0; i < network->encoder.depth; i++)
        draw_layer(&d, &network->encoder.layers[i], root_two, stream_of(PART_ENCODER, i));
    if (network->linear_critic.depth)
        weights_uniform(parameters, network->linear_critic.layers, seed, stream_of(PART_CRITIC, 0));
    for (int64_t i = 0; i < network->log_std_count; i++)
        parameters[network->log_std + i] = policy->design->log_std_init;
}
