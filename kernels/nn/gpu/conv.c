#include "kernels/nn/gpu/conv.h"

#include <stdio.h>

#include "kernels/device/backend.h"
#include "kernels/nn/gpu/maps.h"
#include "kernels/nn/gpu/plan_check.h"

// cuDNN's gradients of these shapes ask for a few MiB.
enum { MIN_WORKSPACE_BYTES = 16 << 20 };

void gpu_conv_plan(GpuConv *gpu_conv, int64_t row_bytes, int64_t rows, int64_t most_bytes,
                   bool tries_cudnn, Memory *memory) {
    const int64_t wanted = MAX(row_bytes * rows, tries_cudnn ? MIN_WORKSPACE_BYTES : 0);
    gpu_conv->workspace.bytes = MAX(MIN(wanted, most_bytes), row_bytes);
    MEMORY_ADD(memory, gpu_conv->workspace.start, gpu_conv->workspace.bytes);
    if (tries_cudnn) MEMORY_ADD(memory, gpu_conv->fingerprints, 2);
}

static Convolution piece_of(const ConvolutionStep *step, int64_t index) {
    const int64_t rows = step->convolution.rows / step->pieces;
    Convolution c = convolution_rows(&step->convolution, index * rows, rows);
    if (c.direction == CONV_WGRAD) c.w = numbers_at(c.w, index * convolution_weights(&c), true);
    return c;
}

static Convolution part_for_cudnn(const ConvolutionStep *step, Convolution c) {
    if (step->fused) return c;
    c.skip = c.biases = NULL;
    c.relu = false;
    return c;
}

static bool run_piece(const GpuConv *gpu_conv, const ConvolutionStep *step, Convolution c,
                      Queue *queue, Error *error) {
    const Convolution part = part_for_cudnn(step, c);
    queue->launches += !queue->recording;
    if (!cudnn_run(step->plan, &part, gpu_conv->workspace.start, error)) return false;
    if (c.biases && !step->fused)
        map_epilogue_launch(
            queue, grid_items((int64_t)c.rows * group_count(c.out), 1),
            &(Epilogue){c.y, c.y, c.skip, c.biases, c.out.channels / 8, c.relu, true, true});
    return true;
}

static void run_im2col(const GpuConv *gpu_conv, const ConvolutionStep *step, Convolution c,
                       Queue *queue) {
    if (c.direction == CONV_WGRAD) c.w = step->rest;
    im2col_convolve(&c, gpu_conv->blas, gpu_conv->workspace, queue);
}

void gpu_conv_run(const GpuConv *gpu_conv, const ConvolutionStep *step, Queue *queue) {
    for (int32_t i = 0; step->plan && i < step->pieces && queue_is_ok(queue); i++)
        run_piece(gpu_conv, step, piece_of(step, i), queue, &queue->error);
    const int32_t done = step_cudnn_rows(step);
    run_im2col(gpu_conv, step,
               convolution_rows(&step->convolution, done, step->convolution.rows - done), queue);
}

// Compares cuDNN with im2col on small integers, for which both must be exact in any order of
// summation. This also makes cuDNN load its kernels before any graph is recorded.
static bool check_plan(const GpuConv *gpu_conv, const ConvolutionStep *step, Queue *queue,
                       Error *why) {
    const Convolution c = part_for_cudnn(step, piece_of(step, 0));
    const int64_t x_count = c.rows * extent_size(c.in), y_count = c.rows * extent_size(c.out);
    const bool wgrad = c.direction == CONV_WGRAD;
    const int64_t terms = wgrad ? y_count / c.out.channels : convolution_fan_in(&c);
    PlanCheckArray arrays[] = {{c.y, y_count, wgrad ? terms : 1},
                               {c.x, x_count, 1},
                               {c.w, convolution_weights(&c), terms},
                               {c.skip, y_count, 1},
                               {c.biases, c.out.channels, 1}};
    for (int i = 0; i < COUNT_OF(arrays); i++)
        if (arrays[i].numbers) plan_check_fill(arrays[i], i, queue);
    const PlanCheckArray result = arrays[c.direction];

    uint64_t prints[2];
    queue_zero(queue, gpu_conv->fingerprints, sizeof prints);
    if (!run_piece(gpu_conv, step, c, queue, why)) return false;
    plan_check_fingerprint(gpu_conv->fingerprints, result.numbers, result.count, true, queue);
    run_im2col(gpu_conv, step, c, queue);
    plan_check_fingerprint(gpu_conv->fingerprints + 1, wgrad ? step->rest : result.numbers,
                           result.count, !wgrad, queue);
    if (!queue_download(queue, prints, gpu_conv->fingerprints, sizeof prints, why)) return false;
    return prints[0] == prints[1] || FAIL_RUNTIME(why, "cuDNN gave a wrong result in a trial");
}

static bool find_plan(const GpuConv *gpu_conv, ConvolutionStep *step, Queue *queue, Error *why) {
    for (int fused = step->convolution.biases != NULL; fused >= 0; fused--) {
        step->fused = fused;
        const Convolution part = part_for_cudnn(step, piece_of(step, 0));
        step->plan = cudnn_plan(gpu_conv->cudnn, &part, gpu_conv->workspace.bytes, why);
        if (step->plan && check_plan(gpu_conv, step, queue, why)) return true;
        cudnn_plan_close(step->plan);
        step->plan = NULL;
    }
    return false;
}

void gpu_conv_try(const GpuConv *gpu_conv, ConvolutionStep *step, const char *layer,
                  GpuConvTally *tally, Queue *queue) {
    Error why;
    tally->steps++;
    if (find_plan(gpu_conv, step, queue, &why)) {
        tally->planned++;
        tally->unfused += step->convolution.biases && !step->fused;
    } else if (!tally->why.kind) {
        tally->why = why;
        error_prefix(&tally->why, "%s", layer);
    }
}

void gpu_conv_describe(const GpuConvTally *t, const char *library, char *text, size_t size) {
    if (t->planned == 0) snprintf(text, size, "im2col (%.200s)", t->why.message);
    else if (t->planned < t->steps)
        snprintf(text, size, "%s, and im2col for %d of %d products (%.160s)", library,
                 t->steps - t->planned, t->steps, t->why.message);
    else snprintf(text, size, "%s%s", library, t->unfused ? ", with some biases added apart" : "");
}
