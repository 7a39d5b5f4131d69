// Markets for tests, on bars that a test may change.
#ifndef TESTS_MARKETS_H
#define TESTS_MARKETS_H

#include "sim/market/history.h"
#include "tests/sims.h"

// A random walk, which lasts until the test ends.
Bar *test_bars(Test *t, int32_t count, uint64_t seed);
// One trader that plays a whole split, as in a trace. `options` is the inside of a YAML mapping.
// NULL, with t->error filled, if it cannot start.
TestSim *test_market(Test *t, Queue *queue, const char *options);
// The same on all of these bars, which go through a price file.
TestSim *test_market_on(Test *t, Queue *queue, const Bar *bars, int32_t count, const char *options);
// A host copy of the rows of the first `count` bars.
const MarketRow *test_market_rows(Test *t, const TestSim *s, int32_t count);

#endif
