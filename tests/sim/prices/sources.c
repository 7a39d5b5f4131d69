// Files in the layouts of exchanges, brokers and libraries, and what is let pass in them.
#include "tests/sim/prices/support.h"

// Each has these two bars. A source with `hourly` unset has only their dates.
static const Bar expected[] = {{0, 1200.5, 1250, 1190.25, 1240, 1500, 0},
                               {0, 1241, 1260.75, 1230, 1235.5, 2500, 0}};
#define FIRST "1200.5,1250,1190.25,1240"
#define SECOND "1241,1260.75,1230,1235.5"

static const struct {
    const char *name;
    bool hourly;
    const char *text;
} sources[] = {
    {"Binance", true,
     "1705410000000," FIRST ",1500,1705413599999,1830000,9,700,854000,0\n"
     "1705500000000000," SECOND ",2500,1705503599999999,3100000,9,900,1116000,0\n"},
    {"Binance futures", true,
     "open_time,open,high,low,close,volume,close_time,quote_volume,count,taker_buy_volume\n"
     "1705410000000," FIRST ",1500,1705413599999,1830000,9,700\n"
     "1705500000000," SECOND ",2500,1705503599999,3100000,9,900\n"},
    {"Kraken", true, "1705410000," FIRST ",1500,31\n1705500000," SECOND ",2500,44\n"},
    {"Coinbase", true,
     "1705500000,1230,1260.75,1241,1235.5,2500\n1705410000,1190.25,1250,1200.5,1240,1500\n"},
    {"Bitfinex", true,
     "1705410000000,1200.5,1240,1250,1190.25,1500\n1705500000000,1241,1235.5,1260.75,1230,2500\n"},
    {"CryptoDataDownload, with the volumes' headings exchanged", true,
     "https://www.CryptoDataDownload.com\nunix,date,symbol,open,high,low,close,Volume ETH,Volume "
     "USD\n"
     "1705500000000,2024-01-17 14:00:00,ETH/USD," SECOND ",3100000,2500\n"
     "1705410000,2024-01-16 13:00:00,ETH/USD," FIRST ",1830000,1500\n"},
    {"CryptoCompare", true,
     "Date,Symbol,Open,High,Low,Close,VolumeFrom,VolumeTo\n"
     "2024-01-17 02-PM,ETHUSD," SECOND ",2500,3100000\n2024-01-16 01-PM,ETHUSD," FIRST
     ",1500,1830000\n"},
    {"CoinAPI", true,
     "time_period_start;time_period_end;price_open;price_high;price_low;price_close;volume_traded\n"
     "2024-01-16T13:00:00.0000000Z;2024-01-16T14:00:00.0000000Z;1200.5;1250;1190.25;1240;1500\n"
     "2024-01-17T14:00:00.0000000Z;2024-01-17T15:00:00.0000000Z;1241;1260.75;1230;1235.5;2500\n"},
    {"MetaTrader 4", true, "2024.01.16,13:00," FIRST ",1500\n2024.01.17,14:00," SECOND ",2500\n"},
    {"MetaTrader 5", true,
     "<DATE>\t<TIME>\t<OPEN>\t<HIGH>\t<LOW>\t<CLOSE>\t<TICKVOL>\t<VOL>\t<SPREAD>\n"
     "2024.01.16\t13:00:00\t1200.500\t1250.000\t1190.250\t1240.000\t1500\t0\t3\n"
     "2024.01.17\t14:00:00\t1241.000\t1260.750\t1230.000\t1235.500\t2500\t0\t3\n"},
    {"NinjaTrader", true,
     "20240116 130000;1200.5;1250;1190.25;1240;1500\n20240117 "
     "140000;1241;1260.75;1230;1235.5;2500\n"},
    {"Dukascopy", true,
     "Local time,Open,High,Low,Close,Volume\n16.01.2024 14:00:00.000 GMT+0100," FIRST ",1500\n"
     "17.01.2024 09:00:00.000 GMT-0500," SECOND ",2500\n"},
    {"TradingView, with indicators", true,
     "time,open,high,low,close,Volume,Volume MA,On Balance Volume,Slow\n"
     "2024-01-16T18:30:00+05:30," FIRST ",1500,NaN,-3,\n"
     "2024-01-17T19:30:00+05:30," SECOND ",2500,2000,4,\n"},
    {"Stooq", true,
     "<TICKER>,<PER>,<DATE>,<TIME>,<OPEN>,<HIGH>,<LOW>,<CLOSE>,<VOL>,<OPENINT>\n"
     "X.US,60,20240116,130000," FIRST ",1500,0\nX.US,60,20240117,140000," SECOND ",2500,0\n"},
    {"Stooq without its header", true,
     "X.US,60,20240116,130000," FIRST ",1500,0\nX.US,60,20240117,140000," SECOND ",2500,0\n"},
    {"TradeStation", true,
     "\"Date\",\"Time\",\"Open\",\"High\",\"Low\",\"Close\",\"Vol\",\"OI\"\n"
     "01/16/2024,1300," FIRST ",1500,0\n01/17/2024,1400," SECOND ",2500,0\n"},
    {"a date with its time, and a local time beside it", true,
     "Date,Local time,Open,High,Low,Close,Volume\n"
     "2024-01-16 13:00,14:00," FIRST ",1500\n2024-01-17 14:00,15:00," SECOND ",2500\n"},
    {"NumPy's savetxt", true,
     "1.705410000e+09 1.2005e+03 1.25e+03 1.19025e+03 1.24e+03 1.5e+03\n"
     "1.705500000e+09 1.241e+03 1.26075e+03 1.23e+03 1.2355e+03 2.5e+03\n"},
    {"aligned with spaces", true,
     "Bars 1 to 2 of 1 day in 2024\nDate        Time    Open     High      Low   Close  Volume\n"
     "2024-01-16  13:00 1200.5     1250  1190.25    1240    1500\n"
     "2024-01-17  14:00   1241  1260.75     1230  1235.5    2500\n"},
    {"Yahoo's page", false,
     "Date\tOpen\tHigh\tLow\tClose*\tAdj Close**\tVolume\n"
     "Jan 17, 2024\t1,241.00\t1,260.75\t1,230.00\t1,235.50\t1,235.50\t2,500\n"
     "Jan 16, 2024\t1,200.50\t1,250.00\t1,190.25\t1,240.00\t1,240.00\t1,500\n"},
    {"yfinance", false,
     "Price,Close,High,Low,Open,Volume\nTicker,X,X,X,X,X\nDate,,,,,\n"
     "2024-01-16,1240,1250,1190.25,1200.5,1500\n2024-01-17,1235.5,1260.75,1230,1241,2500\n"},
    {"pandas", false,
     ",open,high,low,close,volume\n2024-01-16," FIRST ",1500.0\n2024-01-17," SECOND ",2500.0\n"},
    {"quantmod", false,
     "\"Index\",\"X.Open\",\"X.High\",\"X.Low\",\"X.Close\",\"X.Volume\",\"X.Adjusted\"\n"
     "2024-01-16," FIRST ",1500,1240\n2024-01-17," SECOND ",2500,1235.5\n"},
    {"Alpha Vantage", false,
     "date,1. open,2. high,3. low,4. close,5. adjusted close,6. volume\n"
     "2024-01-17," SECOND ",1235.5,2500\n2024-01-16," FIRST ",1240,1500\n"},
    {"investing.com", false,
     "\xef\xbb\xbf\"Date\",\"Price\",\"Open\",\"High\",\"Low\",\"Vol.\",\"Change %\"\n"
     "\"01/17/2024\",\"1,235.5\",\"1,241.0\",\"1,260.75\",\"1,230.0\",\"2.50K\",\"-0.36%\"\n"
     "\"01/16/2024\",\"1,240.0\",\"1,200.5\",\"1,250.0\",\"1,190.25\",\"1.50K\",\"3.29%\"\n"},
    {"investing.com in German", false,
     "Datum,Zuletzt,Eröffn.,Hoch,Tief,Vol.,+/- %\n"
     "17.01.2024,\"1.235,5\",\"1.241,0\",\"1.260,75\",\"1.230,0\",\"2,50K\",\"-0,36%\"\n"
     "16.01.2024,\"1.240,0\",\"1.200,5\",\"1.250,0\",\"1.190,25\",\"1,50K\",\"3,29%\"\n"},
    {"Nasdaq", false,
     "Date,Close/Last,Volume,Open,High,Low\n01/17/2024, $1235.50, 2500, $1241, $1260.75, $1230\n"
     "01/16/2024, $1240, 1500, $1200.50, $1250, $1190.25\n"},
    {"India's NSE", false,
     "Date,Series,Prev Close,Open,High,Low,Close,Last,VWAP,52W H,Volume,Turnover,Deliverable "
     "Volume\n"
     "16-JAN-24,EQ,1199," FIRST ",1239,1220,1300,1500,\"18,30,000\",700\n"
     "17-JAN-24,EQ,1240," SECOND ",1236,1240,1300,2500,\"31,00,000\",900\n"},
    {"Excel in French, in Windows' encoding", false,
     "sep=;\r\nDate;Ouverture;Plus haut;Plus bas;Cl\xf4ture;Volume\r\n"
     "16 janv. 2024;1\240200,5;1\240250;1\240190,25;1\240240;1\240500\r\n"
     "17 janv. 2024;1\240241;1\240260,75;1\240230;1\240235,5;2\240500\r\n"},
    {"a Swiss spreadsheet with days as numbers", false,
     "45307;1'200.5;1'250;1'190.25;1'240;1'500\n45308;1'241;1'260.75;1'230;1'235.5;2'500\n"},
    {"a spreadsheet that took each row for one cell", false,
     "\"Date,Open,High,Low,Close,Volume\"\n\"2024-01-16," FIRST ",1500\"\n\"2024-01-17," SECOND
     ",2500\"\n"},
    {"pandas, with numbered columns", true,
     ",0,1,2,3,4,5\n0,1705410000000," FIRST ",1500\n1,1705500000000," SECOND ",2500\n"},
    {"the same without its index", true,
     "0,1,2,3,4,5\n1705410000000," FIRST ",1500\n1705500000000," SECOND ",2500\n"},
    {"no heading for the time", true,
     "Date,Open,High,Low,Close,Volume,OI\n2024-01-16,13:00," FIRST
     ",1500,\n2024-01-17,14:00," SECOND ",2500,\n"},
    {"R, with no heading for its row numbers", false,
     "Date,Open,High,Low,Close,Volume\n\"1\",2024-01-16," FIRST ",1500\n\"2\",2024-01-17," SECOND
     ",2500\n"},
    {"R, with dates for row names", false,
     "Open,High,Low,Close,Volume\n2024-01-16," FIRST ",1500\n2024-01-17," SECOND ",2500\n"},
    {"Chinese, with units", false,
     "日期,前收盘,开盘价（元）,最高价(元),最低价(元),收盘价(元),成交量(股),成交额\n2024-01-16,"
     "9," FIRST ",1500,1830000\n2024-01-17,9," SECOND ",2500,3100000\n"},
    {"Japanese", false,
     "日付,始値,高値,安値,終値,出来高\n2024年1月16日," FIRST ",1500\n2024年1月17日," SECOND
     ",2500\n"},
    {"Korean", false,
     "날짜,시가,고가,저가,종가,거래량,시가총액\n2024-01-16," FIRST ",1500,7\n2024-01-17," SECOND
     ",2500,7\n"},
    {"Russian", false,
     "Дата,Откр.,Макс.,Мин.,Цена,Объём\n16.01.2024," FIRST ",1500\n17.01.2024," SECOND ",2500\n"},
    {"names in brackets", false,
     "Date,\"XAU(Open, Ask)\",\"XAU(High, Ask)\",XAU [low],XAU (close),Qty "
     "(lots)\n2024-01-16," FIRST ",1500\n2024-01-17," SECOND ",2500\n"},
    {"a wrapped heading, and notes with quotes and line breaks", false,
     "Date,Note,Open,High,Low,\"Close\r\nprice\",Shares\r\n2024-01-16,\"a "
     "\"\"dip\"\",\r\n\r\n2024-01-18,1\"," FIRST ",1500\r\n2024-01-17,5\" up," SECOND ",2500\r\n"},
    {"two files, joined", false,
     "X, daily\nDate,Open,High,Low,Close,Volume\n2024-01-16," FIRST ",1500\n"
     "X, daily\nDate,Open,High,Low,Close,Volume\n2024-01-16," FIRST ",1500\n2024-01-17," SECOND
     ",2500\n"},
};

