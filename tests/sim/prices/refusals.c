// A refusal names the place and the cause, and gives a hint.
#include <unistd.h>

#include "tests/sim/prices/support.h"

#define HEADER "Date,Open,High,Low,Close,Volume\n"
#define GOOD HEADER "2024-01-02,2.5,3.5,1.5,2.5,10\n"

typedef struct {
    const char *text, *message;
    PriceFormat format;
} Refusal;

static void check_refusal(Test *t, const Refusal *refusal) {
    t->error = (Error){0};
    CHECK_REFUSED(read_prices(t, refusal->text, refusal->format), refusal->message);
}

#define CHECK_REFUSALS(...)                                                                        \
    const Refusal refusals[] = {__VA_ARGS__};                                                      \
    for (int i = 0; i < COUNT_OF(refusals); i++) check_refusal(t, &refusals[i])

#define ROW(contents, said, ...)                                                                   \
    {                                                                                              \
        .text = contents, .message = said, .format = { __VA_ARGS__ }                               \
    }

TEST(a_bad_number) {
    CHECK_REFUSALS(
        ROW(GOOD "\n2024-01-03,2,x,1,2,10\n", "p.csv: line 4, column 3 (High): 'x' is not a number",
            0),
        ROW(GOOD "2024-01-03,2,3,1,,10\n", "line 3, column 5 (Close): the cell is empty", 0),
        ROW(GOOD "2024-01-03,NaN,3,1,2,10\n", "column 2 (Open): 'NaN' is not a number", 0),
        ROW(GOOD "2024-01-03,2,inf,1,2,10\n", "'inf' is not a number", 0),
        ROW(GOOD "2024-01-03,2,3K,1,2,10\n", "'3K' is not a number", 0),
        ROW(GOOD "2024-01-03,2,\"1,23.5\",1,2,10\n", "'1,23.5' is not a number;", 0),
        ROW(GOOD "2024-01-03,2,\"3,5\",1,2,10\n",
            "'3,5' is not a number in a file with decimal points", 0),
        ROW(GOOD "2024-01-03,2,1e999,1,2,10\n", "'1e999' is outside 1e-30 to 1e30", 0),
        ROW(GOOD "2024-01-03,2,3,0,2,10\n",
            "line 3, column 4 (Low): '0' is a price at or below zero", 0),
        ROW(GOOD "2024-01-03,-2,3,1,2,10\n", "'-2' is a price at or below zero", 0),
        ROW(GOOD "2024-01-03,2,3,1,2,-5\n", "column 6 (Volume): '-5' is a volume below zero", 0),
        ROW(GOOD "2024-01-03,2,3,1,2,\x1b[2J\n", "'?[2J' is not a number", 0),
        ROW("date,close,volume,volume usd\n2024-01-02,2,5,10\n2024-01-03,2,5,x\n",
            "line 3, column 4 (volume usd): 'x'", 0));
}

TEST(a_bad_first_row_is_no_title) {
    CHECK_REFUSALS(
        ROW("2024-01-02,x,3,1,2,10,4\n2024-01-03,2,3,1,2,10,4\n", "line 1, column 2 (open): 'x'",
            0),
        ROW("2024-01-02,a,b,c,d,e\n2024-01-03,2,3,1,2,10\n", "line 1, column 2 (open): 'a'", 0),
        ROW("today,2,3,1,2,500000000\n2024-01-03,2,3,1,2,10\n", "line 1, column 1 (date): 'today'",
            0),
        ROW(HEADER "today,2,3,1,2,10\n2024-01-03,2,3,1,2,10\n", "line 2, column 1 (Date): 'today'",
            0));
}

