// Reads progress.csv back. Columns are found by name, since a spreadsheet may have saved the file,
// or an earlier version that had fewer of them.
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/table.h"
#include "train/run/folder.h"
#include "train/run/log.h"

// A row's values are steps, seconds, and then the named columns.
enum { STEPS, SECONDS, FIRST_NAMED, ROW_VALUES = FIRST_NAMED + TABLE_MAX_CELLS, UNNAMED = -1 };
enum { MAX_TITLES = 8 };

typedef struct {
    const LogVisitor *visitor;
    LineReader lines;
    char separator;
    TableRow cells; // of the latest row
    int columns, named;
    char *names[TABLE_MAX_CELLS]; // inside `cells`, until the first row is read
    int places[TABLE_MAX_CELLS];  // of each column's value in a row
    bool has_numbers[TABLE_MAX_CELLS], has_words[TABLE_MAX_CELLS];
} Table;

// A column without a name is the index that pandas adds, or follows a trailing separator. When
// pandas reads that index back, it calls it "Unnamed: 0".
static bool read_heading(Table *table, Error *error) {
    char *const *cells = table->cells.cells;
    table->separator = table_separator(table->lines.text);
    table_split(&table->cells, table->lines.text, table->separator);
    table->columns = table->cells.count;
    if (table->columns > TABLE_MAX_CELLS) return FAIL_INPUT(error, "it has too many columns");
    bool seen[ROW_VALUES] = {false};
    table->named = 0;
    for (int i = 0; i < table->columns; i++) {
        int place = !cells[i][0] || strncmp(cells[i], "Unnamed: ", 9) == 0 ? UNNAMED
                    : strcasecmp(cells[i], "steps") == 0                   ? STEPS
                    : strcasecmp(cells[i], "seconds") == 0                 ? SECONDS
                                                           : FIRST_NAMED + table->named;
        if (place >= FIRST_NAMED) table->names[table->named++] = cells[i];
        if (place != UNNAMED) seen[place] = true;
        table->places[i] = place;
    }
    return (seen[STEPS] && seen[SECONDS]) ||
           FAIL_INPUT(error, "it lacks steps or seconds, which the heading must name");
}

// If no line is a heading, the error is that of the first line.
static bool find_heading(Table *table, Error *error) {
    if (read_heading(table, error)) return true;
    table_fail_at(&table->lines, error);
    Error later;
    for (int i = 0; table->visitor->skips_notes && i < MAX_TITLES; i++)
        if (table_read_row(&table->lines, &later) == READ_ONE && read_heading(table, &later))
            return true;
    return false;
}

// Such as 2.000, which may be two or two thousand.
static bool may_be_grouped(const char *cell) {
    size_t digits = strspn(cell, "0123456789");
    return digits <= 3 && strlen(cell) == digits + 4 && strchr(".,", cell[digits]);
}

static bool read_cell(Table *table, int column, char *cell, double *value, Error *error) {
    if (table->places[column] == STEPS && may_be_grouped(cell))
        return FAIL_INPUT(error, "write the steps '%s' without a thousands separator or decimals",
                          cell);
    char *comma = table->separator == ',' ? NULL : strchr(cell, ','), *end;
    if (comma) *comma = '.';
    *value = strtod(cell, &end);
    if (comma) *comma = ',';
    if (!*end) {
        table->has_numbers[column] = true;
        return !table->has_words[column] ||
               FAIL_INPUT(error, "column %d has a number here, and words above", column + 1);
    }
    *value = NAN;
    table->has_words[column] = table->visitor->skips_notes && !table->has_numbers[column] &&
                               table->places[column] >= FIRST_NAMED &&
                               isalpha((unsigned char)*cell);
    return table->has_words[column] || FAIL_INPUT(error, "'%.60s' is not a number", cell);
}

