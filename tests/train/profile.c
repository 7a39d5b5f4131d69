#include "train/run/profile.h"
#include "kernels/device/graph.h"
#include "tests/support/harness.h"

static void two_phases(void *context, Queue *queue) {
    (void)context;
    queue_phase(queue, PHASE_SIMULATION);
    queue_phase(queue, PHASE_SIMULATION);
    queue_phase(queue, PHASE_INFERENCE);
}

TEST(totals_are_the_sums_of_the_marks_of_every_replay) {
    enum { REPEATS = 3, RUNS = 2, EACH = 2 * REPEATS + 2 };
    Queue *queue = t->queue;
    PhaseTimer *timer = test_buffer(t, NULL, sizeof *timer);
    queue_zero(queue, timer, sizeof *timer);
    queue_phase(queue, PHASE_IDLE);
    queue->timer = timer;
    Graph graph;
    graph_record(&graph, queue, REPEATS, two_phases, NULL);
    for (int run = 0; run < RUNS; run++) {
        queue_phase(queue, PHASE_LEARNING);
        graph_run(&graph, queue);
    }
    const PhaseTimer *seen = test_fetch(t, timer, sizeof *timer);
    graph_close(&graph, queue);
    queue->timer = NULL;

    CHECK(seen->count == (int64_t)RUNS * EACH);
    uint64_t sums[PHASES] = {0};
    for (int i = 0; i < seen->count; i++) {
        int place = i % EACH;
        CHECK(seen->marks[i].phase == (place == 0          ? PHASE_LEARNING
                                       : place == EACH - 1 ? PHASE_IDLE
                                       : place % 2         ? PHASE_SIMULATION
                                                           : PHASE_INFERENCE));
        if (i == 0) continue;
        CHECK(seen->marks[i].nanoseconds >= seen->marks[i - 1].nanoseconds);
        sums[seen->marks[i - 1].phase] +=
            seen->marks[i].nanoseconds - seen->marks[i - 1].nanoseconds;
    }
    CHECK(memcmp(sums, seen->totals, sizeof sums) == 0);
}

TEST(of_queues_that_overlap_the_busier_holds_the_bottleneck) {
    static PhaseTimer timers[QUEUE_TIMERS];
    const uint64_t second = 1000000000;
    uint64_t *learner = timers[0].totals, *actors = timers[1].totals;
    learner[PHASE_LEARNING] = 5 * second, learner[PHASE_WAITING] = 4 * second;
    learner[PHASE_IDLE] = second, actors[PHASE_IDLE] = 20 * second;
    actors[PHASE_DRAWING] = 4 * second, actors[PHASE_INFERENCE] = 3 * second;
    Profile profile = profile_summarise(timers, true);
    CHECK(profile.bottleneck == PHASE_DRAWING);
    CHECK_NEAR(profile.seconds, 10, 1e-9);
    CHECK_NEAR(profile.phases[PHASE_IDLE], 1, 1e-9);
    CHECK(profile_summarise(timers, false).bottleneck == PHASE_LEARNING);
    learner[PHASE_IDLE] = 6 * second;
    CHECK(profile_summarise(timers, true).bottleneck == PHASE_IDLE);
}
