// Planted faults of synchronisation are caught, and their correct variants pass.
#include "tests/emulator/checks/child.h"
#include "tests/emulator/checks/probe.h"

enum { LANES = 128 };

static const int32_t *run(Test *t, ProbeKernel *kernel, bool planted) {
    Probe probe = {test_buffer(t, NULL, LANES * sizeof(int32_t)), NULL, planted};
    t->failed |= probe_launch(t->queue->stream, kernel, 1, LANES, 16 * LANES, probe) != cudaSuccess;
    return test_fetch(t, probe.out, LANES * sizeof(int32_t));
}

static int count_wrong(const int32_t *numbers) {
    int wrong = 0;
    for (int i = 0; i < LANES; i++) wrong += numbers[i] != i;
    return wrong;
}

// The correct variant runs first, so shared memory that kept its contents would hide the race.
static void check_race(Test *t, ProbeKernel *kernel) {
    CHECK(count_wrong(run(t, kernel, false)) == 0);
    CHECK(count_wrong(run(t, kernel, true)) > 0);
}

static void check_fault(Test *t, ProbeKernel *kernel, const char *report) {
    CHECK_PASSES(run(t, kernel, false));
    CHECK_CAUGHT(report, run(t, kernel, true));
}

TEST(a_missing_barrier_shows) { check_race(t, pass_across_warps); }
TEST(a_missing_syncwarp_shows) { check_race(t, pass_within_warp); }
TEST(a_missing_syncwarp_before_ldmatrix_shows) { check_race(t, pass_to_ldmatrix); }
TEST(a_missing_syncwarp_after_stmatrix_shows) { check_race(t, pass_from_stmatrix); }

TEST(a_barrier_needs_every_thread) { check_fault(t, barrier_after_exit, "divergent barrier"); }
TEST(a_team_meets_at_one_barrier) { check_fault(t, barrier_in_branches, "divergent barrier"); }
TEST(a_deadlock_is_reported) { check_fault(t, shuffle_against_barrier, "deadlock: lane"); }
TEST(a_spin_is_reported) { check_fault(t, spin_on_flag, "spins on an atomic"); }
TEST(a_shuffle_needs_its_source) { check_fault(t, shuffle_after_exit, "takes no part"); }
TEST(a_lane_must_be_in_its_mask) { check_fault(t, shuffle_outside_mask, "not in its own mask"); }
TEST(mma_needs_every_lane) { check_fault(t, mma_after_exit, "for lane 31"); }
TEST(mma_needs_the_lanes_at_one_place) { check_fault(t, mma_in_branches, "deadlock: lane"); }

TEST(a_report_names_the_kernel_and_the_line) {
    CHECK_CAUGHT("in barrier_in_branches, block (0, 0, 0)", run(t, barrier_in_branches, true));
    CHECK_CAUGHT("hl_sync (tests/emulator/checks/planted.cu:", run(t, barrier_in_branches, true));
}
