// Where the table stands in a price file, and its rows.
#include <stdlib.h>
#include <string.h>

#include "base/common.h"
#include "base/file.h"
#include "sim/prices/file.h"

#define LARGEST_FILE ((size_t)4 << 30)
#define SEPARATORS "\t;,| "

enum { LONGEST_PREAMBLE = 100, VALUES_OF_A_BAR = 4 };

static bool is_date(const char *cell) { return cell_date_spelling(cell) != DATES_COUNT; }

static int count_values(const TableRow *row) {
    int values = 0;
    for (int i = 0; i < MIN(row->count, TABLE_MAX_CELLS); i++)
        values += cell_is_number(row->cells[i]) || is_date(row->cells[i]);
    return values;
}

static int count_names(const TableRow *row) {
    int names = 0;
    for (int i = 0; i < MIN(row->count, TABLE_MAX_CELLS); i++)
        names += price_name_is_known(row->cells[i]);
    return names;
}

// pandas heads columns that have no names 0, 1, 2, perhaps after that of its index.
static bool numbers_columns(const TableRow *row) {
    int start = strcmp(row->cells[0], "0") != 0, i = start;
    for (double number; i < MIN(row->filled, TABLE_MAX_CELLS); i++)
        if (!cell_number(row->cells[i], '.', false, &number) || number != i - start) return false;
    return i - start > 1 && !is_date(row->cells[0]);
}

// What a line looks like under the separator that makes most of it.
typedef struct {
    int64_t line;
    size_t end; // in the file
    char separator;
    int values, names, filled;
    bool starts_with_date;
} Look;

static Look look_at(PriceFile *file) {
    Look best = {0};
    for (const char *separator = SEPARATORS; *separator; separator++) {
        table_split(&file->row, file->lines.text, *separator);
        Look look = {file->lines.line,           (size_t)ftell(file->lines.file), *separator,
                     count_values(&file->row),   count_names(&file->row),         file->row.filled,
                     is_date(file->row.cells[0])};
        if (numbers_columns(&file->row)) return (Look){.line = look.line, .end = look.end};
        // Spaces part the words of any title or date, so they are the last resort.
        if (*separator == ' ' && best.filled > 1) break;
        int gain = look.values + look.names - best.values - best.names;
        if (gain > 0 || (gain == 0 && best.filled <= 1 && look.filled > best.filled)) best = look;
    }
    return best;
}

static bool is_bar(const Look *look) { return look->values >= VALUES_OF_A_BAR; }

// A title may hold numbers too, so with spaces it takes two rows to tell.
static bool has_reached_bars(const Look *looks, int count) {
    if (count == 0 || !is_bar(&looks[count - 1])) return false;
    return looks[count - 1].separator != ' ' ||
           (count > 1 && is_bar(&looks[count - 2]) &&
            looks[count - 2].filled == looks[count - 1].filled);
}

// Unless spaces part the table's cells, a line that only spaces part is prose.
static void discount_prose(Look *looks, int count) {
    const Look *fullest = looks;
    for (int i = 1; i < count; i++)
        if (looks[i].values >= fullest->values || is_bar(&looks[i])) fullest = &looks[i];
    for (int i = 0; i < count && fullest->separator != ' '; i++)
        if (looks[i].separator == ' ')
            looks[i] = (Look){.line = looks[i].line, .end = looks[i].end};
}

// The line with the most names.
static int find_header(const Look *looks, int count) {
    int header = -1;
    for (int i = 0; i < count; i++)
        if (looks[i].names >= 2 && looks[i].names > looks[i].values &&
            (header < 0 || looks[i].names >= looks[header].names))
            header = i;
    return header;
}

// A row with bad cells must be taken for the first, and not for a title, so that it is refused.
static int find_first_row(const Look *looks, int count, int header) {
    for (int i = header + 1; i < count; i++) {
        const Look *look = &looks[i];
        if (header >= 0 ? look->values > 0
                        : is_bar(look) || (look->starts_with_date && look->filled > 1) ||
                              (look->values > 1 && look->values == look->filled))
            return i;
    }
    return -1;
}

