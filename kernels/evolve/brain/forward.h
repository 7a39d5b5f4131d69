// A brain's forward pass through an episode. Every lane of the team must make each call.
#ifndef KERNELS_EVOLVE_BRAIN_FORWARD_H
#define KERNELS_EVOLVE_BRAIN_FORWARD_H

#include "kernels/evolve/brain/convolution.h"
#include "kernels/evolve/brain/matrix.h"
#include "kernels/evolve/population.h"

HL_FN float neuron_relu(float x) { return x < 0.0f ? 0.0f : x; }

HL_FN float neuron_fire(int32_t kind, float x) {
    return kind == NEURON_TANH ? hl_tanh(x) : neuron_relu(x);
}

// A loop for each kind, so that both vectorise.
HL_FN void neurons_fire(int32_t kind, float *out, const float *in, int32_t count, HlTeam team) {
    if (kind == NEURON_TANH) {
        INDEPENDENT
        HL_EACH (team, i, count) out[i] = hl_tanh(in[i]);
    } else {
        INDEPENDENT
        HL_EACH (team, i, count) out[i] = neuron_relu(in[i]);
    }
}

HL_FN float lstm_gate(float x) { return fmaf(0.5f, hl_tanh(0.5f * x), 0.5f); }

// Step 0 is the start of the episode.
HL_FN HlRng brain_stream(const RngKey *key, int32_t step, int32_t layer, int32_t unit) {
    HlRng rng = hl_rng(key->seed, RANDOM_BRAIN, (uint64_t)key->index,
                       (uint64_t)step * BRAIN_MAX_LAYERS + (uint64_t)layer);
    rng.block += (uint64_t)unit;
    return rng;
}

// The magnitude of a neuron's bound, from that side's genes.
HL_FN float ctrnn_bound(const Ctrnn *c, const float *genes, int32_t size, int32_t unit) {
    float bound = fabsf(genes[c->bounds == BOUNDS_PER_NEURON ? unit : 0]);
    for (int32_t i = 1; c->bounds == BOUNDS_LEGACY && i < size; i++)
        bound = MIN(bound, fabsf(genes[i]));
    return bound;
}

HL_FN void ctrnn_begin(const Brain *brain, const BrainLayer *layer, BrainBuffers buffers,
                       HlTeam team) {
    const Ctrnn *c = &brain->ctrnn;
    const float *genes = buffers.weights + c->bound_genes;
    float *state = buffers.state + layer->state;
    bool fixed = c->bounds == BOUNDS_FIXED;
    HL_EACH (team, i, c->diagonal_size) {
        float *weight = buffers.weights + brain->tables[c->diagonal + i];
        *weight = -fabsf(*weight);
    }
    HL_EACH (team, i, layer->size) {
        state[i] = buffers.weights[c->y0 + i];
        state[CTRNN_FIRING * layer->span + i] = neuron_fire(layer->activation, state[i]);
        state[CTRNN_LOW * layer->span + i] =
            fixed ? c->low : -ctrnn_bound(c, genes, layer->size, i);
        state[CTRNN_HIGH * layer->span + i] =
            fixed ? c->high : ctrnn_bound(c, genes + layer->size, layer->size, i);
    }
}

// Fills `buffers` with a member's genes and a fresh state. `work` needs population_scratch bytes.
HL_FN void brain_begin(const Brain *brain, const Population *population, int64_t member,
                       const RngKey *key, BrainBuffers buffers, HlTeam team) {
    team.scratch = buffers.temp;
    HL_EACH (team, i, brain->weight_floats) buffers.weights[i] = 0.0f;
    hl_sync(team);
    for (int32_t i = 0; brain->pixels && i < CONVOLUTIONS; i++)
        convolution_prepare(&brain->convolutions[i], brain->tables, buffers.weights, team);
    population_express(population, member, brain->genes, brain->places, buffers.weights,
                       buffers.work, team);
    NO_UNROLL
    for (int32_t number = 0; number < brain->layer_count; number++) {
        const BrainLayer *layer = &brain->layers[number];
        NO_UNROLL
        for (int32_t i = 0; i < 2; i++) {
            const Matrix *matrix = i ? &layer->recurrent : &layer->input;
            if (matrix->pruned) matrix_prune(matrix, layer->pitch, buffers.weights, team);
        }
        hl_sync(team);
        if (layer->kind == LAYER_CTRNN) ctrnn_begin(brain, layer, buffers, team);
        HL_EACH (team, i, layer->kind == LAYER_LSTM ? layer->size : 0) {
            HlRng rng = brain_stream(key, 0, number, i);
            float *hidden = buffers.state + layer->state + i;
            hl_rng_normals(&rng, hidden, hidden + LSTM_CELL * layer->span);
        }
    }
    hl_sync(team);
}

