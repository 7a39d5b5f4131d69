// Reads progress.csv back. Columns are found by name, since a spreadsheet may have saved the file,
// or an earlier version that had fewer of them.
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/table.h"
#include "train/folder.h"
#include "train/log.h"

// A row's values are these two, then the log's own.
enum { STEPS, SECONDS, FIRST_NAMED, ROW_VALUES = FIRST_NAMED + LOG_COLUMNS, UNNAMED = -1 };

typedef struct {
    const Log *log;
    LineReader lines;
    char separator;
    int columns;
    int places[TABLE_MAX_CELLS]; // of each column's value in a row
} Table;

static const char *name_of(const Log *log, int place) {
    return place == STEPS     ? "steps"
           : place == SECONDS ? "seconds"
                              : log->names[place - FIRST_NAMED];
}

// A column without a name is the index that pandas adds, or follows a trailing separator.
static bool read_heading(Table *table, Error *error) {
    char *cells[TABLE_MAX_CELLS];
    table->separator = table_separator(table->lines.text);
    table->columns = table_split(table->lines.text, table->separator, cells);
    if (table->columns > TABLE_MAX_CELLS) return FAIL_INPUT(error, "it has too many columns");
    bool seen[ROW_VALUES] = {false};
    for (int i = 0; i < table->columns; i++) {
        int place = FIRST_NAMED + table->log->count - 1;
        while (place != UNNAMED && strcasecmp(cells[i], name_of(table->log, place)) != 0) place--;
        if (place == UNNAMED && cells[i][0])
            return FAIL_INPUT(error, "'%.60s' is not one of the run's columns, and would be lost",
                              cells[i]);
        if (place != UNNAMED) seen[place] = true;
        table->places[i] = place;
    }
    return (seen[STEPS] && seen[SECONDS]) || FAIL_INPUT(error, "it lacks steps or seconds");
}

static bool read_row(Table *table, double *row, Error *error) {
    char *cells[TABLE_MAX_CELLS];
    int count = table_split(table->lines.text, table->separator, cells);
    if (count != table->columns)
        return FAIL_INPUT(error, "it has %d cells, and the heading has %d", count, table->columns);
    for (int i = 0; i < ROW_VALUES; i++) row[i] = NAN;
    for (int i = 0; i < count; i++) {
        if (table->places[i] == UNNAMED || !cells[i][0]) continue;
        char *comma = table->separator == ',' ? NULL : strchr(cells[i], ','), *end;
        if (comma) *comma = '.';
        row[table->places[i]] = strtod(cells[i], &end);
        if (*end) return FAIL_INPUT(error, "'%.60s' is not a number", cells[i]);
    }
    return (row[STEPS] == rint(row[STEPS]) && isfinite(row[STEPS] + row[SECONDS])) ||
           FAIL_INPUT(error, "it needs a whole number of steps, and seconds");
}

static bool read_table(Table *table, int64_t steps, Log *copy, double *seconds, Error *error) {
    LineReader *lines = &table->lines;
    ReadResult result = table_read_line(lines, error);
    if (result != READ_ONE) return result == READ_END;
    if (!read_heading(table, error)) return table_fail_at(lines, error);

    // A crash may cut the last line short, and a power cut may leave zero bytes in its place. Both
    // befall only rows that came after the last checkpoint.
    double row[ROW_VALUES], previous = 0;
    while ((result = table_read_line(lines, error)) == READ_ONE) {
        if (!read_row(table, row, error)) return !lines->ended || table_fail_at(lines, error);
        if (row[STEPS] <= previous) {
            error_set(error, ERROR_INPUT, "its steps are not above those of the row before");
            return table_fail_at(lines, error);
        }
        previous = row[STEPS];
        if (row[STEPS] > (double)steps) continue;
        *seconds = row[SECONDS];
        if (copy) log_write(copy, (int64_t)row[STEPS], row[SECONDS], row + FIRST_NAMED);
    }
    return result == READ_END ||
           (!ferror(lines->file) && strlen(lines->text) + 1 < TABLE_LINE_BYTES);
}

bool log_read(const Log *log, const char *folder, int64_t steps, Log *copy, double *seconds,
              Error *error) {
    Path path = path_join(folder, FILE_PROGRESS);
    Table table = {log, .lines = {fopen(path.text, "r"), path.text}};
    *seconds = 0;
    if (!table.lines.file)
        return errno == ENOENT ||
               FAIL_INPUT(error, "cannot read %s: %s", path.text, strerror(errno));
    Error cause;
    bool ok = read_table(&table, steps, copy, seconds, &cause);
    fclose(table.lines.file);
    return ok || FAIL_INPUT(error, "%s; mend the file, or move it away to start a new one",
                            cause.message);
}
