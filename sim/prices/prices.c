// From the rows of a price file to bars in the order of time.
#include "sim/prices/prices.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/common.h"
#include "sim/prices/file.h"

// A separator that is lost or added moves every later cell into the wrong column.
static bool check_width(const PriceFile *file, Error *error) {
    int64_t header = file->header.count ? file->layout->header_line : 0;
    const TableRow *model = header ? &file->header : &file->first, *row = &file->row;
    if (price_row_fits(row, model)) return true;
    bool longer = row->filled > model->count;
    return FAIL_INPUT(
        error, "%s: line %lld, column %d: the count of cells is %d, and on line %lld it is %d; %s",
        file->lines.name, (long long)file->lines.line, MIN(row->count, model->count) + 1,
        longer ? row->filled : row->count, (long long)(header ? header : file->first_line),
        model->filled,
        longer ? "a cell that holds the separator needs quotes" : "complete it or remove it");
}

// True, with the error, if the cell would be read without its last words.
static bool blames_zone(const PriceFile *file, PriceRole role, Error *error) {
    CellText cell = cell_shown(price_cell(file, role));
    char *space;
    int64_t time;
    do {
        space = strrchr(cell.text, ' ');
        if (!space || !cell_letters(space + 1, 2).text[0] || !strchr(cell.text, ':')) return false;
        *space = '\0';
    } while (cell_date_spelling(cell.text) == DATES_COUNT && !cell_clock(cell.text, 0, &time));
    error_set(error, ERROR_INPUT,
              "the time zone '%s' has no single offset that hotloop knows; export the times in UTC "
              "or with an offset such as -05:00, or remove the name to keep local times",
              cell_shown(price_cell(file, role) + (space + 1 - cell.text)).text);
    return !price_fail_at(file, role, error);
}

static bool fail_date(const PriceFile *file, Error *error) {
    const char *cell = price_cell(file, ROLE_DATE), *prefix = file->format.prefix;
    CellText shown = cell_shown(cell);
    if (blames_zone(file, ROLE_DATE, error)) return false;
    if (!cell[0])
        error_set(error, ERROR_INPUT, "the date is missing; fill it in or remove the row");
    else if (cell_is_number(cell) && strpbrk(cell, "Ee"))
        error_set(error, ERROR_INPUT,
                  "a spreadsheet has rounded the time to '%s'; save it with all its digits",
                  shown.text);
    else if (cell_is_number(cell) || cell_date_spelling(cell) != DATES_COUNT)
        error_set(error, ERROR_INPUT,
                  "'%s' is not a date under %sdate_format=%s; correct it, or give another (dmy, "
                  "mdy, ymd, serial, s, ms, us or ns)",
                  shown.text, prefix, date_spelling_name(file->dates));
    else
        error_set(error, ERROR_INPUT,
                  "'%s' is not a date; write it like 2024-01-31 16:00, or remove the row",
                  shown.text);
    return price_fail_at(file, ROLE_DATE, error);
}

static void keep_example(const PriceFile *file, DateSpelling spelling, int64_t time) {
    PriceLayout *layout = file->layout;
    layout->date_format = date_spelling_name(spelling);
    layout->example_time = time;
    snprintf(layout->date_example, sizeof layout->date_example, "%.40s%s%.20s",
             cell_shown(price_cell(file, ROLE_DATE)).text, price_has(file, ROLE_TIME) ? " " : "",
             cell_shown(price_cell(file, ROLE_TIME)).text);
}

static bool read_time(const PriceFile *file, Moment *moment, Error *error) {
    if (!cell_moment(price_cell(file, ROLE_DATE), file->dates, file->year, moment))
        return fail_date(file, error);
    int64_t clock = 0;
    const char *cell = price_cell(file, ROLE_TIME);
    if (price_has(file, ROLE_TIME) && !moment->has_clock &&
        !cell_clock(cell, file->clock_width, &clock)) {
        if (blames_zone(file, ROLE_TIME, error)) return false;
        error_set(error, ERROR_INPUT, "'%s' is not a time of day; write it like 16:00",
                  cell_shown(cell).text);
        return price_fail_at(file, ROLE_TIME, error);
    }
    moment->time += clock;
    if (!file->layout->date_format) keep_example(file, moment->spelling, moment->time);
    return true;
}

