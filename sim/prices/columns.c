// Which column is which: by the option `columns`, or else by the header, or else by place.
#include <string.h>

#include "base/common.h"
#include "base/text.h"
#include "sim/prices/file.h"

const char *prices_role_name(PriceRole role) {
    static const char *const names[] = {
        "date",   "time",         "open",           "high",  "low",   "close",
        "volume", "quote_volume", "adjusted_close", "split", "symbol"};
    return names[role];
}

// Of the columns that claim a role, one of the highest rank gets it.
typedef enum { RANK_NONE, RANK_STAND_IN, RANK_QUALIFIED, RANK_PLAIN } Rank;

typedef struct {
    PriceRole role;
    Rank rank;
    WordMatch match;
    const char *words;
} Name;

// The first that matches counts. ROLE_DATE stands for anything that tells the time.
static const Name names[] = {
    {ROLE_DATE, RANK_PLAIN, MATCH_WHOLE,
     "date|time|datetime|timestamp|t|ts|dt|unix|epoch|day|hour|datum|zeit|uhrzeit|heure|fecha|hora|"
     "data|ora|czas|tijd|dtyyyymmdd|日期|时间|時間|交易日期|日付|時刻|日時|날짜|일자|시간|Дата|"
     "Время"},
    {ROLE_OPEN, RANK_PLAIN, MATCH_WHOLE,
     "open|o|open price|opening|eröffnung|eröffn|eroeffnung|erster|ouverture|ouv|apertura|abertura|"
     "otwarcie|开盘|开盘价|開盤|開盤價|始値|시가|Откр|Открытие"},
    {ROLE_HIGH, RANK_PLAIN, MATCH_WHOLE,
     "high|h|high price|max|hoch|höchst|haut|plus haut|máximo|máxima|massimo|najwyzszy|hoog|"
     "最高|最高价|最高價|高値|고가|Макс|Максимум"},
    {ROLE_LOW, RANK_PLAIN, MATCH_WHOLE,
     "low|l|low price|min|tief|tiefst|bas|plus bas|mínimo|mínima|minimo|najnizszy|laag|"
     "最低|最低价|最低價|安値|저가|Мин|Минимум"},
    {ROLE_CLOSE, RANK_PLAIN, MATCH_WHOLE,
     "close|c|close price|closing|schluss|schluß|clôture|cloture|cierre|chiusura|fechamento|"
     "zamkniecie|slot|收盘|收盘价|收盤|收盤價|終値|종가|Закрытие"},
    {ROLE_VOLUME, RANK_PLAIN, MATCH_WHOLE,
     "volume|vol|v|volumen|stück|stücke|stuecke|wolumen|成交量|交易量|成交股數|出来高|거래량|Объём|"
     "Объем"},
    {ROLE_CLOSE, RANK_STAND_IN, MATCH_WHOLE,
     "price|last|last price|latest|zuletzt|kurs|dernier|último|ultimo|Цена"},
    {ROLE_SYMBOL, RANK_PLAIN, MATCH_WHOLE,
     "symbol|ticker|tic|sym|code|ts code|sc code|stock code|pair|instrument|isin|wkn|ric|cusip|"
     "permno|secid|security id|securities code|asset id|stock id|instrument id|símbolo|symbole|"
     "代码|股票代码|证券代码|コード|銘柄コード|종목코드|Тикер"},
    {ROLE_SYMBOL, RANK_STAND_IN, MATCH_WHOLE,
     "name|asset|security|stock|company|market|coin|product|contract|stock name|company name|"
     "currency pair|crypto|scrip|名称"},
    {ROLE_SPLIT, RANK_PLAIN, MATCH_WHOLE,
     "split|splits|stock split|stock splits|split coefficient|split coef|split factor|split ratio|"
     "split multiplier|adjustment factor"},
    {ROLE_COUNT, RANK_NONE, MATCH_PART, "unadj"},
    {ROLE_OPEN, RANK_STAND_IN, MATCH_END, "adj open|adjusted open"},
    {ROLE_HIGH, RANK_STAND_IN, MATCH_END, "adj high|adjusted high"},
    {ROLE_LOW, RANK_STAND_IN, MATCH_END, "adj low|adjusted low"},
    {ROLE_ADJUSTED_CLOSE, RANK_PLAIN, MATCH_PART,
     "adj clos|adjusted clos|adjustment close|close adj|adj price|adjusted price|cierre ajustado|"
     "fechamento ajustado|clôture ajustée|bereinigter schluss|schluss bereinigt|复权收盘|"
     "調整後終値|수정종가"},
    {ROLE_COUNT, RANK_NONE, MATCH_PART, "open adj|high adj|low adj|volume adj"},
    {ROLE_ADJUSTED_CLOSE, RANK_QUALIFIED, MATCH_END, "adjusted"},
    {ROLE_COUNT, RANK_NONE, MATCH_PART,
     "adj|prev|openint|taker|buy|sell|change|volatility|zone|frame"},
    {ROLE_DATE, RANK_STAND_IN, MATCH_PART,
     "closetime|timeclose|closedate|endtime|periodend|timehigh|timelow|update"},
    {ROLE_DATE, RANK_PLAIN, MATCH_PART, "opentime|timeopen|starttime|periodstart"},
    {ROLE_DATE, RANK_QUALIFIED, MATCH_EDGE, "date|time|timestamp|unix|start|datum"},
    {ROLE_QUOTE_VOLUME, RANK_PLAIN, MATCH_PART, "quotevol|quoteassetvol|volumequote|turnover"},
    {ROLE_QUOTE_VOLUME, RANK_PLAIN, MATCH_WHOLE,
     "volume to|volume currency|umsatz|成交额|成交金额|売買代金|거래대금"},
    {ROLE_VOLUME, RANK_STAND_IN, MATCH_PART, "tickvol"},
    {ROLE_VOLUME, RANK_QUALIFIED, MATCH_EDGE, "volume|vol|quantity|shares traded"},
    {ROLE_VOLUME, RANK_QUALIFIED, MATCH_WHOLE,
     "qty|traded qty|total traded qty|shares|no of shares|size|amount|contracts|lots|units|menge|"
     "tottrdqty|ttl trd qnty|base qty|stückzahl|titres|quantité|cantidad|quantidade"},
    {ROLE_OPEN, RANK_QUALIFIED, MATCH_EDGE, "open|eröffn"},
    {ROLE_HIGH, RANK_QUALIFIED, MATCH_EDGE, "high|hoch|höchst"},
    {ROLE_LOW, RANK_QUALIFIED, MATCH_EDGE, "low|tief"},
    {ROLE_CLOSE, RANK_QUALIFIED, MATCH_EDGE, "close|closing|schluss"},
    {ROLE_SYMBOL, RANK_QUALIFIED, MATCH_EDGE, "symbol|ticker"},
};

