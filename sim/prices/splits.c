// Prices are put in terms of the last bar's shares, so that a split is neither a gain nor a loss.
#include <math.h>
#include <stdlib.h>

#include "base/common.h"
#include "sim/prices/file.h"

// The usual ratio of new shares to old that a jump of close / next open stands for, or else 1.
// The tolerance grows with the ratio: 4% at 3 for 2, 7% at 2 for 1 and 17% at 5 for 1.
static double usual_ratio(double jump) {
    static const double ratios[] = {1.5, 2,  2.5, 3,  4,  5,  6,  7,   8,   10,  12,  15,  20,
                                    25,  30, 35,  40, 50, 60, 75, 100, 150, 200, 250, 500, 1000};
    double size = fabs(log(jump)), best = ratios[0];
    for (int i = 1; i < COUNT_OF(ratios) && size > log(best * ratios[i]) / 2; i++) best = ratios[i];
    return fabs(size - log(best)) > 0.1 * log(best) ? 1 : jump > 1 ? best : 1 / best;
}

// The sum of |log(close / next open)|, once each marked split, to this power, is taken out.
static double total_jump(const PriceFile *file, const Prices *prices, int power) {
    double total = 0;
    for (int64_t i = 1; i < prices->count; i++)
        total += fabs(log(prices->bars[i - 1].close / prices->bars[i].open /
                          (power ? pow(file->adjustments[i].split, power) : 1)));
    return total;
}

// FinRL adjusts the close alone, which moves it to one side of the bar.
static bool check_close(const PriceFile *file, const Prices *prices, Error *error) {
    int64_t below = 0;
    for (const Bar *bar = prices->bars; bar < prices->bars + prices->count; bar++)
        below += (bar->close < bar->low) - (bar->close > bar->high);
    if (llabs(below) <= 2 + prices->count / 10) return true;
    return FAIL_INPUT(error,
                      "%s: the close is %s in at least %lld of %lld bars, as if it were adjusted "
                      "for splits or dividends and the other prices were not; export all four "
                      "alike, leave the open, high and low out with %scolumns, or give "
                      "%ssplits=raw to trade them as written",
                      file->lines.name, below > 0 ? "below the low" : "above the high",
                      llabs(below), (long long)prices->count, file->format.prefix,
                      file->format.prefix);
}

static bool fail_jump(const PriceFile *file, double close, const Bar *after, double ratio,
                      Error *error) {
    return FAIL_INPUT(error,
                      "%s: at %s the price jumps from %.15g to %.15g, like a split of %g for %g; "
                      "give %ssplits=adjust if it is one, or %ssplits=marked if the price really "
                      "moved so",
                      file->lines.name, prices_time_text(after->time).text, close, after->open,
                      fmax(ratio, 1), fmax(1 / ratio, 1), file->format.prefix, file->format.prefix);
}

bool price_splits_apply(const PriceFile *file, Prices *prices, Error *error) {
    if (file->splits == SPLITS_RAW) return true;
    if (!check_close(file, prices, error)) return false;
    // Vendors mark 4 for 1 as 4 or as 0.25, and some mark it beside prices that are adjusted.
    int power = 0;
    double total = total_jump(file, prices, 0);
    for (int sign = 1; sign >= -1 && file->adjustments && price_has(file, ROLE_SPLIT); sign -= 2) {
        double other = total_jump(file, prices, sign);
        if (other < total) total = other, power = sign;
    }
    double factor = 1, shares = 1; // for a bar's prices, and for its volume
    Bar after = {0};               // as the file has it
    for (int64_t i = prices->count - 1; i >= 0; i--) {
        Bar *bar = &prices->bars[i], raw = *bar;
        double close = file->adjustments ? file->adjustments[i].close : 0;
        double ratio = after.open && power ? pow(file->adjustments[i + 1].split, power) : 1;
        if (after.open && close && ratio == 1) ratio = usual_ratio(factor * raw.close / close);
        if (after.open && !close && file->splits != SPLITS_MARKED) {
            double jump = raw.close / after.open / ratio, unmarked = usual_ratio(jump);
            // A price of a few ticks doubles and halves all the time.
            if (unmarked != 1 && fabs(log(jump)) * (double)(prices->count + 2) > 4 * total) {
                if (file->splits != SPLITS_ADJUST)
                    return fail_jump(file, raw.close, &after, unmarked, error);
                price_warn(prices, "a split of %g for %g is taken out at %s", fmax(unmarked, 1),
                           fmax(1 / unmarked, 1), prices_time_text(after.time).text);
                ratio *= unmarked;
            }
        }
        factor = close ? close / raw.close : factor / ratio;
        bar->volume *= shares *= ratio;
        for (PriceRole role = ROLE_OPEN; role <= ROLE_VOLUME; role++) {
            double *value = bar_value(bar, role);
            if (role < ROLE_VOLUME) *value = close && *value == raw.close ? close : *value * factor;
            if (!(*value <= LARGEST_NUMBER && (*value >= SMALLEST_PRICE || role == ROLE_VOLUME)))
                return FAIL_INPUT(error, "%s: adjusted for splits, the %s at %s is out of range",
                                  file->lines.name, prices_role_name(role),
                                  prices_time_text(bar->time).text);
        }
        after = raw;
    }
    return true;
}