static bool read_value(const PriceFile *file, PriceRole role, double *value, Error *error) {
    const char *cell = price_cell(file, role), *fault;
    bool volume = role == ROLE_VOLUME || role == ROLE_QUOTE_VOLUME;
    if (!cell_number(cell, file->layout->decimal, volume, value))
        fault = !cell[0] ? "is empty"
                : !cell_number(cell, file->layout->decimal == '.' ? ',' : '.', volume, value)
                    ? "is not a number"
                : file->layout->decimal == '.' ? "is not a number in a file with decimal points"
                                               : "is not a number in a file with decimal commas";
    else if (volume && *value < 0) fault = "is a volume below zero";
    else if (!volume && *value <= 0) fault = "is a price at or below zero";
    else if (*value > LARGEST_NUMBER || (!volume && *value < SMALLEST_PRICE))
        fault = "is outside " QUOTE(SMALLEST_PRICE) " to " QUOTE(LARGEST_NUMBER);
    else return true;
    if (cell[0]) error_set(error, ERROR_INPUT, "'%s' %s", cell_shown(cell).text, fault);
    else error_set(error, ERROR_INPUT, "the cell %s", fault);
    size_t used = strlen(error->message);
    snprintf(error->message + used, sizeof error->message - used, "; correct it or remove the row");
    return price_fail_at(file, role, error);
}

// Rows of one kind that are let pass with a warning.
typedef struct {
    int64_t count, first_line;
} Tally;

typedef struct {
    Tally empty_rows, missing_volumes, footer;
    Error footer_fault; // which holds if a bar follows
    Error quote_fault;  // which holds if the second volume proves to be one
} Leniency;

static void tally(Tally *rows, const PriceFile *file) {
    if (rows->count++ == 0) rows->first_line = file->lines.line;
}

static bool lacks_price(const PriceFile *file, PriceRole role) {
    const char *cell = price_cell(file, role);
    return cell_is_missing(cell) || !cell[strspn(cell, "0.,$")];
}

// A holiday or a halt. Some vendors carry the last close into its row.
static bool has_no_prices(const PriceFile *file) {
    if (!price_has(file, ROLE_OPEN)) return lacks_price(file, ROLE_CLOSE);
    return lacks_price(file, ROLE_OPEN) && lacks_price(file, ROLE_HIGH) &&
           lacks_price(file, ROLE_LOW);
}

// A split is written as 4, 4:1, 4/1 or 4-for-1. One that is not read shows as a jump.
static bool read_adjustment(const PriceFile *file, Adjustment *adjustment, Error *error) {
    const char *cell = price_cell(file, ROLE_SPLIT);
    double ratio;
    if (!cell_number(cell, file->layout->decimal, false, &ratio)) {
        char *rest;
        ratio = strtod(cell, &rest);
        ratio /= strtod(rest + strcspn(rest, DIGITS), NULL);
    }
    adjustment->split = ratio >= 1e-6 && ratio <= 1e6 ? ratio : 1;
    return lacks_price(file, ROLE_ADJUSTED_CLOSE) ||
           read_value(file, ROLE_ADJUSTED_CLOSE, &adjustment->close, error);
}

static bool read_values(const PriceFile *file, Bar *bar, Leniency *lenient, Error *error) {
    for (PriceRole role = ROLE_OPEN; role <= ROLE_QUOTE_VOLUME; role++) {
        if (!price_has(file, role)) continue;
        if (role >= ROLE_VOLUME && cell_is_missing(price_cell(file, role))) {
            if (role == ROLE_VOLUME) tally(&lenient->missing_volumes, file);
        } else if (!read_value(file, role, bar_value(bar, role), error)) {
            if (role != ROLE_QUOTE_VOLUME || !file->volumes_guessed) return false;
            if (lenient->quote_fault.kind == ERROR_NONE) lenient->quote_fault = *error;
            bar->quote_volume = 0;
        }
    }
    if (!price_has(file, ROLE_OPEN)) bar->open = bar->high = bar->low = bar->close;
    return true;
}

static ReadResult next_bar(PriceFile *file, Bar *bar, Leniency *lenient, Error *error) {
    ReadResult result;
    while ((result = price_file_next(file, error)) == READ_ONE) {
        Moment moment;
        if (!check_width(file, error) || !read_time(file, &moment, error)) {
            if (price_row_repeats_preamble(file)) continue; // files that were joined
            if (!price_row_is_text(file)) return READ_FAILED;
            if (lenient->footer.count == 0) lenient->footer_fault = *error;
            tally(&lenient->footer, file);
        } else if (lenient->footer.count > 0) {
            *error = lenient->footer_fault;
            return READ_FAILED;
        } else if (price_symbol_is_other(file)) {
            continue;
        } else if (has_no_prices(file)) {
            tally(&lenient->empty_rows, file);
        } else {
            *bar = (Bar){.time = moment.time};
            file->short_years |= moment.short_year;
            if (moment.year) file->year = moment.year;
            return read_values(file, bar, lenient, error) ? READ_ONE : READ_FAILED;
        }
    }
    return result;
}