static Name name_of_part(const char *text, size_t length) {
    CellText letters = cell_letters(text, length);
    // 2020-01-31T10:00 has only the letter T, and neither 52W nor (h) is a name.
    bool may_be_name = !(is_digit(*text) || *text == '(') || strlen(letters.text) >= 3;
    for (int i = 0; may_be_name && i < COUNT_OF(names); i++)
        if (cell_matches(&letters, names[i].words, names[i].match)) return names[i];
    return (Name){.role = ROLE_COUNT};
}

// Brackets may hold a unit, as in Qty (lots), or the name, as in EUR/USD(Open, Bid).
static Name name_of(const char *heading) {
    const char *bracket = heading + strcspn(heading, "(["), *wide = strstr(heading, "（");
    if (wide && wide < bracket) bracket = wide;
    Name name = name_of_part(heading, strlen(heading));
    if (!name.words && *bracket) name = name_of_part(heading, (size_t)(bracket - heading));
    if (name.words || !*bracket) return name;
    name = name_of_part(bracket, strlen(bracket));
    name.rank = MIN(name.rank, RANK_STAND_IN);
    return name;
}

bool price_name_is_known(const char *heading) { return name_of(heading).role < ROLE_SPLIT; }

bool price_fail_columns(const PriceFile *file, Error *error) {
    Error cause = *error;
    return FAIL_INPUT(error,
                      "%s: %s; name the columns in their order, with - for one to leave out, as in "
                      "%scolumns=date,-,open,high,low,close,volume",
                      file->lines.name, cause.message, file->format.prefix);
}

