// What one cell of a price file says: a word, a number or a time.
#ifndef SIM_PRICES_CELLS_H
#define SIM_PRICES_CELLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define DIGITS "0123456789"
#define NO_BREAK_SPACES "\xc2\xa0|\xe2\x80\xaf|\xa0" // two in UTF-8, and that of Windows
#define WEEKDAYS                                                                                   \
    "mon|tue|wed|thu|fri|sat|sun|monday|tuesday|wednesday|thursday|friday|saturday|sunday"

static inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

// words.c

typedef struct {
    char text[64];
} CellText;

// Its ASCII letters in lower case, and its Cyrillic, Chinese, Japanese and Korean ones. Accented
// letters are left out, so that their encoding does not matter.
CellText cell_letters(const char *text, size_t length);
// Cut short, and without control characters.
CellText cell_shown(const char *cell);

// A list is words with '|' between them.
typedef enum { MATCH_WHOLE, MATCH_END, MATCH_EDGE, MATCH_PART } WordMatch; // an edge: start or end
bool cell_matches(const CellText *letters, const char *list, WordMatch match);
// Moves *at past the first word of the list that stands there, byte for byte.
bool cell_skip(const char **at, const char *list);

bool cell_is_missing(const char *cell); // empty, or a mark such as a dash, null, N/A or -1

// number.c

// `decimal` is '.' or ','. With `abbreviated`, 1.5K is 1500. The result may be infinite.
bool cell_number(const char *cell, char decimal, bool abbreviated, double *number);
bool cell_is_number(const char *cell); // in any spelling

// time.c

typedef enum {
    // Calendar dates. A year of four digits in front, or a month's name, overrules the order.
    DATES_YMD,
    DATES_DMY,
    DATES_MDY,
    DATES_EPOCH,  // in the unit that its size suggests
    DATES_SERIAL, // a spreadsheet's days since 1899-12-30
    DATES_SECONDS,
    DATES_MILLISECONDS,
    DATES_MICROSECONDS,
    DATES_NANOSECONDS,
    DATES_COUNT,
    DATES_DETECTED = DATES_SECONDS // those before it are recognised without an option
} DateSpelling;

typedef struct {
    int64_t time;          // as a Bar's
    DateSpelling spelling; // as it was read
    bool has_clock;        // a time of day is written, and is not midnight
    bool needs_order;      // another order of day, month and year would be read differently
    bool short_year;
    int year; // of a calendar date
} Moment;

// A year of two digits is the one from 50 before `near_year` to 49 after it.
enum { NEAR_YEAR = 2000, LAST_SHORT_YEAR = NEAR_YEAR + 49 };
bool cell_moment(const char *cell, DateSpelling spelling, int near_year, Moment *moment);
// The first spelling that reads it, or DATES_COUNT. Numbers of six digits or fewer have none.
DateSpelling cell_date_spelling(const char *cell);

// Milliseconds since midnight, less any offset. Bare digits are hh, hhmm or hhmmss by `width`, and
// may have lost their leading zeros.
bool cell_clock(const char *cell, int width, int64_t *time);

#endif
