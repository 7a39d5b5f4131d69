// Reads a price file or a run's copy of one, or generates a synthetic series.
#include "sim/envs/market/history.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/file.h"
#include "hotloop/random.h"

static const char history_format[16] = "hotloop bars 1\n";

_Static_assert(sizeof(Bar) == 56, "run folders hold bars as they are");

static History *allocate(int64_t count, Error *error) {
    History *history = malloc(history_bytes(count));
    if (!history) {
        error_set(error, ERROR_INPUT, "not enough memory for %lld bars", (long long)count);
        return NULL;
    }
    *history = (History){.count = count};
    memcpy(history->format, history_format, sizeof history_format);
    return history;
}

static uint64_t checksum(const History *history) {
    return crc32_z(0, (const Bytef *)history->bars, (size_t)history->count * sizeof(Bar));
}

static History *read_copy(const char *path, Error *error) {
    size_t size;
    History *history = (History *)file_read(path, history_bytes(INT32_MAX), &size, error);
    if (history && size >= sizeof *history &&
        memcmp(history->format, history_format, sizeof history_format) == 0 &&
        history->count == (int64_t)((size - sizeof *history) / sizeof(Bar)) &&
        size == history_bytes(history->count) && history->checksum == checksum(history))
        return history;
    if (history) error_set(error, ERROR_INPUT, "%s has changed since a run saved it", path);
    free(history);
    error_prefix(error,
                 "a run's copy of its prices is lost, so restore it or give csv the original");
    return NULL;
}

History *history_read(const char *path, PriceFormat format, Error *warning, Error *error) {
    if (path_ends_with(path, strchr(HISTORY_FILE, '.'))) return read_copy(path, error);
    Prices prices = {0};
    History *history =
        prices_read(&prices, path, format, error) ? allocate(prices.count, error) : NULL;
    if (history) {
        memcpy(history->bars, prices.bars, (size_t)prices.count * sizeof(Bar));
        history->checksum = checksum(history);
        if (prices.warning.kind != ERROR_NONE) *warning = prices.warning;
    }
    prices_release(&prices);
    return history;
}

// In the log of the price: a bar's standard deviation, that of the jump from a close to the next
// open, and the amplitude of the planted cycle.
#define VOLATILITY 0.004f
#define JUMP 0.0004f
#define AMPLITUDE 0.03f

enum { CYCLE_BARS = 48, HOUR = 3600000 };
#define START_OF_2020 INT64_C(1577836800000)

static float cycle(int64_t bar) {
    return AMPLITUDE * hl_sin(2.0f * HL_PI * (float)(bar % CYCLE_BARS) / CYCLE_BARS);
}

// It uses hotloop's own functions, so a seed gives the same series on every machine.
History *history_invent(MarketSeries series, int64_t count, uint64_t seed, Error *error) {
    History *history = allocate(count, error);
    double close = 100;
    for (int64_t i = 0; history && i < count; i++) {
        HlRng rng = hl_rng(seed, UINT8_MAX, 0, (uint64_t)i);
        float jump, move, up, down;
        hl_rng_normals(&rng, &jump, &move);
        hl_rng_normals(&rng, &up, &down);
        float drift = series == SERIES_WALK ? 0.0f : cycle(i + 1) - cycle(i);
        double open = close * hl_exp(JUMP * jump);
        double volume = 1000.0 * hl_exp(0.5f * hl_rng_normal(&rng));
        close = open * hl_exp(VOLATILITY * move + drift);
        history->bars[i] = (Bar){START_OF_2020 + i * HOUR,
                                 open,
                                 fmax(open, close) * hl_exp(VOLATILITY / 2 * fabsf(up)),
                                 fmin(open, close) / hl_exp(VOLATILITY / 2 * fabsf(down)),
                                 close,
                                 volume,
                                 volume * close};
    }
    return history;
}