static const char *cell_at(const TableRow *row, int index) {
    return index < row->count ? row->cells[index] : "";
}

static void assign(PriceFile *file, PriceRole role, int index) {
    PriceColumn *column = &file->layout->columns[role];
    column->number = index + 1;
    snprintf(column->heading, sizeof column->heading, "%s",
             cell_shown(cell_at(&file->header, index)).text);
}

static int index_of(const PriceFile *file, PriceRole role) {
    return file->layout->columns[role].number - 1;
}

// ROLE_COUNT if there is none. Closes alone will do.
static PriceRole missing_role(const PriceFile *file) {
    if (!price_has(file, ROLE_CLOSE)) return ROLE_CLOSE;
    if (!price_has(file, ROLE_DATE)) return ROLE_DATE;
    bool any =
        price_has(file, ROLE_OPEN) || price_has(file, ROLE_HIGH) || price_has(file, ROLE_LOW);
    for (PriceRole role = ROLE_OPEN; any && role < ROLE_CLOSE; role++)
        if (!price_has(file, role)) return role;
    return ROLE_COUNT;
}

// Gives the column of one role to another that has none.
static void reassign(PriceFile *file, PriceRole from, PriceRole to) {
    if (price_has(file, to)) return;
    file->layout->columns[to] = file->layout->columns[from];
    file->layout->columns[from] = (PriceColumn){0};
}

static bool take_listed(PriceFile *file, const char *word, int index, Error *error) {
    if (!word[strspn(word, "-_")]) return true;
    CellText letters = cell_letters(word, strlen(word));
    Name known = name_of(word);
    PriceRole role = known.rank == RANK_PLAIN ? known.role : ROLE_COUNT;
    if (strcmp(letters.text, "time") == 0) role = ROLE_TIME;
    if (role == ROLE_COUNT) {
        Suggestion suggestion = {.typed = word};
        for (role = 0; role < ROLE_COUNT; role++)
            suggestion_offer(&suggestion, prices_role_name(role));
        return FAIL_INPUT(
            error,
            "%scolumns has '%s', which is none of date, time, open, high, low, close, "
            "volume, quote_volume, adjusted_close, split, symbol, and - for a column to leave "
            "out%s",
            file->format.prefix, cell_shown(word).text, suggestion_text(&suggestion).text);
    }
    if (price_has(file, role))
        return FAIL_INPUT(error, "%scolumns has %s twice", file->format.prefix,
                          prices_role_name(role));
    assign(file, role, index);
    return true;
}

static bool find_by_option(PriceFile *file, Error *error) {
    const char *prefix = file->format.prefix;
    char text[TABLE_LINE_BYTES];
    TableRow words;
    snprintf(text, sizeof text, "%s", file->format.columns);
    for (char *at = text; (at = strpbrk(at, "[]'"));) *at = ' '; // a list, as YAML writes one
    table_split(&words, text, strchr(text, ';') ? ';' : ',');
    int count = words.count, width = MAX(file->header.count, file->first.count);
    if (count > width)
        return FAIL_INPUT(error, "%scolumns has %d names, and %s has %d columns", prefix, count,
                          file->lines.name, width);
    for (int i = 0; i < count; i++)
        if (!take_listed(file, words.cells[i], i, error)) return false;
    reassign(file, ROLE_TIME, ROLE_DATE);
    reassign(file, ROLE_ADJUSTED_CLOSE, ROLE_CLOSE);
    PriceRole missing = missing_role(file);
    return missing == ROLE_COUNT ||
           FAIL_INPUT(error, "%scolumns lacks %s", prefix, prices_role_name(missing));
}

