// A wait between streams that is missing changes the result.
#include "tests/emulator/checks/child.h"
#include "tests/emulator/checks/probe.h"

static void check_relay(Test *t, bool second_follows, bool first_follows) {
    Device device;
    Queue queue;
    CHECK_OK(device_open(&device, "cuda", 0, &t->error) && queue_open(&queue, &device, &t->error));
    int right = probe_relay(&queue, second_follows, first_follows);
    CHECK_THAT(right == RELAY_ROUNDS, "only %d rounds are right", right);
}

TEST(either_missing_wait_spoils_a_relay) {
    const char *orders[] = {"shuffled", "reverse"};
    for (int i = 0; i < 2; i++) {
        CHECK_PASSES(SET("EAGER", "0"), SET("ORDER", orders[i]), check_relay(t, true, true));
        CHECK_CAUGHT("rounds are right", SET("EAGER", "0"), SET("ORDER", orders[i]),
                     check_relay(t, false, true));
        CHECK_CAUGHT("rounds are right", SET("EAGER", "0"), SET("ORDER", orders[i]),
                     check_relay(t, true, false));
    }
}

TEST(eager_streams_run_in_the_order_of_the_calls) {
    CHECK_PASSES(SET("EAGER", "1"), check_relay(t, false, false));
}

static void check_held_back(Test *t) {
    int32_t *counter = probe_pinned_memory(sizeof *counter);
    cudaStream_t first, second;
    cudaEvent_t event;
    CHECK(!cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking));
    CHECK(!cudaStreamCreateWithPriority(&second, cudaStreamNonBlocking, -1));
    CHECK(!cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    CHECK(!probe_launch(second, add_n, 1, 1, 0, (Probe){counter, NULL, 1}));
    CHECK(!cudaEventRecord(event, second) && !cudaStreamWaitEvent(first, event, 0));
    CHECK(!probe_launch(second, add_n, 1, 1, 0, (Probe){counter, NULL, 10}));
    CHECK(!cudaEventRecord(event, second) && !cudaStreamSynchronize(first) && *counter == 1);
}

TEST(another_stream_runs_only_as_far_as_it_is_awaited) {
    CHECK_PASSES(SET("EAGER", "0"), check_held_back(t));
}
