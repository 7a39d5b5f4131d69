// Builds a genome layout from a brain's options, and the scaling of its inputs.
#include <stdlib.h>

#include "train/es/genome_builder.h"

static int32_t count_outputs(const HlActionSpace *space) {
    int32_t outputs = 0;
    for (int32_t j = 0; j < space->count; j++)
        outputs += space->kind == HL_CONTINUOUS ? 1 : space->choices[j];
    return outputs;
}

static bool builder_layers(GenomeBuilder *d, const BrainOptions *o, int32_t outputs) {
    if (o->core.kind == BRAIN_CTRNN) return builder_ctrnn(d, &o->core, outputs);
    if (o->core.kind == BRAIN_FEED_FORWARD) return builder_feed_forward(d, &o->core, outputs);
    return (!o->front.kind ||
            builder_feed_forward(d, &o->front, o->front.widths[o->front.depth - 1])) &&
           builder_lstm(d, &o->core, o->back.kind ? o->back.widths[0] : outputs) &&
           (!o->back.kind || builder_feed_forward(d, &o->back, outputs));
}

static bool builder_brain(GenomeLayout *g, const BrainOptions *o, const EnvConfig *env_config,
                          bool for_gpu, uint64_t seed, Error *error) {
    Brain *brain = &g->brain;
    *brain = (Brain){0};
    GenomeBuilder d = {
        g,    brain, for_gpu, hl_rng(seed, RANDOM_WEIGHTS, 0, 0), .inputs = env_config->obs.inputs,
        error};
    if (o->cnn.kind && !builder_convolutions(&d, &o->cnn, env_config)) return false;
    // The band comes last, and the layers work in it once the convolutions are done.
    int64_t conv_work = d.work;
    d.work = brain->band;
    brain->inputs = d.inputs;
    brain->x = builder_take(&d.work, d.inputs);
    if (!builder_layers(&d, o, count_outputs(&env_config->spec.actions))) return false;
    int32_t sums = 0;
    for (const BrainLayer *layer = brain->layers; layer < brain->layers + brain->layer_count;
         layer++)
        sums = MAX(sums, (layer->input.parts + layer->recurrent.parts) * layer->pitch);
    brain->sums = builder_take(&d.work, sums);
    brain->genes = (int32_t)d.genes;
    brain->weight_floats = (int32_t)d.weights;
    brain->state_floats = (int32_t)d.state;
    brain->work_floats = (int32_t)MAX(d.work, conv_work);
    g->table_size = (int32_t)d.tables;
    g->factor_count = (int32_t)d.factors;
    return builder_has_room(&d, 0) &&
           (d.genes > 0 ||
            FAIL_INPUT(error,
                       "brain has no genes: its masks leave no weight; raise their parameters"));
}

// Only the first part of a brain meets inputs that have bounds. A CNN's features lie in [0, 1], as
// do bytes once they are divided by 255.
static void scale_inputs(GenomeLayout *g, const BrainOptions *o, const EnvConfig *env_config) {
    const BrainPart *first = o->whole.kind == BRAIN_CONCATENATED && o->whole.normalize_input
                                 ? &o->whole
                             : o->front.kind ? &o->front
                                             : &o->core;
    bool unit = o->cnn.kind || env_config->obs.bytes;
    double target = first->normalize_input_target,
           bottom = first->kind == BRAIN_CTRNN ? -target : 0;
    g->brain.scales = first->normalize_input;
    for (int32_t i = 0; i < g->brain.inputs; i++) {
        double low = 0, high = unit, factor = 1, shift = 0;
        if (!unit && i < HL_MAX_BOUNDS)
            low = env_config->spec.observation_low[i], high = env_config->spec.observation_high[i];
        if (first->normalize_input && low < high && isfinite(high - low)) {
            factor = (target - bottom) / (high - low);
            shift = bottom - low * factor;
        }
        g->scaling[i] = (float)(env_config->obs.bytes && !o->cnn.kind ? factor / 255 : factor);
        g->scaling[g->brain.inputs + i] = (float)shift;
    }
}

bool genome_layout_build(GenomeLayout *g, const BrainOptions *options, const EnvConfig *env_config,
                         const Device *device, uint64_t seed, Error *error) {
    if (!builder_brain(g, options, env_config, device->is_gpu, seed, error)) return false;
    size_t genes = (size_t)g->brain.genes;
    g->places = calloc(genes, sizeof *g->places);
    g->factors = calloc(genes, sizeof *g->factors);
    g->initial_params = calloc(genes, sizeof *g->initial_params);
    g->tables = calloc((size_t)g->table_size + 1, sizeof *g->tables);
    g->scaling = calloc(2 * (size_t)g->brain.inputs, sizeof *g->scaling);
    if (!g->places || !g->factors || !g->initial_params || !g->tables || !g->scaling)
        return FAIL_RUNTIME(error, "out of memory");
    if (!builder_brain(g, options, env_config, device->is_gpu, seed, error)) return false;
    scale_inputs(g, options, env_config);
    return true;
}

void genome_layout_plan(GenomeLayout *g, Memory *memory) {
    Brain *brain = &g->brain;
    MEMORY_ADD(memory, brain->places, brain->genes)->initial = g->places;
    MEMORY_ADD(memory, brain->tables, g->table_size)->initial = g->tables;
    MEMORY_ADD(memory, brain->scaling, 2 * brain->inputs)->initial = g->scaling;
}

void genome_layout_close(GenomeLayout *g) {
    for (int i = 0; i < CTRNN_MATRICES; i++) free(g->masks[i].present);
    free(g->places);
    free(g->tables);
    free(g->factors);
    free(g->scaling);
    free(g->initial_params);
}