TEST(a_bad_time) {
    CHECK_REFUSALS(
        ROW(GOOD "2023-02-29,2,3,1,2,10\n", "line 3, column 1 (Date): '2023-02-29' is not a date",
            0),
        ROW(GOOD "2024-01-03 25:00,2,3,1,2,10\n", "'2024-01-03 25:00' is not a date", 0),
        ROW(GOOD "2024-01-03 13-PM,2,3,1,2,10\n", "'2024-01-03 13-PM' is not a date", 0),
        ROW(GOOD "2024-01-03 10:00 CST,2,3,1,2,10\n", "the time zone 'CST' has no single offset",
            0),
        ROW(GOOD "20240103 10:00:00 Asia/Tokyo,2,3,1,2,10\n", "the time zone 'Asia/Tokyo'", 0),
        ROW(GOOD "2024-01-03 10:00 Eastern Standard Time,2,3,1,2,10\n",
            "the time zone 'Eastern Standard Time'", 0),
        ROW("date,time,close\n2024-01-03,4:00 PM ET,2\n", "(time): the time zone 'ET'", 0),
        ROW(GOOD "2024-13-03 10:00 UTC,2,3,1,2,10\n", "is not a date", 0),
        ROW(GOOD ",2,3,1,2,10\n", "column 1 (Date): the date is missing", 0),
        ROW(GOOD "Total,4,6,2,4,20\n", "'Total' is not a date", 0),
        ROW(GOOD "45300,2,3,1,2,10\n", "'45300' is not a date under date_format=ymd", 0),
        ROW("date,close\n13/01/2024,1\n14/01/2024,1\n01/15/2024,1\n",
            "line 4, column 1 (date): '01/15/2024' is not a date under date_format=dmy", 0),
        ROW("date,close\n29/01/20,1\n30/01/20,1\n31/01/20,1\n32/01/20,1\n", "line 5", 0),
        ROW("time,close\n1.60946E+12,1\n", "a spreadsheet has rounded the time", 0),
        ROW("time,close\n0,1\n60,1\n", "give another (dmy, mdy, ymd, serial, s, ms", 0),
        ROW("date,time,close\n2024-01-02,9:75,1\n",
            "line 2, column 2 (time): '9:75' is not a time of day", 0),
        ROW("date,time,close\n2024-01-02,,1\n2024-01-03,9:00,1\n", "line 2, column 2 (time)", 0),
        ROW("date,time,close\n2024-01-02,0.25,1\n", "'0.25' is not a time of day", 0),
        ROW("2024-01-02 3:00 PM 2 3 1 2 10\n", "line 1, column 3: 'PM' is parted from its time",
            0));
}

TEST(a_row_of_another_shape) {
    CHECK_REFUSALS(
        ROW(GOOD "2024-01-03,2,3,1,2,1,000\n",
            "line 3, column 7: the count of cells is 7, and on line 1 it is 6; a cell that holds "
            "the separator",
            0),
        ROW(GOOD "2024-01-03,2,3", "line 3, column 4: the count of cells is 3", 0),
        ROW(GOOD "2024-01-03,\"2,3,1,2,10\n", "line 3: a quoted cell starts here", 0),
        ROW(GOOD "Date,Close,High,Low,Open,Volume\n2024-01-03,2,3,1,2,10\n",
            "line 3, column 1 (Date): 'Date' is not a date", 0));
}

TEST(conflicting_times) {
    CHECK_REFUSALS(ROW(GOOD "2024-01-01,2,3,1,2,10\n2024-01-02,2.50,3.5,1.5,2.5,10\n"
                            "2024-01-02T01:00+01:00,2.5,3.5,1.5,2.75,10\n",
                       "p.csv: line 5, column 5 (Close): line 2 has the same time, "
                       "2024-01-02T00:00:00Z, but 2.5 where this one has 2.75",
                       0),
                   ROW(GOOD "2024-01-02,2.5,3.5,1.5,2.5,11\n", "line 3, column 6 (Volume)", 0));
}

TEST(ambiguous_spellings) {
    CHECK_REFUSALS(
        ROW("date,close\n01/01/2024,1\n01/02/2024,1\n",
            "line 3, column 1 (date): '01/02/2024' is ambiguous, and no other date tells the day "
            "from the month; give env_kwargs.date_format=dmy or mdy",
            .prefix = "env_kwargs."),
        ROW("date,close\n01/02/24,1\n01/03/24,1\n", "the day from the month", 0),
        ROW("date,close\n17/05/19,1\n", "where the year is; give date_format=dmy, mdy or ymd", 0),
        ROW("date;close\n2024-01-02;1.250\n", "line 2, column 2 (close): the mark in '1.250'", 0),
        ROW("date,close\n2024-01-02,\"1,250\"\n", "give decimal=point or decimal=comma", 0),
        ROW("date\tclose\n2024-01-02\t999\n2024-01-03\t1.001\n", "the mark in '1.001'", 0));
}