static void check_source(Test *t, int k) {
    const char *name = sources[k].name;
    const Prices *prices = read_prices(t, sources[k].text, NO_OPTIONS);
    CHECK_THAT(prices, "%s: %s", name, t->error.message);
    CHECK_THAT(prices->count == 2 && !prices->warning.kind, "%s: %s", name,
               prices->warning.message);
    for (int i = 0; i < 2; i++) {
        const Bar *bar = &prices->bars[i], *wanted = &expected[i];
        int64_t time = sources[k].hourly ? 1705410000 + 90000 * i : 1705363200 + 86400 * i;
        double quote = prices->layout.columns[ROLE_QUOTE_VOLUME].number
                           ? 1830000 + 1270000 * i
                           : wanted->volume * wanted->close;
        CHECK_THAT(bar->time == 1000 * time && bar->open == wanted->open &&
                       bar->high == wanted->high && bar->low == wanted->low &&
                       bar->close == wanted->close && bar->volume == wanted->volume &&
                       bar->quote_volume == quote,
                   "%s: %s %g %g %g %g %g %g", name, prices_time_text(bar->time).text, bar->open,
                   bar->high, bar->low, bar->close, bar->volume, bar->quote_volume);
    }
}

TEST(every_source_gives_the_same_bars) {
    for (int k = 0; k < COUNT_OF(sources); k++) check_source(t, k);
}

