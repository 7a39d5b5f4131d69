#include "kernels/nn/old/boardnet.h"

#include "kernels/nn/conv/fold.h"
#include "kernels/nn/cpu/direct.h"
#include "kernels/nn/cpu/winograd.h"
#include "kernels/nn/gpu/maps.h"

void boardpass_load(const BoardPass *pass, const float *parameters, Queue *queue) {
    const Unit *last = boardnet_last(pass->net);
    for (const Unit *unit = pass->net->units; unit <= last; unit++) {
        const int32_t inputs = unit_fan_in(unit), outputs = unit->out.channels;
        BatchNormFolding folding = {numbers_at(pass->copy, unit->weights, pass->bf16),
                                    numbers_at(pass->copy, unit->biases, pass->bf16),
                                    parameters + unit->weights,
                                    unit_vectors(unit, parameters),
                                    inputs,
                                    pass->on_gpu ? inputs : outputs,
                                    !pass->on_gpu,
                                    pass->bf16,
                                    pass->bf16};
        if (pass->learns || unit == last) folding.vectors.scales = NULL;
        if (unit == last) folding.biases = pass->last_biases, folding.bf16_biases = false;
        weights_fold_launch(queue, grid_items((int64_t)inputs * outputs, 1), &folding);
        const UnitPass *own = &pass->units[unit - pass->net->units];
        for (int d = CONV_FORWARD; d <= CONV_DGRAD && own->transformed[d]; d++)
            winograd_load(&own->steps[d].convolution, own->transformed[d], queue);
    }
}

static void convert(void *to, const void *from, int64_t count, bool to_bf16, Queue *queue) {
    numbers_convert_launch(queue, grid_items(count / 8, 1), &(Conversion){to, from, to_bf16});
}

// The outputs stay in fp32.
static void multiply_last(const BoardPass *pass, const Convolution *c, Queue *queue) {
    blas_gemm_mixed(pass->gpu_conv.blas, queue,
                    &(MixedGemm){c->y, c->x, c->w, c->rows, c->out.channels, c->in.channels,
                                 .b_transposed = true, .bf16 = c->bf16});
    map_epilogue_launch(queue, grid_items((int64_t)c->rows * group_count(c->out), 1),
                        &(Epilogue){c->y, c->y, NULL, c->biases, .columns = group_count(c->out)});
}

static void convolve(const BoardPass *pass, int32_t index, ConvDirection direction, Queue *queue) {
    const ConvolutionStep *step = &pass->units[index].steps[direction];
    const Convolution *c = &step->convolution;
    const int32_t depth = index ? c->in.channels : pass->net->units->patch.channels;
    const float *transformed =
        direction == CONV_WGRAD ? NULL : pass->units[index].transformed[direction];
    if (transformed) winograd_convolve(c, transformed, pass->idle, queue);
    else if (!pass->on_gpu) cpu_convolve(&(CpuConvolution){*c, depth, pass->idle}, queue);
    else if (c->y == pass->outputs) multiply_last(pass, c, queue);
    else gpu_conv_run(&pass->gpu_conv, step, queue);
    if (step->plan && direction == CONV_WGRAD)
        convert(step->rest, c->w, convolution_weights(c), false, queue);
}

static void normalize(const BatchNorm *norm, bool backward, Queue *queue) {
    const int64_t bands = norm_bands(norm);
    const int32_t lanes = (int32_t)MIN(ROUND_UP(bands, 32), NORM_LANES);
    queue_launch(queue, backward ? &bn_partial_sums_backward_kernel : &bn_partial_sums_kernel,
                 grid_items(bands * norm->columns, 2 * NORM_BAND), norm);
    queue_launch(queue, backward ? &bn_finalize_backward_kernel : &bn_finalize_kernel,
                 grid_teams(8 * norm->columns, lanes, TEAM_SUM_SCRATCH, 2 * bands), norm);
    queue_launch(queue, backward ? &bn_apply_backward_kernel : &bn_apply_kernel,
                 grid_items(norm->pixels * norm->columns, 2), norm);
}

void boardpass_forward(const BoardPass *pass, Queue *queue) {
    for (int32_t i = 0; i < pass->net->depth; i++) {
        convolve(pass, i, CONV_FORWARD, queue);
        if (pass->learns && i < pass->net->depth - 1) normalize(&pass->units[i].norm, false, queue);
    }
}

void boardpass_backward(const BoardPass *pass, Queue *queue) {
    const Unit *units = pass->net->units, *last = boardnet_last(pass->net);
    sum_columns(
        &(ColumnSums){pass->gradient + last->biases, pass->grads, pass->rows, last->out.channels},
        queue);
    if (pass->bf16)
        convert(pass->bf16_grads, pass->grads, (int64_t)pass->rows * last->out.channels, true,
                queue);
    for (int32_t i = pass->net->depth - 1; i >= 0; i--) {
        if (units + i < last) {
            BatchNorm norm = pass->units[i].norm;
            const bool is_skipped = units + i + 2 < last && units[i + 2].residual;
            norm.skip = is_skipped ? pass->units[i + 2].norm.grads : NULL;
            normalize(&norm, true, queue);
        }
        convolve(pass, i, CONV_WGRAD, queue);
        if (i > 0) convolve(pass, i, CONV_DGRAD, queue);
    }
}
