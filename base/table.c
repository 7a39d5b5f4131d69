#include "base/table.h"

#include <csv.h>
#include <errno.h>
#include <string.h>

#define SEPARATORS "\t;,"
#define PADDING " \""

bool table_open(LineReader *reader, const char *path, Error *error) {
    bool piped = strcmp(path, "-") == 0;
    reader->name = piped ? "standard input" : path;
    reader->file = piped ? stdin : fopen(path, "r");
    return reader->file || FAIL_INPUT(error, "cannot read %s: %s", path, strerror(errno));
}

void table_close(LineReader *reader) {
    if (reader->file && reader->file != stdin) fclose(reader->file);
    reader->file = NULL;
}

void table_rewind(LineReader *reader) {
    rewind(reader->file);
    reader->line = reader->more_lines = 0;
}

bool table_fail_at(const LineReader *reader, Error *error) {
    return FAIL_WITHIN(error, "%s: line %lld", reader->name, (long long)reader->line);
}

// Appends the next line to the first `start` bytes of the text.
static ReadResult read_any_line(LineReader *reader, size_t start, Error *error) {
    size_t length = start;
    int c;
    while ((c = getc_unlocked(reader->file)) > 0 && c != '\n' && c != '\r' &&
           length + 1 < TABLE_LINE_BYTES)
        reader->text[length++] = (char)c;
    reader->text[length] = '\0';
    reader->zero_byte = c == 0;
    reader->ended = c == '\n' || c == '\r';
    if (c == '\r') {
        int next = getc(reader->file);
        if (next != '\n') ungetc(next, reader->file);
    }
    if (ferror(reader->file)) {
        error_set(error, ERROR_INPUT, "cannot read %s: %s", reader->name, strerror(errno));
        return READ_FAILED;
    }
    if (reader->ended || c == EOF) return reader->ended || length > start ? READ_ONE : READ_END;
    if (c == 0) error_set(error, ERROR_INPUT, "it holds zero bytes; save the file as UTF-8 text");
    else error_set(error, ERROR_INPUT, "it is longer than %d bytes", TABLE_LINE_BYTES - 1);
    table_fail_at(reader, error);
    return READ_FAILED;
}

static int ends_cell(unsigned char c) { return c && strchr(SEPARATORS "|\n", c); }
static int is_space(unsigned char c) { return c == ' '; }
static void note_end(int terminator, void *ended) { *(bool *)ended = terminator == '\n'; }

// The separator may not be known yet, so any of them ends a cell here. Strict parsing stops at a
// quote that is just text, as in 5" or "Gold" prices, and such a row ends with its line.
static ReadResult read_quoted_lines(LineReader *reader, Error *error) {
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT | CSV_REPALL_NL);
    csv_set_term_func(&parser, ends_cell);
    csv_set_space_func(&parser, is_space);
    ReadResult result = READ_ONE;
    for (size_t start = 0; result == READ_ONE; reader->more_lines++) {
        size_t length = strlen(reader->text + start);
        bool ended = false;
        if (csv_parse(&parser, reader->text + start, length, NULL, NULL, NULL) < length ||
            csv_parse(&parser, "\n", 1, NULL, note_end, &ended) < 1 || ended)
            break;
        start += length + 1;
        reader->text[start - 1] = start < TABLE_LINE_BYTES ? '\n' : '\0';
        result = start < TABLE_LINE_BYTES ? read_any_line(reader, start, error) : READ_END;
    }
    csv_free(&parser);
    if (result == READ_ONE || ferror(reader->file)) return result;
    reader->zero_byte = false;
    error_set(error, ERROR_INPUT, "a quoted cell starts here, and is not closed within %d bytes",
              TABLE_LINE_BYTES - 1);
    table_fail_at(reader, error);
    return READ_FAILED;
}

static bool has_odd_quotes(const char *text) {
    bool odd = false;
    for (; (text = strchr(text, '"')); text++) odd = !odd;
    return odd;
}

static ReadResult read_next(LineReader *reader, bool whole_row, Error *error) {
    char *text = reader->text;
    ReadResult result;
    do {
        reader->line += 1 + reader->more_lines;
        reader->more_lines = 0;
        if ((result = read_any_line(reader, 0, error)) != READ_ONE) break;
        if (strncmp(text, "\xef\xbb\xbf", 3) == 0) memmove(text, text + 3, strlen(text) - 2);
        if (whole_row && has_odd_quotes(text)) result = read_quoted_lines(reader, error);
    } while (result == READ_ONE && !text[strspn(text, SEPARATORS PADDING)]);
    return result;
}

ReadResult table_read_line(LineReader *reader, Error *error) {
    return read_next(reader, false, error);
}

ReadResult table_read_row(LineReader *reader, Error *error) {
    return read_next(reader, true, error);
}

char table_separator(const char *heading) { return heading[strcspn(heading, SEPARATORS)]; }

typedef struct {
    TableRow *row;
    char *end; // of the cells' text
    bool skips_empty;
} Splitting;

static void keep_cell(void *bytes, size_t size, void *context) {
    Splitting *s = context;
    const char *cell = bytes;
    if (size == 0 && s->skips_empty) return;
    while (size > 0 && *cell == ' ') cell++, size--;
    while (size > 0 && cell[size - 1] == ' ') size--;
    if (s->row->count++ < TABLE_MAX_CELLS) {
        s->row->cells[s->row->count - 1] = memcpy(s->end, cell, size);
        s->end += size;
        *s->end++ = '\0';
    }
    if (size > 0) s->row->filled = s->row->count;
}

static void split_once(TableRow *row, const char *text, char separator) {
    size_t length = strlen(text);
    Splitting splitting = {row, row->text, separator == ' '};
    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_set_delim(&parser, (unsigned char)separator);
    csv_set_blk_size(&parser, length + 1); // one allocation, before the first cell
    row->count = row->filled = 0;
    csv_parse(&parser, text, length, keep_cell, NULL, &splitting);
    csv_fini(&parser, keep_cell, NULL, &splitting);
    csv_free(&parser);
    splitting.skips_empty = false;
    if (row->count == 0) keep_cell((void *)text, length, &splitting);
}

void table_split(TableRow *row, const char *text, char separator) {
    split_once(row, text, separator);
    // A spreadsheet that expected another separator saves each row as one quoted cell.
    if (row->count > 1 || text[0] != '"' || !separator || strchr(row->cells[0], '\n')) return;
    char inner[TABLE_LINE_BYTES];
    memcpy(inner, row->cells[0], strlen(row->cells[0]) + 1);
    split_once(row, inner, separator);
}