TEST(ambiguous_columns) {
    CHECK_REFUSALS(
        ROW("Date,BidClose,AskClose\n2024-01-02,1,2\n",
            "both column 2 (BidClose) and column 3 (AskClose) could be the close; name the columns",
            0),
        ROW("Date,Close,BidVolume,AskVolume\n2024-01-02,9,5,6\n", "could be the volume", 0),
        ROW("Date,Open,High,Low,Adj Close\n2024-01-02,2,3,1,2\n",
            "line 1 has no column for the close", 0),
        ROW("Date,High,Low,Close\n2024-01-02,3,1,2\n", "no column for the open", 0),
        ROW("Open,High,Low,Close\n2,3,1,2\n", "no column for the date", 0),
        ROW("Ημέρα,Άνοιγμα,Κλείσιμο,Υψηλό,Χαμηλό\n2024-01-02,2,2,3,1\n",
            "as in env_kwargs.columns=date,", .prefix = "env_kwargs."),
        ROW("1705410000,42000.5,0.01\n", "no header, and line 1 has 2 cells after its time", 0),
        ROW("2024-01-02,500,2,3,1,2\n", "columns 2 to 5 are not an open, a high, a low and a close",
            0),
        ROW("2024-01-02,20,30,10,20,10,700\n2024-01-03,20,30,10,24,12,900\n",
            "column 6 moves like a price", 0));
}

TEST(an_open_that_is_the_close) {
    char text[512], *end = text;
    for (int day = 1; day <= 9; day++)
        end += sprintf(end, "2024-01-0%d,%d,20,1,%d\n", day, day + 1, day);
    CHECK_REFUSED(read_prices(t, text, NO_OPTIONS), "column 2 moves like the close");
    const Prices *prices =
        read_prices(t, text, (PriceFormat){.columns = "Time, close, high, low, OPEN"});
    CHECK_OK(prices);
    CHECK(prices->bars->open == 1 && prices->bars->close == 2);
}

TEST(bad_options) {
    CHECK_REFUSALS(
        ROW(GOOD, "did you mean 'close'?", .columns = "date,clsoe"),
        ROW(GOOD, "columns has close twice", .columns = "date,close,close"),
        ROW(GOOD, "columns lacks low", .columns = "date,open,high,-,close"),
        ROW(GOOD, "columns has 7 names", .columns = "date,time,open,high,low,close,volume"),
        ROW(GOOD, "date_format must be dmy, mdy, ymd", .date_format = "european"),
        ROW(GOOD, "not '%Y-%d-%m'", .date_format = "%Y-%d-%m"),
        ROW(GOOD, "not '%'", .date_format = "%"),
        ROW(GOOD, "decimal must be point or comma", .decimal = "dot"));
}

TEST(a_file_without_bars) {
    CHECK_REFUSALS(ROW("", "p.csv is empty", 0), ROW("\n,,\n", "p.csv is empty", 0),
                   ROW(HEADER, "no rows of prices below its header on line 1", 0),
                   ROW(HEADER "2024-01-02,,,,,\n", "has no row with prices", 0),
                   ROW("<html>Too many requests</html>\n", "has no table of prices", 0));
}

TEST(a_file_that_is_no_text_or_too_large) {
    Prices prices;
    CHECK_REFUSED(prices_read(&prices, put_file(t, "p.XLSX", "PK", 2), NO_OPTIONS, &t->error),
                  "save it as CSV");
    const char *path = put_file(t, "p.csv", "D\0a\0t\0e\0", 8);
    CHECK_REFUSED(prices_read(&prices, path, NO_OPTIONS, &t->error), "save the file as UTF-8");
    CHECK(truncate(path, ((off_t)4 << 30) + 1) == 0); // a hole, which takes no room
    CHECK_REFUSED(prices_read(&prices, path, NO_OPTIONS, &t->error),
                  "larger than the limit of 4.0 GiB");
}
