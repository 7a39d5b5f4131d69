// From the rows of a price file to bars in the order of time.
#include "sim/market/prices.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/common.h"
#include "sim/market/prices_file.h"

// Far past any market, and within what a float holds.
#define SMALLEST_PRICE 1e-30
#define LARGEST_NUMBER 1e30

static bool has_column(const PriceFile *file, PriceRole role) {
    return file->layout->columns[role].number > 0;
}

// A separator that is lost or added moves every later cell into the wrong column.
static bool check_width(const PriceFile *file, Error *error) {
    int64_t header = file->layout->header_line;
    const PriceRow *model = header ? &file->header : &file->first, *row = &file->row;
    bool longer = row->filled > model->count;
    if (!longer && row->count >= model->filled) return true;
    bool quoted = false;
    for (const char *at = file->lines.text; (at = strchr(at, '"')); at++) quoted = !quoted;
    return FAIL_INPUT(
        error, "%s: line %lld, column %d: the count of cells is %d, and on line %lld it is %d; %s",
        file->lines.name, (long long)file->lines.line, MIN(row->count, model->count) + 1,
        longer ? row->filled : row->count, (long long)(header ? header : file->first_line),
        model->filled,
        quoted   ? "a quoted cell must end on its line"
        : longer ? "a cell that holds the separator needs quotes"
                 : "complete it or remove it");
}

static bool fail_date(const PriceFile *file, Error *error) {
    const char *cell = price_cell(file, ROLE_DATE), *prefix = file->format.prefix;
    CellText shown = cell_shown(cell);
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
             cell_shown(price_cell(file, ROLE_DATE)).text, has_column(file, ROLE_TIME) ? " " : "",
             cell_shown(price_cell(file, ROLE_TIME)).text);
}

static bool read_time(const PriceFile *file, int64_t *time, Error *error) {
    Moment moment;
    if (!cell_moment(price_cell(file, ROLE_DATE), file->dates, &moment))
        return fail_date(file, error);
    int64_t clock = 0;
    const char *cell = price_cell(file, ROLE_TIME);
    if (has_column(file, ROLE_TIME) && !moment.has_clock &&
        !cell_clock(cell, file->clock_width, &clock)) {
        error_set(error, ERROR_INPUT, "'%s' is not a time of day; write it like 16:00",
                  cell_shown(cell).text);
        return price_fail_at(file, ROLE_TIME, error);
    }
    *time = moment.time + clock;
    if (!file->layout->date_format) keep_example(file, moment.spelling, *time);
    return true;
}

