// What the order of the rows says of their dates, and files that hold several assets.
#include <time.h>

#include "tests/sim/prices/support.h"

static time_t new_year(int year) {
    return timegm(&(struct tm){.tm_year = year - 1900, .tm_mday = 1});
}

// With `swapped`, as a spreadsheet that expects the other order of day and month saves it.
static char *write_days(Test *t, const char *format, time_t first, int step, int count,
                        bool swapped) {
    char *text = test_allocate(t, 32 * (size_t)(count + 1)), *end = stpcpy(text, "Date,Close\n");
    for (int i = 0; i < count; i++) {
        struct tm date;
        gmtime_r(&(time_t){first + (time_t)86400 * step * i}, &date);
        int day = date.tm_mday;
        if (swapped && day <= 12) date.tm_mday = date.tm_mon + 1, date.tm_mon = day - 1;
        end = stpcpy(end + strftime(end, 24, format, &date), ",5\n");
    }
    return text;
}

TEST(the_order_settles_the_century) {
    static const char *const formats[] = {"%d-%b-%y", "%m/%d/%y"};
    static const int spans[][2] = {
        {1962, 1975}, {1955, 1966}, {1928, 2024}, {1940, 1960}, {1990, 2030}};
    for (int k = 0; k < 4 * COUNT_OF(spans); k++) {
        time_t first = new_year(spans[k / 4][0]), step = (time_t)45 * 86400;
        int count = (int)((new_year(spans[k / 4][1]) - first) / step);
        char *text = write_days(t, formats[k / 2 % 2], k % 2 ? first + (count - 1) * step : first,
                                k % 2 ? -45 : 45, count, false);
        const Prices *prices = read_prices(t, text, NO_OPTIONS);
        CHECK_OK(prices);
        CHECK(prices->count == count);
        for (int i = 0; i < count; i++)
            CHECK_THAT(prices->bars[i].time == 1000 * (first + i * step), "case %d: %s", k,
                       prices_time_text(prices->bars[i].time).text);
    }
    CHECK_REFUSED(
        read_prices(t, "date,close\n1/15/60,1\n1/15/99,1\n1/15/80,1\n1/15/20,1\n", NO_OPTIONS),
        "does not settle their century");
}

TEST(swapped_days_and_months_are_refused) {
    static const char *const formats[] = {"%m/%d/%Y", "%d.%m.%Y", "%Y-%m-%d"};
    for (int k = 0; k < 2 * COUNT_OF(formats); k++) {
        char *text = write_days(t, formats[k / 2], new_year(2021), k % 2 ? -1 : 1, 70, true);
        CHECK_REFUSED(read_prices(t, text, NO_OPTIONS), "day and month were swapped");
    }
}

TEST(other_disorder_is_sorted_with_a_warning) {
    const Prices *prices = read_prices(
        t, "date,close\n2024-01-20,1\n2042-01-21,1\n2024-01-22,1\n2024-01-23,1\n", NO_OPTIONS);
    CHECK_OK(prices);
    CHECK(strstr(prices->warning.message, "2024-01-22T00:00:00Z follows 2042-01-21"));
}

TEST(several_assets_need_a_symbol) {
    static const struct {
        const char *text, *columns;
    } files[] = {
        {"date,ticker,close\n2024-01-01,OAK,5\n2024-01-01,ELM,6\n2024-01-02,OAK,7\n", NULL},
        {"Name,Date,Close\nOAK,2024-01-01,5\nOAK,2024-01-02,7\nELM,2024-01-03,6\n", NULL},
        {"Symbol,Date,Close\nOAK,2024-01-01,5\n,2024-01-02,7\nELM,2024-01-03,6\n", NULL},
        {"d,Symbol,c\n2024-01-01,OAK,5\n2024-01-02,OAK,7\n2024-01-03,ELM,6\n", "date,-,close"},
        {"d,x,c\n2024-01-01,OAK,5\n2024-01-02,OAK,7\n2024-01-03,ELM,6\n", "date,symbol,close"},
        {"date,Stock Symbol,close\n2024-01-01,OAK,5\n2024-01-01,ELM,6\n2024-01-02,OAK,7\n", NULL},
        {"date,close,Papier\n2024-01-01,5,OAK\n2024-01-02,7,OAK\n2024-01-03,6,ELM\n", NULL},
        {"2024-01-01,5,5,5,5,OAK\n2024-01-02,7,7,7,7,OAK\n2024-01-03,6,6,6,6,ELM\n", NULL},
        {"OAK,2024-01-01,5,5,5,5\nOAK,2024-01-02,7,7,7,7\nELM,2024-01-03,6,6,6,6\n", NULL},
    };
    for (int i = 0; i < COUNT_OF(files); i++) {
        PriceFormat format = {.columns = files[i].columns};
        CHECK_REFUSED(read_prices(t, files[i].text, format), "holds OAK, ELM; those are several");
        format.symbol = "ash";
        CHECK_REFUSED(read_prices(t, files[i].text, format), "OAK, ELM; no bar is of 'ash'");
        format.symbol = "oak";
        const Prices *prices = read_prices(t, files[i].text, format);
        CHECK(prices && prices->count == 2 && prices->bars[1].close == 7);
        format.symbol = "ELM";
        prices = read_prices(t, files[i].text, format);
        CHECK(prices && prices->count == 1 && prices->bars->close == 6);
    }
    const Prices *renamed = read_prices(t, files[1].text, (PriceFormat){.symbol = "*"});
    CHECK(renamed && renamed->count == 3);
    CHECK_OK(read_prices(t, "2024-01-01,Mon,5,5,5,5\n2024-01-02,Tue,5,5,5,5\n", NO_OPTIONS));
    CHECK_REFUSED(read_prices(t, "date,close\n2024-01-01,5\n", (PriceFormat){.symbol = "OAK"}),
                  "no column holds symbols");
}

TEST(signals_and_notes_are_not_symbols) {
    static const char *const columns[][4] = {
        {"BUY", "BUY", "SELL", "BUY"}, {"calm", "calm", "busy", "busy"}, {"UP", "DOWN", "", ""}};
    for (int i = 0; i < COUNT_OF(columns); i++) {
        char text[128], *end = stpcpy(text, "date,close,view\n");
        for (int day = 0; day < 4; day++)
            end += sprintf(end, "2024-01-0%d,5,%s\n", day + 1, columns[i][day]);
        const Prices *prices = read_prices(t, text, NO_OPTIONS);
        CHECK_OK(prices);
        CHECK(prices->count == 4 && prices->layout.columns[ROLE_SYMBOL].number == 0);
    }
}