static void start_over(PriceFile *file, Leniency *lenient) {
    table_rewind(&file->lines);
    *lenient = (Leniency){0};
    file->year = file->first_year;
    file->symbols = (Symbols){.guessed = file->symbols.guessed};
    file->layout->date_format = NULL;
}

static bool grow(PriceFile *file, Prices *prices, size_t capacity) {
    Bar *bars = realloc(prices->bars, capacity * sizeof *bars);
    if (bars) prices->bars = bars;
    if (!price_has(file, ROLE_ADJUSTED_CLOSE) && !price_has(file, ROLE_SPLIT)) return bars;
    Adjustment *adjustments = realloc(file->adjustments, capacity * sizeof *adjustments);
    if (adjustments) file->adjustments = adjustments;
    return bars && adjustments;
}

static bool read_bars(PriceFile *file, Prices *prices, Leniency *lenient, Error *error) {
    start_over(file, lenient);
    ReadResult result;
    Bar bar;
    for (size_t capacity = 0; (result = next_bar(file, &bar, lenient, error)) == READ_ONE;) {
        // Two-digit years follow on from the row before. If they lead into the future, the first
        // was a century earlier.
        if (file->short_years && file->year > LAST_SHORT_YEAR && file->first_year == NEAR_YEAR) {
            file->first_year -= 100;
            prices->count = 0;
            start_over(file, lenient);
            continue;
        }
        if ((size_t)prices->count == capacity && !grow(file, prices, capacity += capacity + 1024))
            return FAIL_INPUT(error, "too little memory for %s", file->lines.name);
        if (file->adjustments) {
            file->adjustments[prices->count] = (Adjustment){.time = bar.time};
            if (!read_adjustment(file, &file->adjustments[prices->count], error)) return false;
        }
        prices->bars[prices->count++] = bar;
    }
    prices->layout.empty_rows = lenient->empty_rows.count;
    return result == READ_END && price_symbols_check(file, prices->count, error) &&
           (prices->count > 0 || FAIL_INPUT(error, "%s has no row with prices", file->lines.name));
}

// ROLE_COUNT if there is none.
static PriceRole first_difference(const PriceFile *file, Bar a, Bar b) {
    for (PriceRole role = ROLE_OPEN; role <= ROLE_QUOTE_VOLUME; role++)
        if (price_has(file, role) && *bar_value(&a, role) != *bar_value(&b, role)) return role;
    return ROLE_COUNT;
}

// Bars do not keep their lines, so this reads the file again to find them.
static bool fail_conflict(PriceFile *file, int64_t time, Error *error) {
    Leniency lenient;
    Bar first = {0}, bar;
    int64_t first_line = 0;
    PriceRole role = ROLE_COUNT;
    start_over(file, &lenient);
    while (role == ROLE_COUNT && next_bar(file, &bar, &lenient, error) == READ_ONE) {
        if (bar.time != time) continue;
        if (!first_line) first = bar, first_line = file->lines.line;
        role = first_difference(file, first, bar);
    }
    if (role == ROLE_COUNT) return false;
    error_set(error, ERROR_INPUT,
              "line %lld has the same time, %s, but %.15g where this one has %.15g; a file holds "
              "one bar of one asset for each time, so remove one of the duplicates",
              (long long)first_line, prices_time_text(time).text, *bar_value(&first, role),
              *bar_value(&bar, role));
    return price_fail_at(file, role, error);
}

static bool drop_duplicates(PriceFile *file, Prices *prices, Error *error) {
    Bar *bars = prices->bars;
    Adjustment *adjustments = file->adjustments;
    int64_t last = 0;
    for (int64_t i = 1; i < prices->count; i++) {
        if (bars[i].time != bars[last].time) {
            bars[++last] = bars[i];
            if (adjustments) adjustments[last] = adjustments[i];
        } else if (first_difference(file, bars[last], bars[i]) != ROLE_COUNT) {
            return fail_conflict(file, bars[i].time, error);
        } else if (adjustments && adjustments[last].close != adjustments[i].close) {
            return FAIL_INPUT(error, "%s has two adjusted closes at %s; download it in one piece",
                              file->lines.name, prices_time_text(bars[i].time).text);
        }
    }
    prices->layout.duplicates = prices->count - (last + 1);
    prices->count = last + 1;
    return true;
}

