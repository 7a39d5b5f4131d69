// How a file spells numbers and dates. Its rows vote, so that one bad cell is refused as such and
// does not decide for the rest. The vote ends after SAMPLE_ROWS rows, or once it has a winner.
#include <math.h>
#include <string.h>

#include "base/common.h"
#include "sim/prices/file.h"

enum { SAMPLE_ROWS = 1000 };

const char *date_spelling_name(DateSpelling spelling) {
    static const char *const names[DATES_COUNT] = {"ymd", "dmy", "mdy", "epoch", "serial",
                                                   "s",   "ms",  "us",  "ns"};
    return names[spelling];
}

// A cell that two spellings read differently.
typedef struct {
    int64_t line; // 0 while there is none
    PriceRole role;
    CellText cell;
} Doubt;

static void doubt_note(Doubt *doubt, const PriceFile *file, PriceRole role) {
    if (!doubt->line) *doubt = (Doubt){file->lines.line, role, cell_shown(price_cell(file, role))};
}

static bool doubt_fail(const Doubt *doubt, PriceFile *file, Error *error) {
    file->lines.line = doubt->line;
    return price_fail_at(file, doubt->role, error);
}

typedef struct {
    int64_t points, commas; // cells that only this decimal mark reads
    Doubt doubt;            // such as 1,234
    bool whole_prices;      // as 999 would stand beside a grouped 1.001
    bool ungrouped;         // some whole number has four digits in a row
} NumberVotes;

static void vote_on_numbers(NumberVotes *votes, const PriceFile *file) {
    for (PriceRole role = ROLE_OPEN; role <= ROLE_ADJUSTED_CLOSE; role++) {
        const char *cell = price_cell(file, role);
        size_t digits = strspn(cell, DIGITS);
        if (!cell[digits]) {
            votes->whole_prices |= digits > 0 && role <= ROLE_CLOSE;
            votes->ungrouped |= digits > 3;
            continue;
        }
        double with_point, with_comma;
        bool point = cell_number(cell, '.', true, &with_point);
        bool comma = cell_number(cell, ',', true, &with_comma);
        votes->points += point && !comma;
        votes->commas += comma && !point;
        if (point && comma && with_point != with_comma) doubt_note(&votes->doubt, file, role);
    }
}

static bool elect_decimal(const NumberVotes *votes, PriceFile *file, Error *error) {
    PriceLayout *layout = file->layout;
    layout->decimal = votes->commas > votes->points ? ',' : '.';
    if (votes->points || votes->commas || !votes->doubt.line) return true;
    // Every mark has three digits after it, as in yen to the dollar.
    char mark = strchr(votes->doubt.cell.text, ',') ? ',' : '.', separator = layout->separator;
    bool usual = mark == '.' && separator != ';';
    layout->decimal = mark;
    if (separator == ',' ? usual : !votes->whole_prices && (usual || votes->ungrouped)) return true;
    error_set(error, ERROR_INPUT,
              "the mark in '%s' may start decimals or part thousands, and no other number tells; "
              "give %sdecimal=point or %sdecimal=comma",
              votes->doubt.cell.text, file->format.prefix, file->format.prefix);
    return doubt_fail(&votes->doubt, file, error);
}

typedef struct {
    int64_t read[DATES_DETECTED];  // cells that each spelling reads
    int64_t last[DATES_DETECTED];  // the latest of their times
    double travel[DATES_DETECTED]; // the sum of the steps between them
    bool needs_order;
    Doubt day_or_month, year;
} DateVotes;

static void vote_on_dates(DateVotes *votes, const PriceFile *file) {
    Moment moments[DATES_DETECTED];
    bool read[DATES_DETECTED];
    for (DateSpelling s = 0; s < DATES_DETECTED; s++) {
        if (!(read[s] = cell_moment(price_cell(file, ROLE_DATE), s, NEAR_YEAR, &moments[s])))
            continue;
        if (votes->read[s]++) votes->travel[s] += fabs((double)(moments[s].time - votes->last[s]));
        votes->last[s] = moments[s].time;
        votes->needs_order |= moments[s].needs_order;
    }
    if (read[DATES_DMY] && read[DATES_MDY] && moments[DATES_DMY].time != moments[DATES_MDY].time)
        doubt_note(&votes->day_or_month, file, ROLE_DATE);
    if (read[DATES_YMD] && moments[DATES_YMD].short_year && moments[DATES_YMD].needs_order)
        doubt_note(&votes->year, file, ROLE_DATE);
}

static bool dates_are_open(const DateVotes *votes) {
    return votes->needs_order && votes->read[DATES_DMY] == votes->read[DATES_MDY];
}

static bool fail_order(const Doubt *doubt, const char *question, const char *others,
                       PriceFile *file, Error *error) {
    error_set(error, ERROR_INPUT,
              "'%s' is ambiguous, and no other date tells %s; give %sdate_format=dmy%s",
              doubt->cell.text, question, file->format.prefix, others);
    return doubt_fail(doubt, file, error);
}

