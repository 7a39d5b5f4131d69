// Rows and cells, against tables that the test writes by the rules of RFC 4180.
#include "base/table.h"
#include "tests/base/support.h"

enum { ROWS = 6, CELLS = 4, LONGEST = 8 };

static void close_reader(void *reader) { table_close(reader); }

static LineReader *open_text(Test *t, const char *text) {
    LineReader *reader = test_allocate(t, sizeof *reader);
    if (!table_open(reader, put_file(t, "t.csv", text, strlen(text)), &t->error)) abort();
    test_defer(t, close_reader, reader);
    return reader;
}

// Between two letters, so that no space is at an end.
static void draw_cell(HlRng *rng, char *cell) {
    static const char bytes[] = "ab ,;\t\"\"\n";
    int length = 2 + hl_rng_below(rng, LONGEST - 2);
    for (int i = 0; i < length; i++)
        cell[i] = bytes[hl_rng_below(rng, i == 0 || i == length - 1 ? 2 : COUNT_OF(bytes) - 1)];
    cell[length] = '\0';
}

// Counts the line ends in *line.
static char *put_cell(char *end, const char *cell, const char *line_end, int *line) {
    bool quoted = strpbrk(cell, ",;\t\"\n") != NULL;
    if (quoted) *end++ = '"';
    for (; *cell; cell++) {
        *line += *cell == '\n';
        end = stpcpy(end, *cell == '"' ? "\"\"" : *cell == '\n' ? line_end : (char[]){*cell, 0});
    }
    return stpcpy(end, quoted ? "\"" : "");
}

static void check_table(Test *t, int seed) {
    static const char *const line_ends[] = {"\n", "\r\n", "\r"};
    const char *line_end = line_ends[seed / 3 % 3], separator[] = {",;\t"[seed % 3], 0};
    HlRng rng = hl_rng((uint64_t)seed, 0, 0, 0);
    char cells[ROWS][CELLS][LONGEST], text[1024], *end = text;
    int lines[ROWS];
    for (int r = 0, line = 1; r < ROWS; r++, line++) {
        lines[r] = line;
        for (int c = 0; c < CELLS; c++) {
            draw_cell(&rng, cells[r][c]);
            end = put_cell(end, cells[r][c], line_end, &line);
            end = stpcpy(end, c + 1 < CELLS ? separator : line_end);
        }
    }
    LineReader *reader = open_text(t, text);
    TableRow row;
    for (int r = 0; r < ROWS; r++) {
        CHECK_OK(table_read_row(reader, &t->error) == READ_ONE);
        table_split(&row, reader->text, *separator);
        CHECK_THAT(row.count == CELLS && reader->line == lines[r], "seed %d, row %d", seed, r);
        for (int c = 0; c < CELLS; c++) CHECK_TEXT(row.cells[c], cells[r][c]);
    }
    CHECK(table_read_row(reader, &t->error) == READ_END);
    table_close(reader);
}

TEST(cells_come_back_as_they_were_quoted) {
    for (int seed = 0; seed < 18; seed++) check_table(t, seed);
}

TEST(a_quote_that_is_just_text_ends_with_its_line) {
    LineReader *reader = open_text(t, "5\" nails,1\n\"Gold\" at 2\" a bar\nlast\n");
    for (int line = 1; line <= 3; line++)
        CHECK(table_read_row(reader, &t->error) == READ_ONE && reader->line == line);
    CHECK_TEXT(reader->text, "last");
}

TEST(a_quoted_cell_must_be_closed) {
    for (int lines = 1; lines <= TABLE_LINE_BYTES; lines *= TABLE_LINE_BYTES) {
        LineReader *reader = open_text(t, nested(t, "\n1,\"open", "\n", lines, "2,b\n", ""));
        CHECK_REFUSED(table_read_row(reader, &t->error) != READ_FAILED,
                      "t.csv: line 2: a quoted cell starts here");
    }
}

TEST(padding_and_a_row_in_one_cell) {
    static const struct {
        const char *text;
        char separator;
    } rows[] = {{" a , \" b,c \" ,, ", ','},
                {"\"a,\"\"b,c\"\",,\"", ','},
                {"a\tb,c\t\t", '\t'},
                {"  a   b,c ", ' '}};
    for (int i = 0; i < COUNT_OF(rows); i++) {
        TableRow row;
        table_split(&row, rows[i].text, rows[i].separator);
        CHECK(row.filled == 2 && row.count == (rows[i].separator == ' ' ? 2 : 4));
        CHECK_TEXT(row.cells[0], "a");
        CHECK_TEXT(row.cells[1], "b,c");
    }
}