static void complete_volumes(const PriceFile *file, Prices *prices) {
    for (Bar *bar = prices->bars; bar < prices->bars + prices->count; bar++) {
        if (!price_has(file, ROLE_QUOTE_VOLUME) || bar->quote_volume == 0)
            bar->quote_volume = bar->volume * bar->close;
        else if (!price_has(file, ROLE_VOLUME)) bar->volume = bar->quote_volume / bar->close;
    }
}

void price_warn(Prices *prices, const char *format, ...) {
    Error *warning = &prices->warning;
    size_t used = strlen(warning->message);
    if (used > 0 && used + 2 < sizeof warning->message)
        used = stpcpy(warning->message + used, "; ") - warning->message;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(warning->message + used, sizeof warning->message - used, format, arguments);
    va_end(arguments);
    warning->kind = ERROR_INPUT;
}

static void warn_of_rows(Prices *prices, Tally rows, const char *what) {
    if (rows.count == 1) price_warn(prices, "%s: line %lld", what, (long long)rows.first_line);
    if (rows.count > 1)
        price_warn(prices, "%s: line %lld and %lld more", what, (long long)rows.first_line,
                   (long long)rows.count - 1);
}

static void warn(const PriceFile *file, const Leniency *lenient, Prices *prices) {
    Error *warning = &prices->warning;
    if (!price_has(file, ROLE_OPEN))
        price_warn(prices, "it has only closes, which stand for the open, high and low too");
    int unread = file->first.filled;
    for (PriceRole role = 0; role < ROLE_COUNT; role++) unread -= price_has(file, role);
    if (unread > 0 && !file->format.columns && !price_has(file, ROLE_VOLUME) &&
        !price_has(file, ROLE_QUOTE_VOLUME))
        price_warn(prices,
                   "no column is known to be the volume, so it is 0 unless %scolumns names one",
                   file->format.prefix);
    warn_of_rows(prices, lenient->empty_rows, "left out for having no prices");
    warn_of_rows(prices, lenient->missing_volumes, "a missing volume counts as 0");
    warn_of_rows(prices, lenient->footer, "left out as text below the table");
    int64_t odd = 0, earliest = 0;
    for (int64_t i = prices->count - 1; i >= 0; i--)
        if (!bar_is_consistent(&prices->bars[i])) odd++, earliest = prices->bars[i].time;
    if (odd > 0)
        price_warn(prices,
                   "the low and the high do not enclose the open and the close in %lld of %lld "
                   "bars, first at %s",
                   (long long)odd, (long long)prices->count, prices_time_text(earliest).text);
    if (warning->kind != ERROR_NONE) error_prefix(warning, "%s", file->lines.name);
}

static bool take_splits(PriceFile *file, Error *error) {
    static const char *const rules[] = {"adjust", "marked", "raw"};
    const char *given = file->format.splits;
    while (file->splits < SPLITS_NOT_GIVEN &&
           (!given || strcasecmp(given, rules[file->splits]) != 0))
        file->splits++;
    if (file->splits == SPLITS_RAW)
        file->layout->columns[ROLE_ADJUSTED_CLOSE] = file->layout->columns[ROLE_SPLIT] =
            (PriceColumn){0};
    return !given || file->splits != SPLITS_NOT_GIVEN ||
           FAIL_INPUT(error, "%ssplits must be adjust, marked or raw, not '%s'",
                      file->format.prefix, cell_shown(given).text);
}

static bool read_file(PriceFile *file, const char *path, Prices *prices, Error *error) {
    Leniency lenient;
    if (!price_file_open(file, path, error) || !price_columns_find(file, error) ||
        !take_splits(file, error) || !price_spelling_find(file, error) ||
        !read_bars(file, prices, &lenient, error) || !price_order_sort(file, prices, error) ||
        !drop_duplicates(file, prices, error) || !price_guesses_check(file, prices, error))
        return false;
    if (lenient.quote_fault.kind != ERROR_NONE && price_has(file, ROLE_QUOTE_VOLUME)) {
        *error = lenient.quote_fault;
        return false;
    }
    complete_volumes(file, prices);
    if (!price_splits_apply(file, prices, error)) return false;
    warn(file, &lenient, prices);
    return true;
}

bool prices_read(Prices *prices, const char *path, PriceFormat format, Error *error) {
    *prices = (Prices){0};
    PriceFile file = {.format = format, .layout = &prices->layout, .first_year = NEAR_YEAR};
    if (!format.prefix) file.format.prefix = "";
    Error fault = {0}; // rows that are let pass write to it too
    bool ok = read_file(&file, path, prices, &fault);
    price_file_close(&file);
    if (ok) return true;
    *error = fault;
    prices_release(prices);
    return false;
}

void prices_release(Prices *prices) {
    free(prices->bars);
    *prices = (Prices){0};
}
