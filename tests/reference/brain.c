#include "tests/reference/brain.h"

#include <stdlib.h>

#include "kernels/evolve/brain/forward.h"

static double *doubles(const ReferenceBrain *b, int count) {
    return test_allocate(b->t, sizeof(double) * (size_t)count);
}

static double gene(ReferenceBrain *b) {
    b->genes++;
    return b->genome ? b->genome[b->genes - 1] : 0;
}

static double sigmoid(double x) { return 1 / (1 + exp(-x)); }
static double activate(int kind, double x) { return kind == NEURON_RELU ? fmax(x, 0) : tanh(x); }

const uint8_t *reference_logarithmic_mask(Test *t, int rows, int columns, double base) {
    uint8_t *present = test_allocate(t, (size_t)rows * (size_t)columns);
    int longer = columns > rows ? columns : rows, powers = (int)floor(log(longer) / log(base));
    for (int i = 0; i < longer; i++) {
        int row = columns > rows ? (int)rint(i * ((rows - 1.0) / columns)) : i;
        int column = columns > rows ? i : (int)rint(i * ((columns - 1.0) / rows));
        for (int k = 0; k <= powers; k++) {
            int offset = (int)floor(pow(base, k)) % columns;
            present[row * columns + (column + offset) % columns] = 1;
            present[row * columns + (column + columns - offset) % columns] = 1;
        }
    }
    return present;
}

static Weights read_matrix(ReferenceBrain *b, int rows, int columns, const uint8_t *present,
                           bool bias_ends_row) {
    Weights w = {rows, columns, doubles(b, rows * columns), doubles(b, rows)};
    for (int row = 0; row < rows; row++) {
        for (int i = row * columns; i < (row + 1) * columns; i++)
            if (!present || present[i]) w.entries[i] = gene(b);
        if (bias_ends_row) w.biases[row] = gene(b);
    }
    return w;
}

