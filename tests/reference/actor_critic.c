#include "tests/reference/actor_critic.h"

#include <string.h>

static double activated(Activation activation, double x) {
    switch (activation) {
    case ACTIVATION_TANH: return tanh(x);
    case ACTIVATION_RELU: return fmax(x, 0);
    case ACTIVATION_LEAKY_RELU: return fmax(x, 0.01 * x);
    default: return x > 0 ? x : expm1(x);
    }
}

// The result of a tower's first `depth` layers.
static void forward(const Reference *r, const double *parameters, int tower, int depth,
                    int64_t sample, double *y) {
    const Samples *samples = &r->rollout->samples;
    const ObsNormalizer *normalizer = &r->rollout->normalizer;
    const Mlp *mlp = &r->network->towers[tower];
    for (int i = 0; i < samples->obs.inputs; i++) {
        double raw = obs_input(&samples->obs, sample_record(samples, sample), i);
        y[i] = fmin(fmax((raw - normalizer->shift[i]) * normalizer->scale[i], -normalizer->clip),
                    normalizer->clip);
    }
    for (int l = 0; l < depth; l++) {
        const Layer *layer = &mlp->layers[l];
        double x[REFERENCE_WIDTH];
        memcpy(x, y, sizeof *x * (size_t)layer->inputs);
        for (int64_t o = 0; o < layer->outputs; o++) {
            double sum = parameters[layer->biases + o];
            for (int i = 0; i < layer->inputs; i++)
                sum += parameters[layer->weights + o * layer->inputs + i] * x[i];
            y[o] = l + 1 < mlp->depth ? activated(mlp->activation, sum) : sum;
        }
    }
}

static void judge_choice(Verdict *v, const double *logits, const uint8_t *legal, int count,
                         int chosen) {
    double total = 0;
    for (int i = 0; i < count; i++) total += !legal || legal[i] ? exp(logits[i]) : 0;
    for (int i = 0; i < count; i++) {
        double p = !legal || legal[i] ? exp(logits[i]) / total : 0;
        if (p > 0) v->entropy -= p * log(p);
        if (i == chosen) v->log_prob += log(p);
    }
}

static double variance_of(const Reference *r, const double *hidden, int component) {
    const Head *head = &r->network->head;
    const double *log_std = r->parameters + r->network->log_std + component;
    if (!head->sde_inputs) return pow(exp(*log_std), 2);
    double variance = 1e-6;
    for (int64_t i = 0; i < head->sde_inputs; i++)
        variance += pow(hidden[i] * exp(log_std[i * head->outputs]), 2);
    return variance;
}

Verdict reference_policy(const Reference *r, int64_t sample) {
    const Head *head = &r->network->head;
    const Samples *samples = &r->rollout->samples;
    int depth = r->network->towers[POLICY_TOWER].depth;
    Verdict v = {0};
    double hidden[REFERENCE_WIDTH] = {0};
    forward(r, r->parameters, POLICY_TOWER, depth, sample, v.outputs);
    if (head->sde_inputs) forward(r, r->frozen, POLICY_TOWER, depth - 1, sample, hidden);

    const HlAction *action = record_action(samples, sample_record(samples, sample));
    const uint8_t *mask = obs_mask(&samples->obs, sample_record(samples, sample));
    for (int j = 0, begin = 0; j < head->space.count; begin += head->space.choices[j++]) {
        const uint8_t *legal = mask ? mask + begin : NULL;
        if (head->space.kind == HL_MULTI_BINARY) {
            judge_choice(&v, (double[]){0, v.outputs[j]}, legal, 2, action[j].choice);
        } else if (head->space.kind != HL_CONTINUOUS) {
            judge_choice(&v, v.outputs + begin, legal, head->space.choices[j], action[j].choice);
        } else {
            double variance = v.variances[j] = variance_of(r, hidden, j);
            v.log_prob -= pow(action[j].value - v.outputs[j], 2) / (2 * variance) +
                          log(sqrt(2 * M_PI * variance));
            v.entropy += log(sqrt(2 * M_PI * M_E * variance));
        }
    }
    return v;
}

double reference_value(const Reference *r, int64_t sample) {
    double y[REFERENCE_WIDTH] = {0};
    forward(r, r->parameters, VALUE_TOWER, r->network->towers[VALUE_TOWER].depth, sample, y);
    return y[0];
}

static Estimates estimates_of(const Reference *r, int64_t sample) {
    return *record_estimates(&r->rollout->samples, sample_record(&r->rollout->samples, sample));
}

double reference_loss(const Reference *r, const PpoOptions *o, const MinibatchIndices *indices,
                      int tower) {
    double mean = 0, squares = 0, loss = 0, size = indices->size;
    for (int i = 0; i < indices->size; i++)
        mean += estimates_of(r, minibatch_index(indices, i)).advantage / size;
    for (int i = 0; i < indices->size; i++)
        squares += pow(estimates_of(r, minibatch_index(indices, i)).advantage - mean, 2);

    for (int i = 0; i < indices->size; i++) {
        int64_t sample = minibatch_index(indices, i);
        Estimates old = estimates_of(r, sample);
        if (tower == VALUE_TOWER) {
            double value = reference_value(r, sample), range = o->clip_range_vf.start;
            if (!isnan(range)) value = old.value + fmin(fmax(value - old.value, -range), range);
            loss += o->vf_coef * pow(old.advantage + old.value - value, 2);
            continue;
        }
        Verdict v = reference_policy(r, sample);
        double advantage = (old.advantage - mean) / (sqrt(squares / (size - 1)) + 1e-8);
        double ratio = exp(v.log_prob - old.log_prob), range = o->clip_range.start;
        loss -= fmin(advantage * ratio, advantage * fmin(fmax(ratio, 1 - range), 1 + range));
        loss -= o->ent_coef * v.entropy;
    }
    return loss / size;
}