static bool read_row(Table *table, double *row, Error *error) {
    table_split(&table->cells, table->lines.text, table->separator);
    char *const *cells = table->cells.cells;
    int count = table->cells.count;
    if (count != table->columns)
        return FAIL_INPUT(error, "it has %d cells, and the heading has %d", count, table->columns);
    row[STEPS] = row[SECONDS] = NAN;
    for (int i = 0; i < table->named; i++) row[FIRST_NAMED + i] = NAN;
    for (int i = 0; i < count; i++)
        if (table->places[i] != UNNAMED && cells[i][0] &&
            !read_cell(table, i, cells[i], &row[table->places[i]], error))
            return false;
    return (row[STEPS] == rint(row[STEPS]) && isfinite(row[STEPS] + row[SECONDS])) ||
           FAIL_INPUT(error, "it needs a whole number of steps, and seconds");
}

static bool read_table(Table *table, Error *error) {
    const LogVisitor *visitor = table->visitor;
    LineReader *lines = &table->lines;
    ReadResult result = table_read_row(lines, error);
    if (result != READ_ONE) return result == READ_END;
    if (!find_heading(table, error)) return false;
    if (!visitor->heading(visitor->context, table->names, table->named, error))
        return table_fail_at(lines, error);

    // A crash may cut the last line short, and a power cut may leave zero bytes in its place. Both
    // befall only rows that came after the last checkpoint.
    double row[ROW_VALUES], previous = 0;
    while ((result = table_read_row(lines, error)) == READ_ONE) {
        if (!read_row(table, row, error)) return !lines->ended || table_fail_at(lines, error);
        if (row[STEPS] <= previous) {
            error_set(error, ERROR_INPUT, "its steps are not above those of the row before");
            return table_fail_at(lines, error);
        }
        previous = row[STEPS];
        visitor->row(visitor->context, row[STEPS], row[SECONDS], row + FIRST_NAMED);
    }
    return result == READ_END || lines->zero_byte;
}

bool log_scan(const char *folder, const LogVisitor *visitor, Error *error) {
    Path path = path_join(folder, FILE_PROGRESS);
    Table table = {visitor, .lines = {fopen(path.text, "r"), path.text}};
    if (!table.lines.file)
        return errno == ENOENT ||
               FAIL_INPUT(error, "cannot read %s: %s", path.text, strerror(errno));
    bool ok = read_table(&table, error);
    fclose(table.lines.file);
    return ok;
}

// The state of copying a table into a run's own columns.
typedef struct {
    const Log *log;
    int64_t steps;
    Log *copy;
    double *seconds;
    int sources[LOG_COLUMNS]; // where each column is among the table's, or UNNAMED
} Resumption;

static bool match_columns(void *context, char *const *names, int count, Error *error) {
    Resumption *r = context;
    for (int i = 0; i < r->log->count; i++) r->sources[i] = UNNAMED;
    for (int i = 0; i < count; i++) {
        int own = r->log->count - 1;
        while (own >= 0 && strcasecmp(names[i], r->log->names[own]) != 0) own--;
        if (own < 0)
            return FAIL_INPUT(error, "'%.60s' is not one of the run's columns, and would be lost",
                              names[i]);
        r->sources[own] = i;
    }
    return true;
}

static void keep_row(void *context, double steps, double seconds, const double *values) {
    Resumption *r = context;
    if (steps > (double)r->steps) return;
    *r->seconds = seconds;
    double own[LOG_COLUMNS];
    for (int i = 0; i < r->log->count; i++)
        own[i] = r->sources[i] == UNNAMED ? NAN : values[r->sources[i]];
    if (r->copy) log_write(r->copy, (int64_t)steps, seconds, own);
}

bool log_read(const Log *log, const char *folder, int64_t steps, Log *copy, double *seconds,
              Error *error) {
    Resumption resumption = {log, steps, copy, seconds, {0}};
    *seconds = 0;
    Error cause;
    return log_scan(folder, &(LogVisitor){&resumption, match_columns, keep_row, false}, &cause) ||
           FAIL_INPUT(error, "%s; mend the file, or move it away to start a new one",
                      cause.message);
}