static bool load_line(PriceFile *file, int64_t line, TableRow *row, Error *error) {
    for (table_rewind(&file->lines); file->lines.line < line;)
        if (table_read_row(&file->lines, error) != READ_ONE) return false;
    table_split(row, file->lines.text, file->layout->separator);
    if (row->count <= TABLE_MAX_CELLS) return true;
    error_set(error, ERROR_INPUT, "it has more than %d columns", TABLE_MAX_CELLS);
    return table_fail_at(&file->lines, error);
}

static bool find_table(PriceFile *file, Error *error) {
    Look looks[LONGEST_PREAMBLE + 1];
    int count = 0;
    while (count < COUNT_OF(looks) && !has_reached_bars(looks, count)) {
        ReadResult result = table_read_row(&file->lines, error);
        if (result == READ_FAILED) return false;
        if (result == READ_END) break;
        looks[count++] = look_at(file);
    }
    const char *name = file->lines.name;
    if (count == 0) return FAIL_INPUT(error, "%s is empty", name);
    discount_prose(looks, count);
    int header = find_header(looks, count), first = find_first_row(looks, count, header);
    if (first < 0 && header >= 0)
        return FAIL_INPUT(error, "%s has no rows of prices below its header on line %lld", name,
                          (long long)looks[header].line);
    if (first < 0)
        return FAIL_INPUT(error,
                          "%s has no table of prices in its first %d lines; it needs a row for "
                          "each bar, such as 2024-01-31,101.5,103,100.25,102,5800",
                          name, LONGEST_PREAMBLE);
    // Names that are not known still make a header.
    if (header < 0 && first > 0 && looks[first - 1].values == 0 &&
        looks[first - 1].separator == looks[first].separator &&
        looks[first - 1].filled >= looks[first].filled)
        header = first - 1;

    file->layout->separator = looks[header < 0 ? first : header].separator;
    file->layout->header_line = header < 0 ? 0 : looks[header].line;
    file->first_line = looks[first].line;
    file->preamble_bytes = first > 0 ? looks[first - 1].end : 0;
    if ((header >= 0 && !load_line(file, looks[header].line, &file->header, error)) ||
        !load_line(file, file->first_line, &file->first, error))
        return false;
    ReadResult result = table_read_row(&file->lines, error);
    if (result == READ_ONE) table_split(&file->second, file->lines.text, file->layout->separator);
    return result != READ_FAILED;
}

bool price_file_open(PriceFile *file, const char *path, Error *error) {
    static const char *const packed[] = {".zip", ".gz", ".xlsx", ".xls", ".ods", ".parquet"};
    for (int i = 0; i < COUNT_OF(packed); i++)
        if (path_ends_with(path, packed[i]) && file_exists(path))
            return FAIL_INPUT(error, "%s is not a text file; unpack it, or save it as CSV", path);
    size_t size;
    // Whole, since it is read more than once and may be a pipe.
    if (!(file->text = file_read(path, LARGEST_FILE, &size, error))) return false;
    file->lines.name = path;
    if (!(file->lines.file = fmemopen(file->text, size, "r")))
        return FAIL_RUNTIME(error, "out of memory");
    return find_table(file, error);
}

void price_file_close(PriceFile *file) {
    if (file->lines.file) fclose(file->lines.file);
    free(file->text);
    free(file->adjustments);
}

ReadResult price_file_next(PriceFile *file, Error *error) {
    ReadResult result;
    do result = table_read_row(&file->lines, error);
    while (result == READ_ONE && file->lines.line < file->first_line);
    if (result == READ_ONE) table_split(&file->row, file->lines.text, file->layout->separator);
    return result;
}

bool price_row_is_text(const PriceFile *file) {
    return !is_digit(file->row.cells[0][0]) && count_values(&file->row) == 0;
}

bool price_row_repeats_preamble(const PriceFile *file) {
    size_t length = strlen(file->lines.text);
    const char *start = file->text, *end = start + file->preamble_bytes;
    cell_skip(&start, "\xef\xbb\xbf");
    for (; start + length < end; start += strcspn(start, "\r\n") + 1)
        if (!memcmp(start, file->lines.text, length) && strchr("\r\n", start[length])) return true;
    return false;
}

bool price_fail_at(const PriceFile *file, PriceRole role, Error *error) {
    const PriceColumn *column = &file->layout->columns[role];
    return FAIL_WITHIN(error, "%s: line %lld, column %d (%s)", file->lines.name,
                       (long long)file->lines.line, column->number,
                       column->heading[0] ? column->heading : prices_role_name(role));
}
