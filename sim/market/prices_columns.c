// Which column is which: by the option `columns`, or else by the header, or else by place.
#include <string.h>

#include "base/common.h"
#include "base/text.h"
#include "sim/market/prices_file.h"

const char *prices_role_name(PriceRole role) {
    static const char *const names[] = {"date", "time",  "open",   "high",
                                        "low",  "close", "volume", "quote_volume"};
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
     "data|ora|czas|tijd|dtyyyymmdd"},
    {ROLE_OPEN, RANK_PLAIN, MATCH_WHOLE,
     "open|o|open "
     "price|opening|eröffnung|eröffn|eroeffnung|erster|ouverture|ouv|apertura|abertura|otwarcie"},
    {ROLE_HIGH, RANK_PLAIN, MATCH_WHOLE,
     "high|h|high price|max|hoch|höchst|haut|plus haut|máximo|máxima|massimo|najwyzszy|hoog"},
    {ROLE_LOW, RANK_PLAIN, MATCH_WHOLE,
     "low|l|low price|min|tief|tiefst|bas|plus bas|mínimo|mínima|minimo|najnizszy|laag"},
    {ROLE_CLOSE, RANK_PLAIN, MATCH_WHOLE,
     "close|c|close "
     "price|closing|schluss|schluß|clôture|cloture|cierre|chiusura|fechamento|zamkniecie|slot"},
    {ROLE_VOLUME, RANK_PLAIN, MATCH_WHOLE, "volume|vol|v|volumen|stück|stücke|stuecke|wolumen"},
    {ROLE_CLOSE, RANK_STAND_IN, MATCH_WHOLE,
     "price|last|last price|latest|zuletzt|kurs|dernier|último|ultimo"},
    {ROLE_COUNT, RANK_NONE, MATCH_PART,
     "adj|prev|openint|taker|buy|sell|change|volatility|zone|frame"},
    {ROLE_DATE, RANK_STAND_IN, MATCH_PART,
     "closetime|timeclose|closedate|endtime|periodend|timehigh|timelow|update"},
    {ROLE_DATE, RANK_PLAIN, MATCH_PART, "opentime|timeopen|starttime|periodstart"},
    {ROLE_DATE, RANK_QUALIFIED, MATCH_EDGE, "date|time|timestamp|unix|start|datum"},
    {ROLE_QUOTE_VOLUME, RANK_PLAIN, MATCH_PART, "quotevol|quoteassetvol|volumequote|turnover"},
    {ROLE_QUOTE_VOLUME, RANK_PLAIN, MATCH_WHOLE, "volume to|volume currency|umsatz"},
    {ROLE_VOLUME, RANK_STAND_IN, MATCH_PART, "tickvol"},
    {ROLE_VOLUME, RANK_QUALIFIED, MATCH_EDGE, "volume|vol|quantity|shares traded"},
    {ROLE_OPEN, RANK_QUALIFIED, MATCH_EDGE, "open|eröffn"},
    {ROLE_HIGH, RANK_QUALIFIED, MATCH_EDGE, "high|hoch|höchst"},
    {ROLE_LOW, RANK_QUALIFIED, MATCH_EDGE, "low|tief"},
    {ROLE_CLOSE, RANK_QUALIFIED, MATCH_EDGE, "close|closing|schluss"},
};

static const Name *name_of(const char *heading) {
    static const Name unknown = {ROLE_COUNT, RANK_NONE, MATCH_WHOLE, ""};
    CellText letters = cell_letters(heading, strlen(heading));
    // 2020-01-31T10:00 has only the letter T, and 52W is no name either.
    if (is_digit(*heading) && strlen(letters.text) < 3) return &unknown;
    for (int i = 0; i < COUNT_OF(names); i++)
        if (cell_matches(&letters, names[i].words, names[i].match)) return &names[i];
    return &unknown;
}

bool price_name_is_known(const char *heading) { return name_of(heading)->rank != RANK_NONE; }

