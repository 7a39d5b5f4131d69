// The real cuDNN needs no driver to check descriptors, rank its engines and make plans for a GPU
// that is only described to it.
#include "kernels/nn/conv/layerwise.h"
#include "tests/support/nets.h"
#include "train/alphazero/network.h"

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

static void release(void *memory) { memory_release(memory); }

static Memory *new_plan(Test *t) {
    Memory *memory = test_allocate(t, sizeof *memory);
    test_defer(t, release, memory);
    return memory;
}

static void check_net(Test *t, const Cudnn *cudnn, const Net *net, int32_t rows, bool training) {
    static const Device device = {.is_gpu = true, .capability = 90, .processors = 132};
    NetPass *pass = test_allocate(t, sizeof *pass);
    Memory *memory = new_plan(t);
    pass_plan(pass, net, (PassShape){1, rows, 1, training, .bf16 = true}, &device, memory);
    // A plan asks only which arrays there are.
    for (int i = 0; i < memory->count; i++) *(void **)memory->buffers[i]->slot = memory;
    pass->parameters = pass->gradient = (float *)memory;
    Step *stack = &pass->steps[net->op_count - 1];
    layerwise_connect(stack);
    const Layerwise *w = stack->state;
    for (int32_t i = 0; !w->stack.blocks[i].dense; i++)
        for (ConvDirection d = CONV_FORWARD; d <= (training ? CONV_WGRAD : 0); d++) {
            Convolution c = w->own[i].steps[d].convolution;
            c.rows /= w->own[i].steps[d].pieces;
            CHECK_THAT(can_plan(t, cudnn, &c, w->conv.workspace.bytes),
                       "%s, direction %d, %d rows: %s", w->stack.blocks[i].name, d, rows,
                       t->error.message);
        }
}

static void check_trunk(Test *t, const Cudnn *cudnn, TrunkKind kind, Extent image, int32_t rows) {
    const Net *net = test_trunk(t, kind, image, 256);
    CHECK_OK(net);
    check_net(t, cudnn, net, rows, true);
}

static void check_board(Test *t, const Cudnn *cudnn, Extent board, int32_t blocks, int32_t channels,
                        int32_t rows, bool training) {
    AlphaZeroOptions options = {.num_blocks = blocks, .num_channels = channels};
    CHECK_OK(network_build(&options, board, 7, new_plan(t), &t->error));
    check_net(t, cudnn, &options.net, rows, training);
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
