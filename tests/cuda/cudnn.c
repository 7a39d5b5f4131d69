// The real cuDNN needs no driver to check descriptors, rank its engines and make plans for a GPU
// that is only described to it.
#include "kernels/nn/old/boardnet.h"
#include "kernels/nn/old/trunk.h"
#include "tests/support/harness.h"

static const char h100[] =
    "{\"deviceVer\": 900, \"deviceName\": \"NVIDIA H100 80GB HBM3\", \"multiProcessorCount\": 132,"
    "\"warpSize\": 32, \"maxSharedMemoryPerBlock\": 49152, \"maxSharedMemoryPerBlockOptin\": "
    "232448,"
    "\"reservedSharedMemoryPerBlock\": 1024, \"maxRegistersPerSM\": 65536, \"regsPerBlock\": 65536,"
    "\"maxCtasPerSM\": 32, \"maxThreadsPerBlock\": 1024, \"maxThreadsPerSM\": 2048,"
    "\"maxGridSize\": [2147483647, 65535, 65535], \"maxBlockSize\": [1024, 1024, 64],"
    "\"smClockRateKHz\": 1980000, \"memClockRateKHz\": 2619000, \"l2CacheSize\": 52428800,"
    "\"totalGlobalMem\": 85000000000, \"supportCoopLaunch\": 1, \"pciDeviceId\": 0,"
    "\"isTccDriver\": 0, \"cudaDeviceId\": 0, \"driverVer\": 13000}";

static void close_cudnn(void *cudnn) { cudnn_close(cudnn); }

static bool can_plan(Test *t, const Cudnn *cudnn, const Convolution *c, int64_t workspace_bytes) {
    CudnnPlan *plan = cudnn_plan(cudnn, c, workspace_bytes, &t->error);
    cudnn_plan_close(plan);
    return plan != NULL;
}

static void check_trunk(Test *t, const Cudnn *cudnn, TrunkKind kind, Extent image, int32_t rows) {
    const Device device = {.is_gpu = true, .capability = 90, .processors = 132};
    Trunk trunk;
    TrunkPass *pass = test_allocate(t, sizeof *pass);
    Memory *memory = test_allocate(t, sizeof *memory);
    CHECK_OK(trunk_lay_out(&trunk, kind, image.height, image.width, image.channels, 256,
                           &(int64_t){0}, &t->error));
    trunk_plan(pass, &trunk, rows, true, &device, true, memory);
    // A plan asks only which arrays there are.
    for (int i = 0; i < memory->count; i++) *(void **)memory->buffers[i].slot = memory;
    gpu_trunk_connect(pass);
    for (int32_t i = 0; i < trunk.depth - 1; i++)
        for (ConvDirection d = CONV_FORWARD; d <= CONV_WGRAD; d++) {
            Convolution c = pass->gpu.layers[i].steps[d].convolution;
            c.rows /= pass->gpu.layers[i].pieces;
            CHECK_THAT(can_plan(t, cudnn, &c, pass->gpu.gpu_conv.workspace.bytes),
                       "%s, direction %d, %d rows: %s", trunk.layers[i].name, d, rows,
                       t->error.message);
        }
}

static void check_board(Test *t, const Cudnn *cudnn, Extent board, int32_t blocks, int32_t channels,
                        int32_t rows, bool learns) {
    const Device device = {.is_gpu = true, .capability = 90, .processors = 132};
    BoardNet *net = test_allocate(t, sizeof *net);
    BoardPass *pass = test_allocate(t, sizeof *pass);
    Memory *memory = test_allocate(t, sizeof *memory);
    boardnet_lay_out(net, board, 7, blocks, channels);
    *pass = (BoardPass){net, rows, learns, true, .parameters = (float *)net, (float *)net};
    boardpass_plan(pass, &device, memory);
    for (int i = 0; i < memory->count; i++) *(void **)memory->buffers[i].slot = memory;
    boardpass_connect(pass);
    for (int32_t i = 0; !net->units[i].dense; i++)
        for (ConvDirection d = CONV_FORWARD; d <= (learns ? CONV_WGRAD : 0); d++)
            CHECK_THAT(can_plan(t, cudnn, &pass->units[i].steps[d].convolution,
                                pass->gpu_conv.workspace.bytes),
                       "%s, direction %d, %d rows: %s", net->units[i].name, d, rows,
                       t->error.message);
}

TEST(without_a_gpu_it_fails_to_start_and_says_so) {
    SKIP_UNLESS(device_count_gpus(&t->error) == 0);
    CHECK(!cudnn_open(t->queue, (char[32]){0}, &t->error));
    SKIP_UNLESS(t->error.kind != ERROR_INPUT);
    CHECK_THAT(strstr(t->error.message, "cuDNN did not start: CUDNN_STATUS_"), "%s",
               t->error.message);
}

TEST(an_h100_has_a_fused_deterministic_engine_for_every_layer) {
    const Cudnn *cudnn = cudnn_open_absent(h100, &t->error);
    SKIP_UNLESS(cudnn || t->error.kind != ERROR_INPUT);
    CHECK_OK(cudnn);
    test_defer(t, close_cudnn, (void *)cudnn);
    const int32_t rows[] = {1, 24, 256, 4096, 16384, 65536};
    for (int i = 0; i < COUNT_OF(rows); i++) {
        check_trunk(t, cudnn, TRUNK_NATURE, (Extent){84, 84, 4}, rows[i]);
        check_trunk(t, cudnn, TRUNK_NATURE, (Extent){210, 160, 3}, rows[i]);
        check_trunk(t, cudnn, TRUNK_IMPALA, (Extent){64, 64, 3}, rows[i]);
    }
    for (int learns = 0; learns < 2; learns++) {
        check_board(t, cudnn, (Extent){8, 8, 1}, 1, 128, learns ? 2048 : 4096, learns);
        check_board(t, cudnn, (Extent){6, 7, 1}, 1, 32, 256, learns);
        check_board(t, cudnn, (Extent){6, 6, 1}, 0, 512, learns ? 64 : 100, learns);
    }

    // It does look at the shapes, and takes TensorFlow's uneven padding.
    Convolution c = {CONV_FORWARD, 32, {18, 24, 16}, {9, 12, 32}, .window = {3, 3, 2, 0, 0}};
    CHECK_OK(can_plan(t, cudnn, &c, 1 << 26));
    c.out.height = 5;
    CHECK(!can_plan(t, cudnn, &c, 1 << 26) && strstr(t->error.message, "BAD_PARAM"));
}
