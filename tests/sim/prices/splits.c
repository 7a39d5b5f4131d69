// A seeded series is split, written as vendors write it, and must come back as it was.
#include "tests/sim/prices/support.h"

enum { DAYS = 60, SEEDS = 40 };

typedef enum {
    NO_COLUMN,
    ADJUSTED_CLOSE,
    NEW_FOR_OLD,
    OLD_FOR_NEW,
    WITH_COLON,
    ALREADY_ADJUSTED,
    VENDORS
} Vendor;

typedef struct {
    Bar bars[DAYS];        // in the last day's shares
    int ratios[DAYS][2];   // new shares for old ones, before each day's open
    char text[DAYS * 200]; // newest first for odd seeds
} Stock;

static Stock *write_stock(Test *t, int seed, Vendor vendor) {
    static const int ratios[][2] = {{2, 1}, {3, 2}, {4, 1}, {20, 1}, {1, 2}, {1, 10}, {1, 75}};
    static const char *const headings[] = {
        "Note", "Adj Close", "split_coefficient", "AdjustmentFactor", "Split", "Stock Splits"};
    Stock *s = test_allocate(t, sizeof *s);
    HlRng rng = hl_rng((uint64_t)seed, 0, 0, 0);
    double close = 50, shares[DAYS];
    for (int i = 0; i < DAYS; i++) {
        double open = close * (0.99 + 0.02 * hl_rng_unit(&rng));
        close = open * (0.97 + 0.06 * hl_rng_unit(&rng));
        s->bars[i] = (Bar){.time = 86400000LL * (19000 + i),
                           .open = open,
                           .high = 1.01 * fmax(open, close),
                           .low = fmin(open, close),
                           .close = close,
                           .volume = 1000 + hl_rng_below(&rng, 1000)};
        const int *ratio = ratios[hl_rng_below(&rng, COUNT_OF(ratios))];
        for (int k = 0; k < 2; k++) s->ratios[i][k] = i == 20 || i == 45 ? ratio[k] : 1;
    }
    shares[DAYS - 1] = 1;
    for (int i = DAYS - 1; i > 0; i--)
        shares[i - 1] = shares[i] * s->ratios[i][0] / s->ratios[i][1];
    char *end = s->text + sprintf(s->text, "Date,Open,High,Low,Close,Volume,%s", headings[vendor]);
    for (int row = 0; row < DAYS; row++) {
        int i = seed % 2 ? DAYS - 1 - row : row;
        const Bar *b = &s->bars[i];
        double n = vendor == ALREADY_ADJUSTED ? 1 : shares[i];
        double ratio = (double)s->ratios[i][0] / s->ratios[i][1];
        end += sprintf(end, "\n%s,%.15g,%.15g,%.15g,%.15g,%.15g,", prices_time_text(b->time).text,
                       n * b->open, n * b->high, n * b->low, n * b->close, b->volume / n);
        double values[] = {0, b->close, ratio, 1 / ratio, 0, ratio == 1 ? 0 : ratio};
        if (vendor != WITH_COLON) end += sprintf(end, "%.15g", values[vendor]);
        else if (ratio != 1) end += sprintf(end, "%d:%d", s->ratios[i][0], s->ratios[i][1]);
    }
    return s;
}

static void check_stock(Test *t, int seed, Vendor vendor) {
    const Stock *s = write_stock(t, seed, vendor);
    PriceFormat format = {.splits = vendor == NO_COLUMN ? "adjust" : NULL};
    const Prices *prices = read_prices(t, s->text, format);
    CHECK_OK(prices);
    CHECK(prices->count == DAYS && (prices->warning.kind != ERROR_NONE) == (vendor == NO_COLUMN));
    for (int i = 0; i < DAYS; i++) {
        const Bar *read = &prices->bars[i], *b = &s->bars[i];
        double error = fabs(read->open / b->open - 1) + fabs(read->high / b->high - 1) +
                       fabs(read->low / b->low - 1) + fabs(read->close / b->close - 1) +
                       fabs(read->volume / b->volume - 1) +
                       fabs(read->quote_volume / (b->volume * b->close) - 1);
        CHECK_THAT(error <= 1e-12, "seed %d, vendor %d, bar %d: %g", seed, vendor, i, error);
    }
}