static bool elect_dates(const DateVotes *votes, PriceFile *file, Error *error) {
    const int64_t *read = votes->read;
    const double *travel = votes->travel;
    DateSpelling best = DATES_YMD,
                 year_last = read[DATES_MDY] > read[DATES_DMY] ? DATES_MDY : DATES_DMY;
    for (DateSpelling s = 0; s < DATES_DETECTED; s++)
        if (read[s] > read[best]) best = s;
    // 17/05/19 is a date from either end. With days taken for years, the rows leap about.
    if (best <= DATES_MDY && votes->year.line && 2 * read[DATES_YMD] > read[year_last] &&
        2 * read[year_last] > read[DATES_YMD]) {
        double first = travel[DATES_YMD];
        double last =
            dates_are_open(votes) ? fmin(travel[DATES_DMY], travel[DATES_MDY]) : travel[year_last];
        if (first <= 4 * last && last <= 4 * first && read[DATES_YMD] >= read[year_last])
            return fail_order(&votes->year, "where the year is", ", mdy or ymd", file, error);
        best = 4 * first < last && read[DATES_YMD] >= read[year_last] ? DATES_YMD : year_last;
    }
    file->dates = best;
    if (best != DATES_DMY || !dates_are_open(votes) || !votes->day_or_month.line) return true;
    return fail_order(&votes->day_or_month, "the day from the month", " or mdy", file, error);
}

// Of a pattern such as %d/%m/%Y or DD.MM.YYYY only the order counts, as in "dmy".
static CellText order_of(const char *pattern) {
    CellText order = {""};
    bool directives = strchr(pattern, '%') != NULL;
    for (const char *at = pattern; *at; at++) {
        if (directives && !cell_skip(&at, "%-|%")) continue;
        cell_skip(&at, ":mm|:MM"); // minutes
        if (!*at) break;
        if (*at == 'F') return (CellText){"ymd"};
        char field = strchr("Yy", *at) ? 'y'
                     : strchr(directives ? "de" : "Dd", *at)  ? 'd'
                     : strchr(directives ? "mbB" : "Mm", *at) ? 'm'
                                                              : 0;
        if (field && !strchr(order.text, field)) order.text[strlen(order.text)] = field;
    }
    return order;
}

static bool take_date_format(PriceFile *file, Error *error) {
    const char *given = strcmp(file->format.date_format, "%s") ? file->format.date_format : "s";
    for (file->dates = 0; file->dates < DATES_COUNT; file->dates++) {
        const char *name = date_spelling_name(file->dates);
        if (!strcasecmp(given, name) || !strcmp(order_of(given).text, name)) return true;
    }
    return FAIL_INPUT(error,
                      "%sdate_format must be dmy, mdy, ymd, a pattern such as %%d/%%m/%%Y, serial "
                      "for a spreadsheet's days, or s, ms, us or ns since 1970; not '%s'",
                      file->format.prefix, cell_shown(given).text);
}

static bool take_decimal(PriceFile *file, Error *error) {
    const char *given = file->format.decimal;
    if (!strcasecmp(given, "point") || !strcmp(given, ".")) file->layout->decimal = '.';
    if (!strcasecmp(given, "comma") || !strcmp(given, ",")) file->layout->decimal = ',';
    return file->layout->decimal || FAIL_INPUT(error, "%sdecimal must be point or comma, not '%s'",
                                               file->format.prefix, cell_shown(given).text);
}

// Dates that tell the time themselves need no column for it.
static void survey_clock(PriceFile *file) {
    const char *date = price_cell(file, ROLE_DATE), *clock = price_cell(file, ROLE_TIME);
    int digits = (int)strspn(clock, DIGITS);
    if (digits <= 6 && !clock[digits])
        file->clock_width = MAX(file->clock_width, ROUND_UP(digits, 2));
    DateSpelling spelling = cell_date_spelling(date);
    Moment moment;
    if (spelling != DATES_COUNT && cell_moment(date, spelling, NEAR_YEAR, &moment) &&
        moment.has_clock)
        file->layout->columns[ROLE_TIME] = (PriceColumn){0};
}

bool price_spelling_find(PriceFile *file, Error *error) {
    const PriceFormat *format = &file->format;
    if ((format->decimal && !take_decimal(file, error)) ||
        (format->date_format && !take_date_format(file, error)))
        return false;
    NumberVotes numbers = {0};
    DateVotes dates = {0};
    table_rewind(&file->lines);
    for (int64_t row = 0;; row++) {
        bool sampling = row < SAMPLE_ROWS;
        bool on_numbers = !format->decimal && (sampling || numbers.points + numbers.commas == 0);
        bool on_dates = !format->date_format && (sampling || dates_are_open(&dates));
        if (!sampling && !on_numbers && !on_dates) break;
        ReadResult result = price_file_next(file, error);
        if (result == READ_FAILED) return false;
        if (result == READ_END) break;
        if (on_numbers) vote_on_numbers(&numbers, file);
        if (on_dates) vote_on_dates(&dates, file);
        if (sampling && price_has(file, ROLE_TIME)) survey_clock(file);
    }
    return (format->date_format || elect_dates(&dates, file, error)) &&
           (format->decimal || elect_decimal(&numbers, file, error));
}