// Sorted as text, 09-PM would come before 10-AM, and show an agent the future.
TEST(a_twelve_hour_clock_is_sorted_by_time) {
    const Prices *prices =
        read_prices(t,
                    "Date,Close\n2019-05-17 09-AM,2\n2019-05-17 09-PM,5\n"
                    "2019-05-17 10-AM,3\n2019-05-17 12-AM,1\n2019-05-17 12-PM,4\n",
                    NO_OPTIONS);
    CHECK_OK(prices);
    const int hours[] = {0, 9, 10, 12, 21};
    CHECK(prices->count == 5 && strcmp(prices->layout.order, "out of order") == 0);
    for (int i = 0; i < 5; i++)
        CHECK(prices->bars[i].close == i + 1 &&
              prices->bars[i].time == 1000LL * (1558051200 + 3600 * hours[i]));
}

TEST(rare_times_are_read) {
    static const struct {
        const char *cell, *date_format, *time;
    } cases[] = {
        {"1927-12-30", NULL, "1927-12-30T00:00:00Z"},
        {"1969-12-31 23:59:59.5", NULL, "1969-12-31T23:59:59.500Z"},
        {"-631152000", NULL, "1950-01-01T00:00:00Z"},
        {"2024-02-29 24:00", NULL, "2024-03-01T00:00:00Z"},
        {"Wednesday, March 13th, 2024 12:05 a.m.", NULL, "2024-03-13T00:05:00Z"},
        {"3/13/2024 1:05:00\xe2\x80\xafPM", NULL, "2024-03-13T13:05:00Z"},
        {"Wed Mar 13 16:00:00 EDT 2024", NULL, "2024-03-13T20:00:00Z"},
        {"13. MÄRZ 2024 16.30", NULL, "2024-03-13T16:30:00Z"},
        {"202403131630", NULL, "2024-03-13T16:30:00Z"},
        {"1710347400250000000", NULL, "2024-03-13T16:30:00.250Z"},
        {"05/05/2024", NULL, "2024-05-05T00:00:00Z"},
        {"01/02/03", "ymd", "2001-02-03T00:00:00Z"},
        {"01/02/69", "MDY", "1969-01-02T00:00:00Z"},
        {"010268", "%d%m%y", "1968-02-01T00:00:00Z"},
        {"2024-03-13T16:30+01:00[Europe/Paris]", NULL, "2024-03-13T15:30:00Z"},
        {"Wed Mar 13 2024 16:30:00 GMT-0400 (Eastern Daylight Time)", NULL, "2024-03-13T20:30:00Z"},
        {"16:30 01.02.2024", "HH:mm DD.MM.YYYY", "2024-02-01T16:30:00Z"},
        {"1/2/2024 4:30", "%-m/%-d/%Y %H:%M", "2024-01-02T04:30:00Z"},
        {"60", "s", "1970-01-01T00:01:00Z"},
        {"86400000", "ms", "1970-01-02T00:00:00Z"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        char text[128];
        snprintf(text, sizeof text, "date;close\n%s;1\n", cases[i].cell);
        const Prices *prices =
            read_prices(t, text, (PriceFormat){.date_format = cases[i].date_format});
        CHECK_OK(prices);
        TimeText time = prices_time_text(prices->bars->time);
        CHECK_THAT(strcmp(time.text, cases[i].time) == 0, "%s is read as %s", cases[i].cell,
                   time.text);
    }
}

TEST(the_last_row_can_settle_the_spelling) {
    enum { ROWS = 1500 };
    char *text = test_allocate(t, 32 * (ROWS + 2)), *end = stpcpy(text, "date;close\n");
    for (int i = 0; i < ROWS; i++)
        end += sprintf(end, "01/02/2024 00:%02d:%02d;1.250\n", i / 60, i % 60);
    stpcpy(end, "01/13/2024;1.250,5\n");
    const Prices *prices = read_prices(t, text, NO_OPTIONS);
    CHECK_OK(prices);
    CHECK(strcmp(prices_time_text(prices->bars->time).text, "2024-01-02T00:00:00Z") == 0);
    CHECK(prices->count == ROWS + 1 && prices->bars->close == 1250);
}

TEST(what_is_let_pass_is_warned_of) {
    const Prices *prices = read_prices(t,
                                       "Date,Open,High,Low,Close,Volume\n"
                                       "2024-01-01,null,null,null,null,null\n"
                                       "2024-01-02,2,3,1,2,N/A\n"
                                       "2024-01-03,,,,,\n"
                                       "2024-01-04,2,3,1,4,7\n"
                                       "Downloaded on Friday\n",
                                       NO_OPTIONS);
    CHECK_OK(prices);
    CHECK(prices->count == 2 && prices->layout.empty_rows == 2 && prices->bars->volume == 0);
    const char *const parts[] = {"no prices: line 2 and 1 more", "counts as 0: line 3",
                                 "below the table: line 6", "1 of 2 bars, first at 2024-01-04"};
    for (int i = 0; i < COUNT_OF(parts); i++)
        CHECK_THAT(prices->warning.kind && strstr(prices->warning.message, parts[i]), "%s",
                   prices->warning.message);
}

TEST(every_mark_for_no_value) {
    static const char *const marks[] = {"#N/A",  ".",     "—",    "\\N", "<NA>",  "-1",
                                        "-1.00", "-9999", "0.00", "N.A", "#NULL!"};
    for (int i = 0; i < COUNT_OF(marks); i++) {
        const char *m = marks[i];
        char text[256];
        snprintf(text, sizeof text,
                 "Date,Open,High,Low,Close,Volume\n2024-01-01,2,3,1,2,%s\n"
                 "2024-01-02,%s,%s,%s,2,0\n2024-01-03,%s,%s,%s,%s,0\n",
                 m, m, m, m, m, m, m, m);
        const Prices *prices = read_prices(t, text, NO_OPTIONS);
        CHECK_OK(prices);
        CHECK(prices->count == 1 && prices->bars->volume == 0 && prices->layout.empty_rows == 2);
    }
}

TEST(columns_overrides_a_header_of_any_width) {
    static const char *const headers[] = {"Date,Close", "Date,Open,High,Low,Close,Volume,Trades"};
    for (int i = 0; i < COUNT_OF(headers); i++) {
        char text[128];
        snprintf(text, sizeof text, "%s\n2024-01-01,7,5,30\n2024-01-02,7,6,40\n", headers[i]);
        CHECK_REFUSED(read_prices(t, text, NO_OPTIONS), "the count of cells is 4");
        const Prices *prices =
            read_prices(t, text, (PriceFormat){.columns = "date,-,close,volume"});
        CHECK(prices && prices->count == 2 && prices->bars->close == 5 &&
              prices->bars->volume == 30);
    }
}

TEST(a_volume_under_an_unknown_heading_is_warned_of) {
    const Prices *prices =
        read_prices(t, "Date,Open,High,Low,Close,Dealt\n2024-01-02,2,3,1,2,70\n", NO_OPTIONS);
    CHECK_OK(prices);
    CHECK(strstr(prices->warning.message, "no column is known to be the volume"));
}

TEST(one_volume_gives_the_other) {
    const Prices *prices = read_prices(t, "date,close,turnover\n2024-01-02,4,20\n", NO_OPTIONS);
    CHECK_OK(prices);
    CHECK(prices->bars->volume == 5 && prices->bars->quote_volume == 20);
    CHECK_OK(prices = read_prices(t, "2024-01-02,2,3,1,2\n", NO_OPTIONS));
    CHECK(prices->bars->volume == 0 && prices->bars->quote_volume == 0 && !prices->warning.kind);
}
