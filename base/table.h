// Rows and cells of a text table, as editors, spreadsheets and pandas save one. libcsv parses them.
#ifndef BASE_TABLE_H
#define BASE_TABLE_H

#include <stdint.h>
#include <stdio.h>

#include "base/error.h"

enum { TABLE_LINE_BYTES = 8192, TABLE_MAX_CELLS = 256 };

typedef enum { READ_ONE, READ_END, READ_FAILED } ReadResult;

typedef struct {
    FILE *file;
    const char *name; // for messages
    int64_t line;     // the latest line's number, or that of the latest row's first line
    int more_lines;   // further lines that this row spans
    bool ended;       // false if it stops short of a line end
    bool zero_byte;   // it stopped at a zero byte, which is a failure
    char text[TABLE_LINE_BYTES];
} LineReader;

// A path of "-" is standard input. The reader starts as zeros, and can be closed at any stage.
bool table_open(LineReader *reader, const char *path, Error *error);
void table_close(LineReader *reader);
void table_rewind(LineReader *reader);

// Reads the next line that holds more than spaces, quotes and separators. A line ends at LF, CR or
// both. A failure is bad input, and names the file and the line.
ReadResult table_read_line(LineReader *reader, Error *error);
// Like table_read_line, but also reads further lines for as long as a quoted cell is open.
ReadResult table_read_row(LineReader *reader, Error *error);

// Always false: puts the file and the latest line before the message.
bool table_fail_at(const LineReader *reader, Error *error);

// The first tab, semicolon or comma in a heading, or 0.
char table_separator(const char *heading);

typedef struct {
    char text[TABLE_LINE_BYTES];
    char *cells[TABLE_MAX_CELLS]; // without their quotes and outer spaces
    int count;                    // at least 1, and may be more than are stored
    int filled;                   // `count`, less the empty cells at the end
} TableRow;

// `text` is shorter than TABLE_LINE_BYTES. With a separator of ' ', a run of spaces counts as one.
void table_split(TableRow *row, const char *text, char separator);

#endif