bool price_fail_columns(const PriceFile *file, Error *error) {
    Error cause = *error;
    return FAIL_INPUT(error,
                      "%s: %s; name the columns in their order, with - for one to leave out, as in "
                      "%scolumns=date,-,open,high,low,close,volume",
                      file->lines.name, cause.message, file->format.prefix);
}

static const char *cell_at(const PriceRow *row, int index) {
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

static bool has(const PriceFile *file, PriceRole role) { return index_of(file, role) >= 0; }

// ROLE_COUNT if there is none. Closes alone will do.
static PriceRole missing_role(const PriceFile *file) {
    if (!has(file, ROLE_CLOSE)) return ROLE_CLOSE;
    if (!has(file, ROLE_DATE)) return ROLE_DATE;
    bool any = has(file, ROLE_OPEN) || has(file, ROLE_HIGH) || has(file, ROLE_LOW);
    for (PriceRole role = ROLE_OPEN; any && role < ROLE_CLOSE; role++)
        if (!has(file, role)) return role;
    return ROLE_COUNT;
}

static bool take_listed(PriceFile *file, const char *word, int index, Error *error) {
    if (!word[strspn(word, "-_")]) return true;
    CellText letters = cell_letters(word, strlen(word));
    const Name *known = name_of(word);
    PriceRole role = known->rank == RANK_PLAIN ? known->role : ROLE_COUNT;
    if (strcmp(letters.text, "time") == 0) role = ROLE_TIME;
    if (role == ROLE_COUNT) {
        Suggestion suggestion = {.typed = word};
        for (role = 0; role < ROLE_COUNT; role++)
            suggestion_offer(&suggestion, prices_role_name(role));
        return FAIL_INPUT(
            error,
            "%scolumns has '%s', which is none of date, time, open, high, low, close, "
            "volume, quote_volume, and - for a column to leave out%s",
            file->format.prefix, cell_shown(word).text, suggestion_text(&suggestion).text);
    }
    if (has(file, role))
        return FAIL_INPUT(error, "%scolumns has %s twice", file->format.prefix,
                          prices_role_name(role));
    assign(file, role, index);
    return true;
}

static bool find_by_option(PriceFile *file, Error *error) {
    const char *prefix = file->format.prefix;
    char text[TABLE_LINE_BYTES], *words[TABLE_MAX_CELLS];
    snprintf(text, sizeof text, "%s", file->format.columns);
    for (char *at = text; (at = strpbrk(at, "[]'"));) *at = ' '; // a list, as YAML writes one
    int count = table_split(text, strchr(text, ';') ? ';' : ',', words);
    int width = MAX(file->header.count, file->first.count);
    if (count > width)
        return FAIL_INPUT(error, "%scolumns has %d names, and %s has %d columns", prefix, count,
                          file->lines.name, width);
    for (int i = 0; i < count; i++)
        if (!take_listed(file, words[i], i, error)) return false;
    if (!has(file, ROLE_DATE) && has(file, ROLE_TIME)) {
        assign(file, ROLE_DATE, index_of(file, ROLE_TIME));
        file->layout->columns[ROLE_TIME] = (PriceColumn){0};
    }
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

static void find_times_by_name(PriceFile *file, const Name *const *found) {
    int date = -1, best = -1;
    for (int i = 0; i < file->header.count; i++) {
        if (found[i]->role != ROLE_DATE) continue;
        int merit = date_merit(cell_at(&file->first, i));
        if (merit > 1 && found[i]->rank > RANK_STAND_IN) merit += 4;
        merit = (RANK_PLAIN + 1) * merit + (int)found[i]->rank;
        if (merit > best) best = merit, date = i;
    }
    // pandas leaves its index without a name, and yfinance heads it "Price".
    const char *leading = file->first.cells[0];
    if (date < 0 && found[0]->rank <= RANK_STAND_IN && cell_date_spelling(leading) != DATES_COUNT)
        date = 0;
    if (date < 0) return;
    assign(file, ROLE_DATE, date);
    if (date_merit(cell_at(&file->first, date)) == 4) return;
    for (int i = 0; i < file->header.count && !has(file, ROLE_TIME); i++) {
        const char *cell = cell_at(&file->first, i), *heading = file->header.cells[i];
        if (!cell[0]) cell = cell_at(&file->second, i); // daily bars may leave the column empty
        CellText letters = cell_letters(heading, strlen(heading));
        if (i == date || found[i]->role != ROLE_DATE || found[i]->rank == RANK_STAND_IN) continue;
        if (is_clock(cell) || (cell[0] && date_merit(cell) == 1 &&
                               cell_matches(&letters, "time|hour|zeit|heure|ora", MATCH_EDGE)))
            assign(file, ROLE_TIME, i);
    }
}

// The best column for a role that is not `taken`, or -1. A `rival` is as good.
static int best_named(const PriceFile *file, const Name *const *found, PriceRole role, int taken,
                      int *rival) {
    int best = *rival = -1;
    for (int i = 0; i < file->header.count; i++) {
        if (found[i]->role != role || i == taken || i == index_of(file, ROLE_DATE)) continue;
        if (best < 0 || found[i]->rank > found[best]->rank) best = i, *rival = -1;
        else if (found[i]->rank == found[best]->rank && *rival < 0) *rival = i;
    }
    return best;
}

static void find_volumes_by_name(PriceFile *file, const Name *const *found) {
    int rival, volume = best_named(file, found, ROLE_VOLUME, -1, &rival);
    int other = best_named(file, found, ROLE_VOLUME, volume, &rival);
    int quote = best_named(file, found, ROLE_QUOTE_VOLUME, -1, &rival);
    // MetaTrader counts ticks, and for currencies leaves the real volume at zero.
    if (other >= 0 && found[other]->rank == RANK_STAND_IN) {
        if (strcmp(cell_at(&file->first, volume), "0") == 0) volume = other;
        other = -1;
    }
    if (quote < 0) quote = other;
    if (volume >= 0) assign(file, ROLE_VOLUME, volume);
    if (quote >= 0) assign(file, ROLE_QUOTE_VOLUME, quote);
    file->volumes_guessed = volume >= 0 && quote >= 0;
    file->volumes_tied = other >= 0 && quote == other && found[other]->rank == found[volume]->rank;
}

static bool find_by_name(PriceFile *file, Error *error) {
    const Name *found[TABLE_MAX_CELLS] = {name_of("")};
    long long line = file->layout->header_line;
    for (int i = 0; i < file->header.count; i++) found[i] = name_of(file->header.cells[i]);
    find_times_by_name(file, found);
    for (PriceRole role = ROLE_OPEN; role <= ROLE_CLOSE; role++) {
        int rival, best = best_named(file, found, role, -1, &rival);
        if (best >= 0) assign(file, role, best);
        if (rival < 0) continue;
        error_set(error, ERROR_INPUT,
                  "on line %lld, both column %d (%s) and column %d (%s) could be the %s", line,
                  best + 1, file->layout->columns[role].heading, rival + 1,
                  cell_shown(file->header.cells[rival]).text, prices_role_name(role));
        return price_fail_columns(file, error);
    }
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

// Only an index or a symbol stands before the date. A later one is a volume that looks like it.
static int date_by_place(const PriceRow *row) {
    for (int i = 0; i + 4 < row->filled && i < 4; i++)
        if (cell_date_spelling(row->cells[i]) != DATES_COUNT) return i;
    return 0;
}

// The time, then four prices and a volume. prices_guesses.c tests that against the bars.
static bool find_by_place(PriceFile *file, Error *error) {
    const PriceRow *row = &file->first;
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

bool price_columns_find(PriceFile *file, Error *error) {
    bool found = file->format.columns        ? find_by_option(file, error)
                 : file->layout->header_line ? find_by_name(file, error)
                                             : find_by_place(file, error);
    return found && check_half_day(file, error);
}
