// The bars that a market trades, in the form in which a run folder keeps them.
#ifndef SIM_ENVS_MARKET_HISTORY_H
#define SIM_ENVS_MARKET_HISTORY_H

#include "sim/envs/market/state.h"

#define HISTORY_FILE "prices.bars"

// One allocation, which is also the file. Released runs hold it, so its layout is fixed.
typedef struct {
    char format[16];
    int64_t count;
    uint64_t checksum; // CRC-32 of the bars
    Bar bars[];
} History;

static inline size_t history_bytes(int64_t count) {
    return sizeof(History) + (size_t)count * sizeof(Bar);
}

// Both give NULL on failure, and the caller frees the result.
// `path` is a price file or a run's copy of one. `warning` is set only if there is one.
History *history_read(const char *path, PriceFormat format, Error *warning, Error *error);
// Hourly bars from the start of 2020. A longer series begins with a shorter one.
History *history_invent(MarketSeries series, int64_t count, uint64_t seed, Error *error);

#endif