TEST(splits_are_taken_out) {
    for (int seed = 0; seed < SEEDS; seed++) check_stock(t, seed, seed / 2 % VENDORS);
}

TEST(an_unmarked_split_is_refused) {
    for (int seed = 0; seed < SEEDS; seed++) {
        const Stock *s = write_stock(t, seed, NO_COLUMN);
        CHECK_REFUSED(read_prices(t, s->text, NO_OPTIONS),
                      "at 2022-02-22T00:00:00Z the price jumps");
        CHECK(strstr(t->error.message, "splits=adjust"));
    }
}

#define BEFORE "2024-01-01,80\n2024-01-02,81\n2024-01-03,80\n"
#define HALVED "date,close\n" BEFORE "2024-01-04,40\n"

TEST(the_first_close_by_file_and_option) {
    static const struct {
        const char *text, *splits;
        double close;
    } cases[] = {
        {HALVED, "adjust", 40},
        {HALVED, "marked", 80},
        {"date,close\n" BEFORE "2024-01-04,47\n", NULL, 80}, // no split's ratio
        {"date,close\n2024-01-01,.01\n2024-01-02,.02\n2024-01-03,.01\n2024-01-04,.02\n", NULL, .01},
        {"date,close,adj close\n2024-01-01,80,76\n2024-01-02,81,81\n", NULL, 76}, // a dividend
        {"date,close,adj close\n2024-01-01,80,76\n2024-01-02,81,81\n", "raw", 80},
        {"date,close,adj close\n2024-01-01,80,\n2024-01-02,80,60\n", NULL, 60},
        {"date,close,adj close\n2024-01-01,80,80\n2024-01-02,80,80\n2024-01-03,40,40\n", NULL, 80},
        {"date,adjOpen,adjHigh,adjLow,adjClose\n2024-01-01,7,9,6,8\n", NULL, 8},
        {"date,close,closeadj,closeunadj\n2024-01-01,80,76,160\n", NULL, 76},
        {"Datum,Schluss,Bereinigter Schluss\n2024-01-01,80,76\n", NULL, 76},
        {"date,close,Stock Split\n2024-01-01,80,\n2024-01-02,64,5:4\n", NULL, 64},
        // A split, and then a crash.
        {"date,close,split\n2024-01-01,80,\n2024-01-02,20,4-for-1\n2024-01-03,10,\n", "marked", 20},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        const Prices *prices =
            read_prices(t, cases[i].text, (PriceFormat){.splits = cases[i].splits});
        CHECK_THAT(prices && prices->bars->close == cases[i].close, "case %d", i);
    }
    CHECK_REFUSED(read_prices(t, HALVED, NO_OPTIONS), "from 80 to 40, like a split of 2 for 1");
    CHECK_REFUSED(read_prices(t, HALVED, (PriceFormat){.splits = "yes"}), "adjust, marked or raw");
    CHECK_REFUSED(
        read_prices(t, "date,close,adj close\n2024-01-01,8,7\n2024-01-01,8,6\n", NO_OPTIONS),
        "two adjusted closes at 2024-01-01");
}

TEST(a_close_that_alone_is_adjusted_is_refused) {
    const char *text = "date,open,high,low,close\n2024-01-01,50,51,49,44\n2024-01-02,50,52,49,45\n"
                       "2024-01-03,51,52,49,44\n";
    CHECK_REFUSED(read_prices(t, text, NO_OPTIONS),
                  "the close is below the low in at least 3 of 3");
    const Prices *prices = read_prices(t, text, (PriceFormat){.columns = "date,-,-,-,close"});
    CHECK_OK(prices);
    CHECK(prices->bars->open == 44);
}