static bool is_clock(const char *cell) {
    int64_t time;
    return strchr(cell, ':') && cell_clock(cell, 0, &time);
}

// A count since 1970 leaves nothing open, and a date with its time says more than one without.
static int date_merit(const char *cell) {
    DateSpelling spelling = cell_date_spelling(cell);
    if (spelling == DATES_COUNT) return is_clock(cell) ? 0 : 1;
    return spelling == DATES_EPOCH ? 4 : strchr(cell, ':') ? 3 : 2;
}

static void find_times_by_name(PriceFile *file, const Name *found) {
    int date = -1, best = -1;
    for (int i = 0; i < file->header.count; i++) {
        if (found[i].role != ROLE_DATE) continue;
        int merit = date_merit(cell_at(&file->first, i));
        if (merit > 1 && found[i].rank > RANK_STAND_IN) merit += 4;
        merit = (RANK_PLAIN + 1) * merit + (int)found[i].rank;
        if (merit > best) best = merit, date = i;
    }
    // pandas leaves its index without a name, and yfinance heads it "Price".
    const char *leading = file->first.cells[0];
    if (date < 0 && found[0].rank <= RANK_STAND_IN && cell_date_spelling(leading) != DATES_COUNT)
        date = 0;
    if (date < 0) return;
    assign(file, ROLE_DATE, date);
    if (date_merit(cell_at(&file->first, date)) == 4) return;
    for (int i = 0; i < file->header.count && !price_has(file, ROLE_TIME); i++) {
        const char *cell = cell_at(&file->first, i), *heading = file->header.cells[i];
        if (!cell[0]) cell = cell_at(&file->second, i); // daily bars may leave the column empty
        CellText letters = cell_letters(heading, strlen(heading));
        if (i == date || found[i].role != ROLE_DATE || found[i].rank == RANK_STAND_IN) continue;
        if (is_clock(cell) || (cell[0] && date_merit(cell) == 1 &&
                               cell_matches(&letters, "time|hour|zeit|heure|ora", MATCH_EDGE)))
            assign(file, ROLE_TIME, i);
    }
}

// The best column for a role that is not `taken`, or -1. A `rival` is as good.
static int best_named(const PriceFile *file, const Name *found, PriceRole role, int taken,
                      int *rival) {
    int best = *rival = -1;
    for (int i = 0; i < file->header.count; i++) {
        if (found[i].role != role || i == taken || i == index_of(file, ROLE_DATE)) continue;
        if (best < 0 || found[i].rank > found[best].rank) best = i, *rival = -1;
        else if (found[i].rank == found[best].rank && *rival < 0) *rival = i;
    }
    return best;
}

static void find_volumes_by_name(PriceFile *file, const Name *found) {
    int rival, volume = best_named(file, found, ROLE_VOLUME, -1, &rival);
    int other = best_named(file, found, ROLE_VOLUME, volume, &rival);
    int quote = best_named(file, found, ROLE_QUOTE_VOLUME, -1, &rival);
    // MetaTrader counts ticks, and for currencies leaves the real volume at zero.
    if (other >= 0 && found[other].rank == RANK_STAND_IN) {
        if (strcmp(cell_at(&file->first, volume), "0") == 0) volume = other;
        other = -1;
    }
    if (quote < 0) quote = other;
    if (volume >= 0) assign(file, ROLE_VOLUME, volume);
    if (quote >= 0) assign(file, ROLE_QUOTE_VOLUME, quote);
    file->volumes_guessed = volume >= 0 && quote >= 0;
    file->volumes_tied = other >= 0 && quote == other && found[other].rank == found[volume].rank;
}

