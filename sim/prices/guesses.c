// Columns that no name settles are tested by what holds of any market.
#include <math.h>

#include "base/common.h"
#include "sim/prices/file.h"

enum { PRICES = 4 };

// Where open, high, low and close stand: as most have them, as Coinbase, and as Bitfinex or KuCoin.
static const int orders[][PRICES] = {{0, 1, 2, 3}, {2, 1, 0, 3}, {0, 2, 3, 1}};

static Bar arranged(Bar bar, const int *order) {
    Bar result = bar;
    for (int i = 0; i < PRICES; i++)
        *bar_value(&result, ROLE_OPEN + i) = *bar_value(&bar, ROLE_OPEN + order[i]);
    return result;
}

// The high and the low enclose the other two, in all but a few bars.
static bool arrange_prices(PriceLayout *layout, Prices *prices) {
    const int *best = orders[0];
    int64_t most = 0;
    for (int k = 0; k < COUNT_OF(orders) && most < prices->count; k++) {
        int64_t consistent = 0;
        for (int64_t i = 0; i < prices->count; i++) {
            Bar bar = arranged(prices->bars[i], orders[k]);
            consistent += bar_is_consistent(&bar);
        }
        if (consistent > most) most = consistent, best = orders[k];
    }
    for (int64_t i = 0; i < prices->count; i++) prices->bars[i] = arranged(prices->bars[i], best);
    int first = layout->columns[ROLE_OPEN].number;
    for (int i = 0; i < PRICES; i++) layout->columns[ROLE_OPEN + i].number = first + best[i];
    return 10 * most >= 9 * prices->count;
}

// A bar opens near the last close. With the two exchanged, an agent would see the future.
static bool opens_follow_closes(const Prices *prices) {
    int64_t against = 0;
    for (const Bar *bar = prices->bars + 1; bar < prices->bars + prices->count; bar++) {
        double as_read = fabs(bar->open - bar[-1].close),
               exchanged = fabs(bar->close - bar[-1].open);
        against += (exchanged < as_read) - (as_read < exchanged);
    }
    return against <= 2 * sqrt((double)prices->count); // more than chance would give
}

// An adjusted close or a mean price keeps step with the close, as no volume does.
static bool volume_is_a_price(const Prices *prices) {
    int64_t in_step = 0, changes = 0;
    for (const Bar *bar = prices->bars + 1; bar < prices->bars + prices->count; bar++) {
        if (bar->volume == bar[-1].volume) continue;
        changes++;
        double expected = bar[-1].volume * bar->close / bar[-1].close;
        in_step += fabs(bar->volume - expected) <= 1e-3 * expected ||
                   (bar->low <= bar->volume && bar->volume <= bar->high);
    }
    return changes > 0 && 10 * in_step >= 9 * changes;
}

static bool check_prices(PriceFile *file, Prices *prices, Error *error) {
    const PriceColumn *columns = file->layout->columns;
    int first = columns[ROLE_OPEN].number, volume = columns[ROLE_VOLUME].number;
    if (!arrange_prices(file->layout, prices))
        error_set(error, ERROR_INPUT,
                  "it has no header, and columns %d to %d are not an open, a high, a low and a "
                  "close in any usual order",
                  first, first + PRICES - 1);
    else if (!opens_follow_closes(prices))
        error_set(
            error, ERROR_INPUT,
            "it has no header, and column %d moves like the close and column %d like the open",
            columns[ROLE_OPEN].number, columns[ROLE_CLOSE].number);
    else if (volume > 0 && file->first.filled > volume && !columns[ROLE_QUOTE_VOLUME].number &&
             volume_is_a_price(prices))
        error_set(error, ERROR_INPUT,
                  "it has no header, and column %d moves like a price and not like the volume",
                  volume);
    else return true;
    return price_fail_columns(file, error);
}

static bool is_worth(const Bar *bar, double units, double money) {
    return money >= 0.9 * units * bar->low && money <= 1.1 * units * bar->high;
}

// Of two volumes, that in currency is the other times the price, whatever their headings say.
static bool check_volumes(PriceFile *file, Prices *prices, Error *error) {
    PriceColumn *volume = &file->layout->columns[ROLE_VOLUME], *quote = volume + 1;
    int64_t traded = 0, as_read = 0, exchanged = 0;
    for (const Bar *bar = prices->bars; bar < prices->bars + prices->count; bar++) {
        if (bar->volume == 0 || bar->quote_volume == 0) continue;
        traded++;
        as_read += is_worth(bar, bar->volume, bar->quote_volume);
        exchanged += is_worth(bar, bar->quote_volume, bar->volume);
    }
    bool unrelated = 2 * MAX(as_read, exchanged) < traded;
    if (unrelated && file->volumes_tied) {
        error_set(error, ERROR_INPUT, "both column %d (%s) and column %d (%s) could be the volume",
                  volume->number, volume->heading, quote->number, quote->heading);
        return price_fail_columns(file, error);
    }
    if (unrelated || traded == 0) {
        *quote = (PriceColumn){0};
    } else if (exchanged > as_read) {
        PriceColumn column = *volume;
        *volume = *quote, *quote = column;
        for (Bar *bar = prices->bars; bar < prices->bars + prices->count; bar++) {
            double money = bar->volume;
            bar->volume = bar->quote_volume, bar->quote_volume = money;
        }
    }
    return true;
}

bool price_guesses_check(PriceFile *file, Prices *prices, Error *error) {
    return (!file->prices_guessed || check_prices(file, prices, error)) &&
           (!file->volumes_guessed || check_volumes(file, prices, error));
}
