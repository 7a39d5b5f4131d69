// Sorts the bars by time, unless the order of the rows shows that their dates were misread.
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "sim/prices/file.h"

#define YEAR INT64_C(31556952000)

static int64_t as_read(int64_t time) { return time; }

static int64_t with_day_as_month(int64_t time) {
    time_t seconds = time / 1000;
    struct tm date = {0};
    gmtime_r(&seconds, &date);
    int day = date.tm_mday;
    if (day > 12) return time;
    date.tm_mday = date.tm_mon + 1, date.tm_mon = day - 1;
    return time + 1000 * (int64_t)(timegm(&date) - seconds);
}

// The steps against the direction of most, and the bar that the first of them leads to.
typedef struct {
    int64_t count, first;
    bool newest_first;
} Reversals;

static Reversals count_reversals(const Prices *prices, int64_t (*read)(int64_t)) {
    Reversals falls = {0}, rises = {.newest_first = true};
    for (int64_t i = 1, before = read(prices->bars->time), time; i < prices->count; i++) {
        time = read(prices->bars[i].time);
        Reversals *steps = time < before ? &falls : &rises;
        if (time != before && steps->count++ == 0) steps->first = i;
        before = time;
    }
    return falls.count <= rises.count ? falls : rises;
}

static int compare_times(const void *a, const void *b) {
    int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;
    return (first > second) - (first < second);
}

// Items are no larger than a Bar, and start with their time.
static void sort(char *items, int64_t count, size_t size, Reversals reversals) {
    if (reversals.count > 0) qsort(items, (size_t)count, size, compare_times);
    if (reversals.count > 0 || !reversals.newest_first) return;
    for (char *a = items, *b = items + (count - 1) * size; a < b; a += size, b -= size) {
        Bar kept;
        memcpy(&kept, a, size), memcpy(a, b, size), memcpy(b, &kept, size);
    }
}

bool price_order_sort(PriceFile *file, Prices *prices, Error *error) {
    Reversals reversals = count_reversals(prices, as_read);
    const Bar *bars = prices->bars;
    prices->layout.order = reversals.count > 0      ? "out of order"
                           : reversals.newest_first ? "newest first"
                                                    : "oldest first";
    if (reversals.count > 0) {
        TimeText time = prices_time_text(bars[reversals.first].time);
        TimeText before = prices_time_text(bars[reversals.first - 1].time);
        // A spreadsheet that expects the other order swaps the two in every date that allows it.
        if (4 * count_reversals(prices, with_day_as_month).count < reversals.count)
            return FAIL_INPUT(
                error,
                "%s: the order of the rows contradicts their dates: %s follows %s, "
                "and it looks as if day and month were swapped up to the 12th; export "
                "the file again, and import its dates into a spreadsheet as text",
                file->lines.name, time.text, before.text);
        price_warn(prices, "its rows were sorted, as %s follows %s", time.text, before.text);
    }
    sort((char *)prices->bars, prices->count, sizeof(Bar), reversals);
    if (file->adjustments)
        sort((char *)file->adjustments, prices->count, sizeof(Adjustment), reversals);
    int64_t first = bars->time, last = bars[prices->count - 1].time;
    if (!file->short_years || (first > -71 * YEAR && last < (LAST_SHORT_YEAR + 2 - 1970) * YEAR &&
                               (reversals.count == 0 || last - first < 50 * YEAR)))
        return true;
    return FAIL_INPUT(error,
                      "%s: its years have two digits, and the order of the rows does not settle "
                      "their century; write them with four",
                      file->lines.name);
}