static bool find_by_name(PriceFile *file, const Name *found, Error *error) {
    long long line = file->layout->header_line;
    find_times_by_name(file, found);
    for (PriceRole role = ROLE_OPEN; role <= ROLE_SPLIT; role++) {
        if (role == ROLE_VOLUME || role == ROLE_QUOTE_VOLUME) continue;
        int rival, best = best_named(file, found, role, -1, &rival);
        if (best >= 0) assign(file, role, best);
        if (rival < 0) continue;
        error_set(error, ERROR_INPUT,
                  "on line %lld, both column %d (%s) and column %d (%s) could be the %s", line,
                  best + 1, file->layout->columns[role].heading, rival + 1,
                  cell_shown(file->header.cells[rival]).text, prices_role_name(role));
        return price_fail_columns(file, error);
    }
    if (!price_has(file, ROLE_OPEN) || found[index_of(file, ROLE_OPEN)].rank == RANK_STAND_IN)
        reassign(file, ROLE_ADJUSTED_CLOSE, ROLE_CLOSE);
    find_volumes_by_name(file, found);
    PriceRole missing = missing_role(file);
    if (missing == ROLE_COUNT) return true;
    error_set(error, ERROR_INPUT, "the header on line %lld has no column for the %s", line,
              prices_role_name(missing));
    return price_fail_columns(file, error);
}

static bool is_word(const char *cell) { return !cell_is_missing(cell) && !cell_is_number(cell); }

// Such as a symbol. In the first row alone, it is a bad cell.
static bool holds_words(const PriceFile *file, int index) {
    return is_word(cell_at(&file->first, index)) && is_word(cell_at(&file->second, index));
}

static bool is_free(const PriceFile *file, int index) {
    for (PriceRole role = 0; role < ROLE_COUNT; role++)
        if (index == index_of(file, role)) return false;
    return true;
}

static bool may_hold_symbols(const PriceFile *file, int index) {
    const char *cell = cell_at(&file->first, index);
    CellText letters = cell_letters(cell, strlen(cell));
    return is_free(file, index) && holds_words(file, index) && letters.text[0] &&
           cell_date_spelling(cell) == DATES_COUNT &&
           !cell_matches(&letters, WEEKDAYS, MATCH_WHOLE);
}

// Only an index or a symbol stands before the date. A later one is a volume that looks like it.
static int date_by_place(const TableRow *row) {
    for (int i = 0; i + 4 < row->filled && i < 4; i++)
        if (cell_date_spelling(row->cells[i]) != DATES_COUNT) return i;
    return 0;
}

// The time, then four prices and a volume. guesses.c tests that against the bars.
static bool find_by_place(PriceFile *file, Error *error) {
    const TableRow *row = &file->first;
    int date = date_by_place(row), next = date + 1;
    assign(file, ROLE_DATE, date);
    const char *after = cell_at(row, next);
    int64_t time;
    bool joined = strlen(row->cells[date]) == 8 && strspn(row->cells[date], DIGITS) == 8;
    bool clock = cell_clock(after, 6, &time);
    if (strchr(after, ':') || (clock && !cell_is_number(after)) ||
        (clock && joined && strlen(after) == 6 && row->filled - next > 5))
        assign(file, ROLE_TIME, next++);
    while (row->filled - next > 4 && holds_words(file, next)) next++;
    for (int i = next - 1; i >= 0; i--)
        if (may_hold_symbols(file, i)) assign(file, ROLE_SYMBOL, i);
    int numbers = row->filled - next;
    if (numbers == 1) {
        assign(file, ROLE_CLOSE, next);
        return true;
    }
    if (numbers < 4) {
        error_set(error, ERROR_INPUT, "it has no header, and line %lld has %d cells after its time",
                  (long long)file->first_line, MAX(numbers, 0));
        return price_fail_columns(file, error);
    }
    for (PriceRole role = ROLE_OPEN; role <= ROLE_CLOSE; role++) assign(file, role, next++);
    file->prices_guessed = true;
    if (!holds_words(file, next) && next < MAX(row->filled, MIN(row->count, file->second.filled)))
        assign(file, ROLE_VOLUME, next);
    // Binance follows the volume with the closing time and the volume in currency.
    if (numbers >= 7 && cell_date_spelling(row->cells[next + 1]) == DATES_EPOCH) {
        assign(file, ROLE_QUOTE_VOLUME, next + 2);
        file->volumes_guessed = true;
    }
    return true;
}

