// The columns of a table that hold one list of values, such as an action, found by their headings.
#ifndef BASE_COLUMNS_H
#define BASE_COLUMNS_H

#include "base/table.h"

// When zero-initialised, it selects every column.
typedef struct {
    int64_t line; // of the heading
    char separator;
    int width;                    // the number of cells in the heading
    int count;                    // of the selected columns
    int indices[TABLE_MAX_CELLS]; // of those, in the order of the numbers in their headings
    int pattern;                  // the index of the pattern that they match
    bool numbered;
    bool confirmed; // some row has had the heading's width
} Columns;

// Takes the latest row as the heading if no cell starts with a number, and some match a pattern.
// `patterns` are extended regular expressions for any letter case, the best first, and end with
// NULL. A later heading replaces an earlier one unless it matches a worse pattern.
// READ_END means that the row is no heading.
ReadResult columns_read_heading(Columns *columns, const LineReader *lines,
                                const char *const *patterns, Error *error);

// Replaces the row by its selected cells, with tabs between them and without comments. Counts
// the empty ones among them in *empty. Fails if the row has another width than the heading.
bool columns_select(Columns *columns, char *text, int *empty, Error *error);

// Whether the row holds nothing but a comment and the characters of `ignored`.
bool columns_row_is_blank(const Columns *columns, const char *text, const char *ignored);

#endif
