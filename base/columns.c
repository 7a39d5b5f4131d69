#include "base/columns.h"

#include <ctype.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "base/common.h"

enum { UNNUMBERED = -1 };

// A comment starts at '#', but a spreadsheet's #N/A or #DIV/0! stands where a value was meant.
static size_t length_before_comment(const char *text) {
    const char *hash = strchrnul(text, '#');
    size_t name = *hash ? strspn(hash + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0") : 0;
    bool is_error = name > 0 && (strncmp(hash, "#N/A", 4) == 0 || hash[1 + name] == '!' ||
                                 strncmp(hash, "#NAME?", 6) == 0);
    return is_error ? strlen(text) : (size_t)(hash - text);
}

bool columns_row_is_blank(const Columns *columns, const char *text, const char *ignored) {
    size_t start = strspn(text, ignored);
    if (start < length_before_comment(text)) return false;
    if (!text[start] || columns->count == 0 || strncmp(text + strspn(text, " "), "# ", 2) == 0)
        return true;
    // In a column that is not read, a '#' may start a name such as #1.
    TableRow row;
    table_split(&row, text, columns->separator);
    for (int i = 0; i < columns->count; i++)
        if (columns->indices[i] == 0) return true;
    return row.count != columns->width;
}

static bool starts_with_number(const char *cell) {
    char *end;
    cell += strspn(cell, "[( ");
    (void)strtod(cell, &end);
    return end > cell && strchr(" ,;])", *end);
}

// The last number in a heading such as action_2 or action[2].
static int number_in(const char *heading) {
    const char *at = heading + strlen(heading);
    while (at > heading && !isdigit((unsigned char)at[-1])) at--;
    while (at > heading && isdigit((unsigned char)at[-1])) at--;
    return isdigit((unsigned char)*at) ? (int)MIN(strtol(at, NULL, 10), 1 << 30) : UNNUMBERED;
}

static bool match_cells(Columns *found, const TableRow *row, const char *pattern) {
    regex_t regex;
    if (regcomp(&regex, pattern, REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0) return false;
    for (int i = 0; i < MIN(row->count, TABLE_MAX_CELLS); i++) {
        if (regexec(&regex, row->cells[i], 0, NULL, 0) != 0) continue;
        int number = number_in(row->cells[i]), place = found->count++;
        for (; place > 0 && number_in(row->cells[found->indices[place - 1]]) > number; place--)
            found->indices[place] = found->indices[place - 1];
        found->indices[place] = i;
        found->numbered |= found->count > 1 && number != UNNUMBERED;
    }
    regfree(&regex);
    return true;
}

static bool check_numbers(const Columns *found, const TableRow *row, Error *error) {
    for (int i = 1; i < found->count; i++) {
        int before = number_in(row->cells[found->indices[i - 1]]);
        if (before != UNNUMBERED && number_in(row->cells[found->indices[i]]) != before + 1)
            return FAIL_INPUT(error,
                              "the heading of column %d has the number %d, and the next in order, "
                              "of column %d, does not have %d; number them one after another",
                              found->indices[i - 1] + 1, before, found->indices[i] + 1, before + 1);
    }
    return true;
}

ReadResult columns_read_heading(Columns *columns, const LineReader *lines,
                                const char *const *patterns, Error *error) {
    // NumPy writes a heading as a comment, and '#' may also head the row numbers.
    const char *text = lines->text + strspn(lines->text, " ");
    bool commented = *text == '#';
    Columns found = {.line = lines->line, .separator = table_separator(text)};
    if (!found.separator) found.separator = strchr(text, '|') ? '|' : ' ';
    TableRow row;
    table_split(&row, text + commented, found.separator);
    found.width = row.count;
    for (int i = 0; i < MIN(row.count, TABLE_MAX_CELLS); i++)
        if (starts_with_number(row.cells[i]) && found.separator != ' ') return READ_END;
    if (starts_with_number(text)) return READ_END;
    for (; patterns[found.pattern]; found.pattern++) {
        if (!match_cells(&found, &row, patterns[found.pattern])) {
            error_set(error, ERROR_RUNTIME, "out of memory");
            return READ_FAILED;
        }
        if (found.count > 0) break;
    }
    if (found.count == 0 || (columns->count > 0 && found.pattern > columns->pattern) ||
        (commented && !found.numbered &&
         (found.pattern > 0 || found.indices[0] == 0 || found.separator == ' ')))
        return READ_END;
    // Words with spaces between them are a title, which a spreadsheet may pad with empty cells.
    if (!found.numbered && (found.separator == ' ' || row.filled == 1))
        found = (Columns){.line = lines->line};
    *columns = found;
    return check_numbers(&found, &row, error) ? READ_ONE : READ_FAILED;
}

static bool selects_all_in_order(const Columns *columns) {
    for (int i = 0; i < columns->count; i++)
        if (columns->indices[i] != i) return false;
    return columns->count == columns->width;
}

static bool is_total(const TableRow *row) {
    static const char *const labels[] = {"total", "totals", "grand total", "sum", "summe"};
    for (int i = 0; i < COUNT_OF(labels); i++)
        if (strcasecmp(row->cells[0], labels[i]) == 0) return true;
    return false;
}

bool columns_select(Columns *columns, char *text, int *empty, Error *error) {
    TableRow row;
    *empty = 0;
    if (length_before_comment(text) == 0)
        return FAIL_INPUT(error, "its '#' may start a comment or a cell; put a space after it for "
                                 "a comment, or quotes around the cell");
    // A '#' in a row of the right width belongs to its cell.
    table_split(&row, text, columns->separator);
    text[length_before_comment(text)] = '\0';
    if (columns->count == 0) return true;
    if (row.count != columns->width) table_split(&row, text, columns->separator);
    if (row.count != columns->width) {
        bool was_title = !columns->confirmed && !columns->numbered && row.count == 1;
        return was_title || selects_all_in_order(columns) ||
               FAIL_INPUT(error,
                          "it has %d cells, and the heading on line %lld has %d; put quotes around "
                          "a cell that holds the separator, or '#' before a title",
                          row.count, (long long)columns->line, columns->width);
    }
    if (is_total(&row))
        return FAIL_INPUT(error, "it is a row of totals; remove it, or put '# ' before it");
    columns->confirmed = true;
    for (int i = 0; i < columns->count; i++) {
        char *cell = row.cells[columns->indices[i]];
        cell[length_before_comment(cell)] = '\0';
        *empty += !cell[0];
        text = stpcpy(stpcpy(text, i ? "\t" : ""), cell);
    }
    return true;
}