// y <- clip(y + dt (W a + V x) + noise), where a is the neurons' firing.
HL_FN void ctrnn_update(const Ctrnn *c, const BrainLayer *layer, float *state, const float *sums,
                        const RngKey *key, int32_t step, HlTeam team) {
    float *firing = state + CTRNN_FIRING * layer->span;
    HL_EACH (team, i, layer->size)
        state[i] = fmaf(c->delta_t, sums[i], c->in_place ? firing[i] : state[i]);
    HL_EACH (team, i, c->noise > 0.0f ? layer->size : 0) {
        HlRng rng = brain_stream(key, step, 0, i);
        state[i] = fmaf(c->noise, hl_rng_normal(&rng), state[i]);
    }
    INDEPENDENT
    HL_EACH (team, i, layer->size) {
        state[i] = hl_clamp(state[i], state[CTRNN_LOW * layer->span + i],
                            state[CTRNN_HIGH * layer->span + i]);
        firing[i] = neuron_fire(layer->activation, state[i]);
    }
}

// The gates come in the order input, forget, cell, output.
HL_FN void lstm_update(const BrainLayer *layer, float *state, const float *sums, HlTeam team) {
    float *cell = state + LSTM_CELL * layer->span;
    int32_t size = layer->size;
    INDEPENDENT
    HL_EACH (team, i, size) {
        cell[i] = fmaf(lstm_gate(sums[size + i]), cell[i],
                       lstm_gate(sums[i]) * hl_tanh(sums[2 * size + i]));
        state[i] = lstm_gate(sums[3 * size + i]) * hl_tanh(cell[i]);
    }
}

HL_FN void layer_step(const Brain *brain, const BrainLayer *layer, const float *x,
                      BrainBuffers buffers, const RngKey *key, int32_t step, HlTeam team) {
    float *state = buffers.state + layer->state, *sums = buffers.work + brain->sums;
    int32_t pitch = layer->pitch, parts = layer->input.parts + layer->recurrent.parts;
    matrix_gemv(&layer->input, pitch, brain->tables, buffers.weights, x, sums, team);
    if (layer->kind != LAYER_DENSE)
        matrix_gemv(&layer->recurrent, pitch, brain->tables, buffers.weights,
                    state + (layer->kind == LAYER_CTRNN ? CTRNN_FIRING * layer->span : 0),
                    sums + layer->input.parts * pitch, team);
    // Except in an LSTM, the lane that writes a unit's sum also reads it, so no barrier is needed.
    if (parts > 1) {
        hl_sync(team);
        matrix_add_parts(sums, parts, pitch, team);
    }
    if (layer->kind == LAYER_LSTM) {
        hl_sync(team);
        lstm_update(layer, state, sums, team);
    } else if (layer->kind == LAYER_CTRNN) {
        ctrnn_update(&brain->ctrnn, layer, state, sums, key, step, team);
    } else {
        neurons_fire(layer->activation, state, sums, pitch, team);
    }
    hl_sync(team);
}

HL_FN float brain_scale(const Brain *brain, int32_t input, float value) {
    return fmaf(value, brain->scaling[input], brain->scaling[brain->inputs + input]);
}

// A neuron would saturate on infinity and hide it. NaN reaches the outputs.
HL_FN float infinity_to_nan(float x) { return fmaf(x, 0.0f, x); }

// Whether this kernel has convolutions at all, and whether `work` lasts from step to step.
typedef enum { CONV_NONE, CONV_COMPUTE, CONV_REUSE } ConvMode;

// The outputs for the episode's step'th observation, counted from 1. It ends with a barrier.
HL_FN const float *brain_forward(const Brain *brain, const ObsLayout *layout, const float *obs,
                                 BrainBuffers buffers, const RngKey *key, int32_t step,
                                 ConvMode conv_mode, HlTeam team) {
    team.scratch = buffers.temp;
    const float *x = obs;
    if (conv_mode != CONV_NONE && brain->pixels)
        x = brain_convolve(brain, layout, obs, buffers, conv_mode == CONV_REUSE && step > 1, team);
    // The copy also lets the compiler see that every layer reads shared memory.
    float *scaled = buffers.work + brain->x;
    if (layout->bytes && !brain->pixels) {
        INDEPENDENT
        HL_EACH (team, i, brain->inputs) scaled[i] = brain_scale(brain, i, ((const uint8_t *)x)[i]);
    } else {
        HL_EACH (team, i, brain->inputs)
            scaled[i] = infinity_to_nan(brain->scales ? brain_scale(brain, i, x[i]) : x[i]);
    }
    hl_sync(team);
    x = scaled;
    NO_UNROLL
    for (int32_t i = 0; i < brain->layer_count; i++) {
        layer_step(brain, &brain->layers[i], x, buffers, key, step, team);
        x = buffers.state + brain->layers[i].state;
    }
    return x;
}

#endif
