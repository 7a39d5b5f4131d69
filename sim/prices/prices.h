// A file of price bars, as exchanges and spreadsheets save one. docs/price-files.md has the rules.
#ifndef SIM_PRICES_PRICES_H
#define SIM_PRICES_PRICES_H

#include <stdint.h>

#include "base/error.h"

typedef struct {
    int64_t time; // milliseconds since 1970, UTC
    double open, high, low, close;
    double volume;       // in the asset
    double quote_volume; // in currency; volume x close where the file has none
} Bar;

// The date's column may hold the time of day too. ROLE_OPEN to ROLE_QUOTE_VOLUME are Bar's fields.
typedef enum {
    ROLE_DATE,
    ROLE_TIME,
    ROLE_OPEN,
    ROLE_HIGH,
    ROLE_LOW,
    ROLE_CLOSE,
    ROLE_VOLUME,
    ROLE_QUOTE_VOLUME,
    ROLE_ADJUSTED_CLOSE,
    ROLE_SPLIT,
    ROLE_SYMBOL,
    ROLE_COUNT
} PriceRole;

const char *prices_role_name(PriceRole role); // as the option `columns` has it

typedef struct {
    int number;       // from 1; 0 where the file has no such column
    char heading[64]; // fit to print; empty without a header
} PriceColumn;

// How a file was understood.
typedef struct {
    char separator, decimal;
    int64_t header_line; // 0 without one
    PriceColumn columns[ROLE_COUNT];
    const char *date_format; // a value of that option
    char date_example[64];   // as the first row has it
    int64_t example_time;    // as that was read
    const char *order;       // of the rows: "oldest first", "newest first" or "out of order"
    int64_t duplicates;      // rows that repeat another
    int64_t empty_rows;      // with a time and no prices
} PriceLayout;

typedef struct {
    Bar *bars; // oldest first, at distinct times
    int64_t count;
    Error warning; // for the user, unless its kind is ERROR_NONE
    PriceLayout layout;
} Prices;

// The options that settle what a file leaves open. Each is NULL where it is not given.
typedef struct {
    const char *columns; // names, separated by commas, such as "date,time,open,high,low,close,-"
    const char *date_format; // such as "dmy" or "%d/%m/%Y %H:%M"
    const char *prefix;      // that messages put before those options' names, such as "env_kwargs."
    const char *decimal;     // "point" or "comma"
    const char *splits;      // "adjust", "marked" or "raw"
    const char *symbol;      // of the rows to read, with * and ? as in a shell
} PriceFormat;

// A failure names the file, and where it applies the line and the column.
bool prices_read(Prices *prices, const char *path, PriceFormat format, Error *error);
void prices_release(Prices *prices);

typedef struct {
    char text[32];
} TimeText;

// ISO 8601 in UTC, with milliseconds only if there are any: 2019-05-17T01:00:00Z.
TimeText prices_time_text(int64_t time);

#endif