static bool read_value(const PriceFile *file, PriceRole role, double *value, Error *error) {
    const char *cell = price_cell(file, role), *fault;
    bool volume = role >= ROLE_VOLUME;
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

// Yahoo writes such a row for a holiday.
static bool has_no_prices(const PriceFile *file) {
    for (PriceRole role = ROLE_OPEN; role <= ROLE_CLOSE; role++)
        if (!cell_is_missing(price_cell(file, role))) return false;
    return true;
}

static bool read_values(const PriceFile *file, Bar *bar, Leniency *lenient, Error *error) {
    for (PriceRole role = ROLE_OPEN; role < ROLE_COUNT; role++) {
        if (!has_column(file, role)) continue;
        if (role >= ROLE_VOLUME && cell_is_missing(price_cell(file, role))) {
            if (role == ROLE_VOLUME) tally(&lenient->missing_volumes, file);
        } else if (!read_value(file, role, bar_value(bar, role), error)) {
            if (role != ROLE_QUOTE_VOLUME || !file->volumes_guessed) return false;
            if (lenient->quote_fault.kind == ERROR_NONE) lenient->quote_fault = *error;
            bar->quote_volume = 0;
        }
    }
    if (!has_column(file, ROLE_OPEN)) bar->open = bar->high = bar->low = bar->close;
    return true;
}

static ReadResult next_bar(PriceFile *file, Bar *bar, Leniency *lenient, Error *error) {
    ReadResult result;
    while ((result = price_file_next(file, error)) == READ_ONE) {
        *bar = (Bar){0};
        if (!check_width(file, error) || !read_time(file, &bar->time, error)) {
            if (price_row_repeats_preamble(file)) continue; // files that were joined
            if (!price_row_is_text(file)) return READ_FAILED;
            if (lenient->footer.count == 0) lenient->footer_fault = *error;
            tally(&lenient->footer, file);
        } else if (lenient->footer.count > 0) {
            *error = lenient->footer_fault;
            return READ_FAILED;
        } else if (has_no_prices(file)) {
            tally(&lenient->empty_rows, file);
        } else {
            return read_values(file, bar, lenient, error) ? READ_ONE : READ_FAILED;
        }
    }
    return result;
}

static bool read_bars(PriceFile *file, Prices *prices, Leniency *lenient, Error *error) {
    price_file_rewind(file);
    ReadResult result;
    Bar bar;
    for (size_t capacity = 0; (result = next_bar(file, &bar, lenient, error)) == READ_ONE;) {
        if ((size_t)prices->count == capacity) {
            capacity = 2 * capacity + 1024;
            Bar *grown = realloc(prices->bars, capacity * sizeof bar);
            if (!grown) return FAIL_INPUT(error, "too little memory for %s", file->lines.name);
            prices->bars = grown;
        }
        prices->bars[prices->count++] = bar;
    }
    prices->layout.empty_rows = lenient->empty_rows.count;
    return result == READ_END &&
           (prices->count > 0 || FAIL_INPUT(error, "%s has no row with prices", file->lines.name));
}

static int compare_times(const void *a, const void *b) {
    int64_t first = ((const Bar *)a)->time, second = ((const Bar *)b)->time;
    return (first > second) - (first < second);
}

static void sort_bars(Prices *prices) {
    Bar *bars = prices->bars;
    bool rises = false, falls = false;
    for (int64_t i = 1; i < prices->count; i++) {
        rises |= bars[i].time > bars[i - 1].time;
        falls |= bars[i].time < bars[i - 1].time;
    }
    prices->layout.order = !falls ? "oldest first" : !rises ? "newest first" : "out of order";
    if (falls && rises) qsort(bars, (size_t)prices->count, sizeof *bars, compare_times);
    for (int64_t i = 0, j = prices->count - 1; falls && !rises && i < j; i++, j--) {
        Bar bar = bars[i];
        bars[i] = bars[j], bars[j] = bar;
    }
}

// ROLE_COUNT if there is none.
static PriceRole first_difference(const PriceFile *file, Bar a, Bar b) {
    PriceRole role = ROLE_OPEN;
    while (role < ROLE_COUNT &&
           (!has_column(file, role) || *bar_value(&a, role) == *bar_value(&b, role)))
        role++;
    return role;
}

// Bars do not keep their lines, so this reads the file again to find them.
static bool fail_conflict(PriceFile *file, int64_t time, Error *error) {
    Leniency lenient = {0};
    Bar first = {0}, bar;
    int64_t first_line = 0;
    PriceRole role = ROLE_COUNT;
    price_file_rewind(file);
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
    Bar *kept = prices->bars;
    for (const Bar *bar = kept + 1; bar < prices->bars + prices->count; bar++) {
        if (bar->time != kept->time) *++kept = *bar;
        else if (first_difference(file, *kept, *bar) != ROLE_COUNT)
            return fail_conflict(file, bar->time, error);
    }
    prices->layout.duplicates = prices->count - (kept + 1 - prices->bars);
    prices->count -= prices->layout.duplicates;
    return true;
}

static void complete_volumes(const PriceFile *file, Prices *prices) {
    for (Bar *bar = prices->bars; bar < prices->bars + prices->count; bar++) {
        if (!has_column(file, ROLE_QUOTE_VOLUME) || bar->quote_volume == 0)
            bar->quote_volume = bar->volume * bar->close;
        else if (!has_column(file, ROLE_VOLUME)) bar->volume = bar->quote_volume / bar->close;
    }
}

PRINTF_LIKE(2) static void add_warning(Error *warning, const char *format, ...) {
    size_t used = strlen(warning->message);
    if (used > 0 && used + 2 < sizeof warning->message)
        used = stpcpy(warning->message + used, "; ") - warning->message;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(warning->message + used, sizeof warning->message - used, format, arguments);
    va_end(arguments);
    warning->kind = ERROR_INPUT;
}

static void warn_of_rows(Error *warning, Tally rows, const char *what) {
    if (rows.count == 1) add_warning(warning, "%s: line %lld", what, (long long)rows.first_line);
    if (rows.count > 1)
        add_warning(warning, "%s: line %lld and %lld more", what, (long long)rows.first_line,
                    (long long)rows.count - 1);
}

static void warn(const PriceFile *file, const Leniency *lenient, Prices *prices) {
    Error *warning = &prices->warning;
    if (!has_column(file, ROLE_OPEN))
        add_warning(warning, "it has only closes, which stand for the open, high and low too");
    warn_of_rows(warning, lenient->empty_rows, "left out for having no prices");
    warn_of_rows(warning, lenient->missing_volumes, "a missing volume counts as 0");
    warn_of_rows(warning, lenient->footer, "left out as text below the table");
    int64_t odd = 0, earliest = 0;
    for (int64_t i = prices->count - 1; i >= 0; i--)
        if (!bar_is_consistent(&prices->bars[i])) odd++, earliest = prices->bars[i].time;
    if (odd > 0)
        add_warning(warning,
                    "the low and the high do not enclose the open and the close in %lld of %lld "
                    "bars, first at %s",
                    (long long)odd, (long long)prices->count, prices_time_text(earliest).text);
    if (warning->kind != ERROR_NONE) error_prefix(warning, "%s", file->lines.name);
}

static bool read_file(PriceFile *file, const char *path, Prices *prices, Error *error) {
    Leniency lenient = {0};
    if (!price_file_open(file, path, error) || !price_columns_find(file, error) ||
        !price_spelling_find(file, error) || !read_bars(file, prices, &lenient, error))
        return false;
    sort_bars(prices);
    if (!drop_duplicates(file, prices, error) || !price_guesses_check(file, prices, error))
        return false;
    if (lenient.quote_fault.kind != ERROR_NONE && has_column(file, ROLE_QUOTE_VOLUME)) {
        *error = lenient.quote_fault;
        return false;
    }
    complete_volumes(file, prices);
    warn(file, &lenient, prices);
    return true;
}

bool prices_read(Prices *prices, const char *path, PriceFormat format, Error *error) {
    *prices = (Prices){0};
    PriceFile file = {.format = format, .layout = &prices->layout};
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
