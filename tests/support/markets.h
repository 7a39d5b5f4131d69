// Markets for tests, on bars that a test may change.
#ifndef TESTS_SUPPORT_MARKETS_H
#define TESTS_SUPPORT_MARKETS_H

#include "sim/envs/market/history.h"
#include "tests/support/vec_envs.h"

// A random walk, which lasts until the test ends.
Bar *test_bars(Test *t, int32_t count, uint64_t seed);
// One trader that plays a whole split, as in a trace. `options` is the inside of a YAML mapping.
// NULL, with t->error filled, if it cannot start.
TestVecEnv *test_market(Test *t, Queue *queue, const char *options);
// The same on all of these bars, which go through a price file.
TestVecEnv *test_market_on(Test *t, Queue *queue, const Bar *bars, int32_t count,
                           const char *options);
// A host copy of the rows of the first `count` bars.
const MarketRow *test_market_rows(Test *t, const TestVecEnv *s, int32_t count);

#endif
