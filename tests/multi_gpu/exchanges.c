#include <stdlib.h>

#include "multi_gpu/nccl.h"
#include "tests/support/harness.h"

// More than one piece for any transport, and no round number.
enum { BYTES = 300007 };

static uint8_t byte_of(int rank, size_t i) {
    return (uint8_t)(i * 31 + i / 256 + 101 * (size_t)rank);
}

TEST(collectives_are_exact) {
    SKIP_UNLESS(t->ranks);
    CHECK_OK(ranks_check(t->ranks, t->queue->device, &t->error));
}

TEST(bytes_reach_the_right_rank) {
    SKIP_UNLESS(t->ranks);
    Rank rank = ranks_place(t->ranks);
    size_t held = (size_t)BYTES * (rank.index == 0 ? rank_count(rank) : 1);
    uint8_t *data = test_allocate(t, held);
    for (size_t i = 0; i < BYTES; i++) data[i] = byte_of(rank.index, i);

    CHECK_OK(ranks_collect(t->ranks, data, BYTES, "collecting", &t->error));
    for (size_t i = 0; i < held; i++)
        CHECK(data[i] == byte_of(rank.index + (int)(i / BYTES), i % BYTES));
    CHECK_OK(ranks_broadcast(t->ranks, data, BYTES, "sharing", &t->error));
    for (size_t i = 0; i < BYTES; i++) CHECK(data[i] == byte_of(0, i));
    CHECK_OK(ranks_scatter(t->ranks, data, BYTES, "dealing", &t->error));
    for (size_t i = 0; i < BYTES; i++) CHECK(data[i] == byte_of(rank.index, i));
}

TEST(ranks_max_gives_the_greatest_of_the_ranks_that_take_part) {
    SKIP_UNLESS(t->ranks);
    Rank rank = ranks_place(t->ranks);
    for (int count = rank_count(rank); count > 0; count--) {
        int64_t votes[RANK_MAX_VALUES] = {rank.index, -5 - rank.index};
        CHECK_OK(ranks_shrink(t->ranks, count, &t->error));
        bool ok = rank.index >= count || ranks_max(t->ranks, votes, "voting", &t->error);
        CHECK_OK(ranks_expand(t->ranks, ok, &t->error));
        CHECK(rank.index >= count || (votes[0] == count - 1 && votes[1] == -5));
    }
}

// NCCL reads its variables once it is loaded, so they are set first, even if it then is missing.
TEST(sums_in_the_switch_are_off_unless_the_user_asks) {
    SKIP_UNLESS(!t->queue->device->is_gpu);
    const char *const name = "NCCL_NVLS_ENABLE";
    Nccl nccl = {0};
    setenv(name, "1", true);
    nccl_load(&nccl, &t->error);
    CHECK(strcmp(getenv(name), "1") == 0);
    unsetenv(name);
    nccl_load(&nccl, &t->error);
    CHECK(getenv(name) && strcmp(getenv(name), "0") == 0);
}