static void read_biases(ReferenceBrain *b, Weights *w) {
    for (int row = 0; row < w->rows; row++) w->biases[row] = gene(b);
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void prune(ReferenceBrain *b, Weights *w, bool biased, double percent) {
    int entries = w->rows * w->columns, count = entries + (biased ? w->rows : 0);
    double *sorted = doubles(b, count);
    for (int i = 0; i < count; i++)
        sorted[i] = fabs(i < entries ? w->entries[i] : w->biases[i - entries]);
    qsort(sorted, (size_t)count, sizeof *sorted, ascending);
    double threshold = sorted[(int)ceil(percent / 100 * (count - 1))];
    for (int i = 0; i < count; i++) {
        double *entry = i < entries ? &w->entries[i] : &w->biases[i - entries];
        if (fabs(*entry) < threshold) *entry = 0;
    }
}

static Weights read_masked(ReferenceBrain *b, const Mask *random, int matrix, int rows,
                           int columns) {
    MaskOptions mask = b->options->core.masks[matrix];
    const uint8_t *present = mask.kind == MASK_RANDOM ? random[matrix].present : NULL;
    if (mask.kind == MASK_LOGARITHMIC)
        present = reference_logarithmic_mask(b->t, rows, columns, mask.parameter);
    bool biased = matrix == MATRIX_V && b->options->core.use_bias;
    Weights w = read_matrix(b, rows, columns, present, biased);
    if (mask.kind == MASK_LEARNED) prune(b, &w, biased, mask.parameter);
    return w;
}

static ReferenceLayer *add_layer(ReferenceBrain *b, const BrainPart *part, int size) {
    ReferenceLayer *layer = &b->layers[b->layer_count++];
    *layer = (ReferenceLayer){.part = part, .size = size, .state = doubles(b, size)};
    return layer;
}

static int width_so_far(const ReferenceBrain *b) {
    return b->layer_count ? b->layers[b->layer_count - 1].size : b->inputs;
}

static void read_boundaries(ReferenceBrain *b, ReferenceLayer *layer, int kind, double *bounds,
                            double sign) {
    double least = INFINITY, latest = 0;
    for (int i = 0; i < layer->size; i++) {
        if (i == 0 || kind != BOUNDS_GLOBAL) latest = fabs(gene(b));
        least = fmin(least, latest);
        bounds[i] = sign * latest;
    }
    for (int i = 0; kind == BOUNDS_LEGACY && i < layer->size; i++) bounds[i] = sign * least;
}

static void read_ctrnn(ReferenceBrain *b, const BrainPart *part, const Mask *random) {
    int n = part->number_neurons, bounds = part->optimize_state_boundaries;
    ReferenceLayer *layer = add_layer(b, part, n);
    layer->input = read_masked(b, random, MATRIX_V, n, b->inputs);
    layer->recurrent = read_masked(b, random, MATRIX_W, n, n);
    layer->readout = read_masked(b, random, MATRIX_T, n, b->outputs);
    layer->low = doubles(b, n), layer->high = doubles(b, n);
    for (int i = 0; i < n; i++) {
        double *diagonal = &layer->recurrent.entries[i * n + i];
        if (part->negative_diagonal) *diagonal = -fabs(*diagonal);
        if (part->optimize_y0) layer->state[i] = gene(b);
        layer->low[i] = part->clipping_range_min, layer->high[i] = part->clipping_range_max;
    }
    if (bounds == BOUNDS_FIXED) return;
    read_boundaries(b, layer, bounds, layer->low, -1);
    read_boundaries(b, layer, bounds, layer->high, 1);
}

static void read_feed_forward(ReferenceBrain *b, const BrainPart *part, int outputs) {
    int first = b->layer_count;
    for (int i = 0; i <= part->depth; i++) {
        int inputs = width_so_far(b), size = i < part->depth ? part->widths[i] : outputs;
        add_layer(b, part, size)->input = read_matrix(b, size, inputs, NULL, false);
    }
    for (int i = first; part->use_bias && i < b->layer_count; i++)
        read_biases(b, &b->layers[i].input);
}

static void read_lstm(ReferenceBrain *b, const BrainPart *part, int size) {
    for (int i = 0; i < part->depth; i++) {
        int inputs = width_so_far(b);
        ReferenceLayer *layer = add_layer(b, part, size);
        layer->input = read_matrix(b, 4 * size, inputs, NULL, false);
        layer->recurrent = read_matrix(b, 4 * size, size, NULL, false);
        if (part->use_bias) read_biases(b, &layer->input), read_biases(b, &layer->recurrent);
        layer->cell = doubles(b, size);
        for (int unit = 0; unit < size; unit++) {
            HlRng rng = brain_stream(&b->origin, 0, b->layer_count - 1, unit);
            float hidden, cell;
            hl_rng_normals(&rng, &hidden, &cell);
            layer->state[unit] = hidden, layer->cell[unit] = cell;
        }
    }
}

static int shrink(int side, int window, int stride) { return (side - window) / stride + 1; }

static void read_kernels(ReferenceBrain *b) {
    const int32_t *shape = b->env_config->spec.observation_shape;
    int height = shape[0], width = shape[1], channels = shape[2] ? shape[2] : 1;
    for (int j = 0; j < CONVOLUTIONS; j++) {
        ConvolutionOptions c = b->options->cnn.convolutions[j];
        b->kernels[j] = read_matrix(b, c.features, channels * c.size * c.size, NULL, false);
        height = shrink(shrink(height, c.size, c.stride), c.pool, c.pool_stride);
        width = shrink(shrink(width, c.size, c.stride), c.pool, c.pool_stride);
        channels = c.features;
    }
    b->inputs = channels * height * width;
}

ReferenceBrain reference_brain(Test *t, const Trainer *trainer, const float *genome,
                               RngKey origin) {
    const Es *es = trainer->state;
    const BrainOptions *o = &es->options.brain;
    ReferenceBrain b = {t,      o,      &trainer->env_config,
                        origin, genome, .inputs = trainer->env_config.obs.inputs};
    const HlActionSpace *actions = &trainer->env_config.spec.actions;
    for (int j = 0; j < actions->count; j++)
        b.outputs += actions->kind == HL_CONTINUOUS ? 1 : actions->choices[j];

    if (o->cnn.kind) read_kernels(&b);
    if (o->front.kind) read_feed_forward(&b, &o->front, o->front.widths[o->front.depth - 1]);
    if (o->core.kind == BRAIN_CTRNN) read_ctrnn(&b, &o->core, es->genome_layout.masks);
    else if (o->core.kind == BRAIN_FEED_FORWARD) read_feed_forward(&b, &o->core, b.outputs);
    else read_lstm(&b, &o->core, o->back.kind ? o->back.widths[0] : b.outputs);
    if (o->back.kind) read_feed_forward(&b, &o->back, b.outputs);
    return b;
}

// [channels][height][width]
typedef struct {
    int channels, height, width;
    double *values;
} MapShape;

static double *pixel(const MapShape *image, int channel, int y, int x) {
    return &image->values[(channel * image->height + y) * image->width + x];
}

static MapShape slid(const ReferenceBrain *b, MapShape in, int channels, int window, int stride) {
    int height = shrink(in.height, window, stride), width = shrink(in.width, window, stride);
    return (MapShape){channels, height, width, doubles(b, channels * height * width)};
}

static MapShape convolved(const ReferenceBrain *b, MapShape in, int j) {
    ConvolutionOptions c = b->options->cnn.convolutions[j];
    MapShape out = slid(b, in, c.features, c.size, c.stride);
    for (int i = 0; i < out.channels * out.height * out.width; i++) {
        int x = i % out.width, y = i / out.width % out.height, feature = i / out.width / out.height;
        int first = feature * b->kernels[j].columns;
        const double *weight = &b->kernels[j].entries[first];
        double sum = 0;
        for (int channel = 0; channel < in.channels; channel++)
            for (int dy = 0; dy < c.size; dy++)
                for (int dx = 0; dx < c.size; dx++)
                    sum += *weight++ * *pixel(&in, channel, y * c.stride + dy, x * c.stride + dx);
        out.values[i] = j == 0 ? fmax(sum, 0) : sigmoid(sum);
    }
    return out;
}

// No value is below the 0 that each maximum starts from.
static MapShape pooled(const ReferenceBrain *b, MapShape in, int j) {
    ConvolutionOptions c = b->options->cnn.convolutions[j];
    MapShape out = slid(b, in, in.channels, c.pool, c.pool_stride);
    for (int i = 0; i < out.channels * out.height * out.width; i++) {
        int x = i % out.width, y = i / out.width % out.height, channel = i / out.width / out.height;
        for (int dy = 0; dy < c.pool; dy++)
            for (int dx = 0; dx < c.pool; dx++)
                out.values[i] = fmax(out.values[i], *pixel(&in, channel, y * c.pool_stride + dy,
                                                           x * c.pool_stride + dx));
    }
    return out;
}

static double *features(const ReferenceBrain *b, const double *observed) {
    const int32_t *shape = b->env_config->spec.observation_shape;
    MapShape image = {shape[2] ? shape[2] : 1, shape[0], shape[1],
                      doubles(b, b->env_config->obs.inputs)};
    for (int i = 0; i < b->env_config->obs.inputs; i++)
        *pixel(&image, i % image.channels, i / image.channels / image.width,
               i / image.channels % image.width) = observed[i];
    for (int j = 0; j < CONVOLUTIONS; j++) image = pooled(b, convolved(b, image, j), j);
    return image.values;
}

static void normalize(const ReferenceBrain *b, const BrainPart *part, double *x) {
    bool unit = b->env_config->obs.bytes || b->options->cnn.kind;
    for (int i = 0; i < b->inputs && (unit || i < HL_MAX_BOUNDS); i++) {
        double low = unit ? 0 : b->env_config->spec.observation_low[i];
        double high = unit ? 1 : b->env_config->spec.observation_high[i];
        if (!(low < high && isfinite(high - low))) continue;
        double share = (x[i] - low) / (high - low);
        x[i] =
            (part->kind == BRAIN_CTRNN ? (share - 0.5) * 2 : share) * part->normalize_input_target;
    }
}

static double *affine(const ReferenceBrain *b, const Weights *w, const double *x) {
    double *y = doubles(b, w->rows);
    for (int row = 0; row < w->rows; row++) {
        y[row] = w->biases[row];
        for (int i = 0; i < w->columns; i++) y[row] += w->entries[row * w->columns + i] * x[i];
    }
    return y;
}

static double *step_ctrnn(const ReferenceBrain *b, ReferenceLayer *layer, const double *drive) {
    const BrainPart *part = layer->part;
    double *y = layer->state, *firing = doubles(b, layer->size), *out = doubles(b, b->outputs);
    for (int i = 0; i < layer->size; i++) firing[i] = activate(part->activation, y[i]);
    const double *feedback = affine(b, &layer->recurrent, firing);
    for (int i = 0; i < layer->size; i++) {
        HlRng rng = brain_stream(&b->origin, b->step, 0, i);
        if (part->neuron_activation_inplace) y[i] = firing[i];
        y[i] += part->delta_t * (feedback[i] + drive[i]);
        y[i] += (double)part->parameter_perturbations * hl_rng_normal(&rng);
        y[i] = fmin(fmax(y[i], layer->low[i]), layer->high[i]);
        for (int o = 0; o < b->outputs; o++)
            out[o] += layer->readout.entries[i * b->outputs + o] * y[i];
    }
    for (int o = 0; o < b->outputs; o++) out[o] = tanh(out[o]);
    return out;
}

static double *step_lstm(const ReferenceBrain *b, ReferenceLayer *layer, double *gates) {
    int n = layer->size;
    const double *feedback = affine(b, &layer->recurrent, layer->state);
    for (int i = 0; i < 4 * n; i++) gates[i] += feedback[i];
    for (int i = 0; i < n; i++) {
        layer->cell[i] =
            sigmoid(gates[n + i]) * layer->cell[i] + sigmoid(gates[i]) * tanh(gates[2 * n + i]);
        layer->state[i] = sigmoid(gates[3 * n + i]) * tanh(layer->cell[i]);
    }
    return layer->state;
}

const double *reference_forward(ReferenceBrain *b, const float *obs) {
    const ObsLayout *layout = &b->env_config->obs;
    double *x = doubles(b, layout->inputs);
    for (int i = 0; i < layout->inputs; i++)
        x[i] = obs_input(layout, obs, i) / (layout->bytes ? 255.0 : 1.0);
    if (b->options->cnn.kind) x = features(b, x);
    const BrainPart *first = b->layers[0].part, *whole = &b->options->whole;
    if (whole->kind == BRAIN_CONCATENATED && whole->normalize_input) first = whole;
    if (first->normalize_input) normalize(b, first, x);
    b->step++;
    for (ReferenceLayer *layer = b->layers; layer < b->layers + b->layer_count; layer++) {
        x = affine(b, &layer->input, x);
        if (layer->part->kind == BRAIN_CTRNN) x = step_ctrnn(b, layer, x);
        else if (layer->part->kind == BRAIN_LSTM) x = step_lstm(b, layer, x);
        else
            for (int i = 0; i < layer->size; i++) x[i] = activate(layer->part->activation, x[i]);
    }
    return x;
}