// Left out, it would put the afternoon before the morning.
static bool check_half_day(const PriceFile *file, Error *error) {
    int index = MAX(index_of(file, ROLE_DATE), index_of(file, ROLE_TIME)) + 1;
    const char *cell = cell_at(&file->first, index);
    if (strcasecmp(cell, "am") != 0 && strcasecmp(cell, "pm") != 0) return true;
    return FAIL_INPUT(
        error, "%s: line %lld, column %d: '%s' is parted from its time; put both in one cell",
        file->lines.name, (long long)file->first_line, index + 1, cell);
}

// A header may lack a heading for the time of day, or for R's row names. If it does not fit the
// rows in some other way, `columns` takes its place.
static void fit_header(PriceFile *file) {
    TableRow *header = &file->header;
    const TableRow *row = &file->first;
    if (!header->count || (file->second.count && file->second.count != row->count)) return;
    int date = 0, gap = -1;
    while (date < header->count && name_of(header->cells[date]).role != ROLE_DATE) date++;
    if (is_clock(cell_at(row, date + 1)) && name_of(cell_at(header, date + 1)).role != ROLE_DATE)
        gap = date + 1;
    else if (row->filled > header->count &&
             cell_date_spelling(cell_at(row, date < header->count ? date + 1 : 0)) != DATES_COUNT &&
             (date == header->count || cell_date_spelling(row->cells[date]) == DATES_COUNT))
        gap = 0;
    if (gap >= 0 && gap <= header->count && row->count == header->count + 1) {
        memmove(header->cells + gap + 1, header->cells + gap,
                (size_t)(header->count++ - gap) * sizeof *header->cells);
        header->cells[gap] = gap ? "time" : "";
        header->filled++;
    }
    if (file->format.columns && !price_row_fits(row, header)) header->count = 0;
}

// A column of symbols counts even where `columns` leaves it out, or assets would be mixed.
// Under an unknown heading, it is one that starts with the same word in capitals twice.
static void find_symbol(PriceFile *file, const Name *found) {
    int rival, best = best_named(file, found, ROLE_SYMBOL, -1, &rival);
    if (best >= 0 && is_free(file, best) && !price_has(file, ROLE_SYMBOL) &&
        (found[best].rank > RANK_STAND_IN || is_word(cell_at(&file->first, best))))
        assign(file, ROLE_SYMBOL, best);
    for (int i = 0; i < file->first.count && !price_has(file, ROLE_SYMBOL); i++) {
        const char *cell = file->first.cells[i];
        file->symbols.guessed = may_hold_symbols(file, i) &&
                                !strpbrk(cell, "abcdefghijklmnopqrstuvwxyz") &&
                                strcmp(cell, cell_at(&file->second, i)) == 0;
        if (file->symbols.guessed) assign(file, ROLE_SYMBOL, i);
    }
}

bool price_columns_find(PriceFile *file, Error *error) {
    fit_header(file);
    Name found[TABLE_MAX_CELLS] = {0};
    for (int i = 0; i < file->header.count; i++) found[i] = name_of(file->header.cells[i]);
    bool ok = file->format.columns ? find_by_option(file, error)
              : file->header.count ? find_by_name(file, found, error)
                                   : find_by_place(file, error);
    find_symbol(file, found);
    return ok && check_half_day(file, error);
}
