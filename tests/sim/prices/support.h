// What the tests of price files share.
#ifndef TESTS_SIM_PRICES_SUPPORT_H
#define TESTS_SIM_PRICES_SUPPORT_H

#include "base/common.h"
#include "sim/prices/prices.h"
#include "tests/base/support.h"

static inline void release_prices(void *prices) { prices_release(prices); }

// Reads `text` as p.csv. The result lasts until the test ends, and is NULL with t->error.
static inline Prices *read_prices(Test *t, const char *text, PriceFormat format) {
    Prices *prices = test_allocate(t, sizeof *prices);
    if (!prices_read(prices, put_file(t, "p.csv", text, strlen(text)), format, &t->error))
        return NULL;
    test_defer(t, release_prices, prices);
    return prices;
}

#define NO_OPTIONS ((PriceFormat){0})

#endif
